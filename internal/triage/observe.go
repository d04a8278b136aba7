package triage

import (
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// sighting is what the evidence says of one Azure object.
type sighting struct {
	condition model.Condition
	resource  *model.Resource
	mismatch  string
	evidence  string
	// implied is true where only its contents show that the object exists.
	implied bool
}

// observe fills in the Azure column.
func (a *analysis) observe() {
	for _, s := range a.subjects {
		seen := a.look(s.target)
		if s.predecessor && !s.keepsID() && !seen.condition.Exists() && s.openCreate() == nil && lastByRun(s.writes, model.VerbWrite) == nil {
			// The successor was never made, so the row is about the object that the state has.
			s.target, s.AzureID, s.writes = s.old, s.old.AzureID, a.azure.writesOf(s.old.AzureID)
			seen = a.look(s.old)
		}
		if seen.implied && s.touched() && !s.finished() && !isGroup(s.AzureID) {
			// After an error it matters whether the object is healthy, which its contents do not tell.
			seen = sighting{condition: model.RealityUnknown}
		}
		s.direct = seen.condition != model.RealityUnknown
		if !s.direct {
			seen = a.infer(s, seen)
		}
		if w := a.stillRunning(s, seen.resource); w != nil && seen.condition == model.RealityHealthy {
			s.note(seen.evidence)
			seen.condition, seen.evidence = model.RealityProvisioning, fmt.Sprintf("Azure took the run's %s at %s and has not finished it", w.Verb, text.Clock(w.Start))
		}
		s.Reality, s.resource, s.mismatch = seen.condition, seen.resource, seen.mismatch
		s.blameFailedWrite()
		s.note(seen.evidence)
		for _, w := range a.allWrites(s) {
			s.Writes = append(s.Writes, w.Write)
		}
	}
}

// stillRunning returns the run's write to a recorded object, if neither log shows
// its end. Many types have no provisioning state, and look healthy meanwhile.
func (a *analysis) stillRunning(s *subject, held *model.Resource) *write {
	if s.object == nil || s.target.Hosted || !s.Action.Writes() || s.finished() || len(s.writes) == 0 {
		return nil
	}
	if len(s.ops) > 0 && !slices.ContainsFunc(s.ops, func(op *model.Operation) bool { return !s.turnedAway(op) }) {
		return nil
	}
	w := s.writes[len(s.writes)-1]
	if !w.ByRun || !w.running() || !a.run.now.IsZero() && !a.run.within(longestOperation) {
		return nil
	}
	// A provisioning state of Succeeded ends an update whose last event is late.
	if w.Verb == model.VerbWrite && held != nil && held.ProvisioningState != "" {
		return nil
	}
	return w
}

// blameFailedWrite counts an error that looked like a refusal as a write that
// landed, where the object is Failed and nothing else has written it: a service
// that works synchronously has no Accepted event.
func (s *subject) blameFailedWrite() {
	writes := sinceLastDelete(s.writes)
	if s.failedAfterRefusal() && len(writes) > 0 && !slices.ContainsFunc(writes, func(w *write) bool { return !w.ByRun }) {
		writes[len(writes)-1].Accepted = true
	}
}

// failedAfterRefusal reports whether the object is Failed after a 400, which a service can send once it has stored it.
func (s *subject) failedAfterRefusal() bool {
	return s.Reality == model.RealityFailed && !s.target.Hosted && s.Failure != nil && s.Failure.Cause == model.CauseInvalidRequest
}

// look says what Azure's own answers show.
func (a *analysis) look(t resid.Target) sighting {
	if a.c.Reality == nil || t.AzureID == "" && t.ListPath == "" {
		return sighting{condition: model.RealityUnknown, evidence: t.Why}
	}
	if t.DataPlane {
		if proof := a.azure.absence(t.AzureID); proof != "" {
			return sighting{condition: model.RealityAbsent, evidence: "its host is not in Azure: " + proof}
		}
		return sighting{condition: model.RealityUnknown}
	}
	match := a.ids.Find(t)
	switch match.Presence {
	case model.Present:
		return present(match)
	case model.Absent:
		return sighting{condition: model.RealityAbsent, resource: match.Resource, evidence: "not in Azure: its host or scope was read, and lacks it"}
	default:
	}
	if !t.Hosted && a.azure.holdsChildOf(t.AzureID) {
		return sighting{condition: model.RealityHealthy, evidence: "Azure has objects inside it", implied: true}
	}
	proof := a.azure.absence(t.AzureID)
	if deleted := a.azure.softDeleted[resid.Key(t.AzureID)]; deleted != nil && !t.Hosted {
		return sighting{condition: model.RealitySoftDeleted, evidence: "a deleted but recoverable object holds its name"}
	}
	if proof != "" {
		return sighting{condition: model.RealityAbsent, evidence: "not in Azure: " + proof}
	}
	return sighting{condition: model.RealityUnknown, evidence: a.unanswered(t)}
}

// unanswered says why a GET of the target told nothing, if one was tried.
func (a *analysis) unanswered(t resid.Target) string {
	for _, path := range []string{t.AzureID, t.ListPath} {
		m, asked := a.azure.misses[resid.Key(path)]
		switch {
		case !asked || path == "" || m.Absent():
		case m.Status == 0:
			return "Azure did not answer the GET"
		default:
			return strings.TrimSpace(fmt.Sprintf("Azure answered the GET with %d %s", m.Status, m.Code)) + ", which proves neither presence nor absence"
		}
	}
	return ""
}

func present(match resid.Match) sighting {
	seen := sighting{condition: model.RealityHealthy, resource: match.Resource, mismatch: match.Mismatch, evidence: "Azure has it"}
	if match.Resource == nil {
		return seen
	}
	state := match.Resource.ProvisioningState
	switch strings.ToLower(state) {
	case "", "succeeded":
		return seen
	case "failed", "canceled", "cancelled":
		seen.condition = model.RealityFailed
	default:
		seen.condition = model.RealityProvisioning
	}
	seen.evidence = "Azure has it, with provisioning state " + state
	return seen
}

// infer falls back on the plans and the log where Azure was not asked, or did not tell.
func (a *analysis) infer(s *subject, seen sighting) sighting {
	aboutRecord := s.object != nil && (!s.predecessor || s.keepsID() || s.AzureID == s.old.AzureID)
	create := s.lastOp(model.Create)
	switch {
	case aboutRecord && s.drift != nil && s.drift.Action == model.Delete:
		return sighting{condition: model.RealityAbsent, evidence: "the provider's refresh found it gone"}
	case aboutRecord && s.refreshed && (!s.inARM() || s.finished() || !s.touched()):
		// A provider reads a Failed object without complaint, so this is no proof after an error.
		return sighting{condition: model.RealityHealthy, evidence: "the provider's refresh read it"}
	case aboutRecord:
	case create != nil && s.Failure != nil && s.Failure.Cause == model.CauseSoftDeleted:
		return sighting{condition: model.RealitySoftDeleted, evidence: "the error says that a deleted but recoverable object holds its name"}
	case create != nil && s.openCreate() == nil && s.stageOf(create) == model.Refused && !slices.ContainsFunc(s.ops, s.foundExisting) && firstLanded(s.writes) == nil:
		return sighting{condition: model.RealityAbsent, evidence: "not in Azure: the provider found none, and its create was refused"}
	case create == nil && s.Action == model.Create && s.refusedOutright() && a.c.Activity.Incomplete == "":
		return sighting{condition: model.RealityAbsent, evidence: "not in Azure: the Activity Log shows its create refused, and no other write"}
	case s.Action == model.Delete && s.finished():
		return sighting{condition: model.RealityAbsent, evidence: "the log shows its destruction complete"}
	}
	return seen
}

// refusals are the causes for which Azure stores nothing, and which say nothing of an object
// being there. A lack of capacity is not one: it can end a create that was accepted.
var refusals = []model.Cause{model.CausePolicyDenied, model.CauseForbidden, model.CauseConflict, model.CauseThrottled}

// refusedOutright reports whether the run wrote the object and Azure turned every
// write to it away. The provider writes only where it has found nothing.
func (s *subject) refusedOutright() bool {
	return !s.target.Hosted && lastByRun(s.writes, model.VerbWrite) != nil && !slices.ContainsFunc(s.writes, func(w *write) bool {
		return w.landed() || !slices.Contains(refusals, cause.FromAzure(w.ErrorCode, w.errorMessage))
	})
}

// allWrites returns the writes to a row's object, and to the one that it replaces.
func (a *analysis) allWrites(s *subject) []*write {
	if s.old.AzureID == "" || resid.Key(s.old.AzureID) == resid.Key(s.AzureID) {
		return s.writes
	}
	return inOrder(a.azure.writesOf(s.old.AzureID), s.writes)
}

// mayStillLand says why an object that is absent now may yet appear. It waits
// for evidence where some is on its way, and asks for it where none is.
func (a *analysis) mayStillLand(s *subject) (need, string) {
	if s.target.Hosted {
		if s.touched() && s.resource != nil && present(resid.Match{Resource: s.resource}).condition == model.RealityProvisioning {
			return needWait, "Azure is still updating its host"
		}
		return needNothing, ""
	}
	w, op := lastByRun(s.writes, model.VerbWrite), s.openCreate()
	deletedSince := w != nil && !slices.Contains(sinceLastDelete(s.writes), w)
	switch {
	case deletedSince || w != nil && w.Outcome == model.Failed:
		return needNothing, ""
	case w != nil && w.running() && (a.run.now.IsZero() || a.run.within(longestOperation)):
		return needWait, fmt.Sprintf("Azure took its create at %s and has not finished it; such an object can stay invisible until then", text.Clock(w.Start))
	case w != nil && w.running():
		return needEvidence, fmt.Sprintf("Azure took its create at %s and never reported an end", text.Instant(w.Start))
	case w == nil && op == nil, s.failureOf(op) != nil && s.failureOf(op).Cause == model.CauseProvisioningFailed:
		return needNothing, ""
	case a.run.recent():
		return needWait, "its create may have reached Azure: a 404 this soon proves nothing, and the Activity Log runs up to 20 minutes late"
	case w != nil && w.Outcome == model.Completed || op != nil && op.Outcome == model.Completed:
		return needEvidence, "its create finished, yet it is not in Azure and no deletion was logged: doubt the subscription, the tenant and the ID"
	case w != nil || a.c.Activity == nil || a.c.Activity.Incomplete != "" || !a.run.settled():
		return needEvidence, "its create may have reached Azure, and only the whole Activity Log, read 20 minutes after the failure, can rule that out"
	}
	return needNothing, ""
}
