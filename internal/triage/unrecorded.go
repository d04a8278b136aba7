package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// classifyUnrecorded handles a planned create that the state lacks.
func (a *analysis) classifyUnrecorded(s *subject) {
	switch notThere := a.statement(model.NotThere, string(s.Address)); {
	case notThere != nil && s.Reality == model.RealityUnknown:
		a.pending(s)
		s.Finding = "absent, by statement"
		s.note(stated(notThere))
	case !s.Address.InAzure():
		a.classifyOtherProvider(s)
	case s.Reality.Exists():
		a.classifyExisting(s)
	case s.Reality == model.RealitySoftDeleted:
		a.pending(s)
		s.Finding, s.remedy = "its name is held by a soft-deleted object", remedyRecover
		s.doubt = "a soft-deleted object holds its name"
	case s.Reality == model.RealityAbsent:
		a.classifyAbsent(s)
	default:
		a.classifyUnseen(s)
	}
}

func (a *analysis) classifyAbsent(s *subject) {
	n, why := a.mayStillLand(s)
	if w := a.lastByOthers(s.writes); n == needNothing && !s.target.Hosted && w != nil && w.Verb == model.VerbWrite && w.Outcome != model.Failed {
		n, why = needEvidence, w.describe()+", and no deletion was logged: Azure's answer may be older than that write"
	}
	if n != needNothing {
		s.Reality = model.RealityUnknown
		if w := lastByRun(s.writes, model.VerbWrite); n == needWait && (s.target.Hosted || w != nil && w.running()) {
			s.Reality = model.RealityProvisioning
		}
		s.set(model.ClassUnknown, "not visible yet; its create may still land")
		s.require(n, remedyNone, why)
		return
	}
	a.pending(s)
	if a.onlyUnlisted(s) {
		s.doubt = `its create ended "already exists", and neither a 404 nor a logged deletion shows that it has gone since. ` +
			"If it has, record that with `" + a.attest(model.NotThere, string(s.Address), "WHERE YOU LOOKED") + "`"
		s.note("only an export says that it is gone, and that may have been filtered")
	}
	if s.target.Hosted && s.touched() && s.resource != nil && strings.EqualFold(s.resource.ProvisioningState, "Failed") {
		s.require(needEscalation, remedyRepair, "the write left its host in the Failed state")
	}
}

// onlyUnlisted reports whether the provider found the object, and nothing but its omission from an export says otherwise.
func (a *analysis) onlyUnlisted(s *subject) bool {
	if !a.azure.exported || s.target.Hosted || len(s.ops) == 0 || !s.foundExisting(s.ops[len(s.ops)-1]) {
		return false
	}
	deleted := len(s.writes) > 0 && len(sinceLastDelete(s.writes)) == 0
	return !deleted && !a.azure.misses[resid.Key(s.AzureID)].Absent() && a.statement(model.NotThere, string(s.Address)) == nil
}

// classifyUnseen handles a planned create of which Azure said nothing.
func (a *analysis) classifyUnseen(s *subject) {
	unanswered := a.unanswered(s.target)
	switch {
	case unanswered == "" && a.outOfSight(s):
		a.classifyExisting(s)
	case slices.ContainsFunc(s.ops, s.foundExisting) && s.openCreate() == nil && a.statement(model.Ours, string(s.Address)) == nil:
		a.classifyExisting(s)
	case s.touched() || len(s.ops) > 0 && s.foundExisting(s.ops[len(s.ops)-1]) || firstLanded(s.writes) != nil && !s.target.Hosted:
		s.set(model.ClassUnknown, "may exist in Azure; not in the state")
		s.require(needEvidence, remedyNone, "its create may have reached Azure, and "+cmp.Or(unanswered, s.target.Why, "nothing in the case shows whether it exists"))
	case a.logEnded() || len(s.ops) > 0 || a.blocked(s):
		a.pending(s)
		s.doubt = unanswered
	default:
		s.set(model.ClassUnknown, "not known whether it was attempted")
		s.require(needEvidence, remedyNone, "no whole log shows that its create never started, and "+cmp.Or(unanswered, s.target.Why, "nothing in the case shows whether it exists"))
	}
}

// outOfSight reports whether an object is known to have been made, and lies where
// Azure's answers do not reach: in a data plane, or of a type that an export does
// not list. The rehearsal is then its live check.
func (a *analysis) outOfSight(s *subject) bool {
	made := s.acceptedCreate()
	switch {
	case s.ImportID == "":
		return false
	case a.statement(model.Ours, string(s.Address)) != nil:
		return true
	case made == nil:
		return false
	}
	return s.target.DataPlane || made.Outcome == model.Completed && a.azure.exported
}

// classifyOtherProvider handles a create by a provider whose objects tftriage cannot look up.
func (a *analysis) classifyOtherProvider(s *subject) {
	if len(s.ops) == 0 && (a.logEnded() || a.blocked(s)) || len(s.ops) > 0 && s.openCreate() == nil && !slices.ContainsFunc(s.ops, s.foundExisting) {
		a.pending(s)
		return
	}
	s.set(model.ClassUnknown, "another provider's; it may exist unrecorded")
	s.doubt = "its create may have taken effect, and only its own provider's service can tell"
	s.note(s.doubt)
}

// classifyExisting handles an object that Azure has and the state lacks.
func (a *analysis) classifyExisting(s *subject) {
	c := a.attribute(s)
	s.note(c.proof)
	s.note(c.against...)
	s.Diffs = a.diffsOf(s)
	if !c.holds() {
		a.classifyUnowned(s, c)
		return
	}
	s.proof = c.proof
	by := "by this run"
	switch {
	case a.statement(model.Ours, string(s.Address)) != nil:
		by = "ours, by statement"
	case !c.at.IsZero():
		by += ", " + text.Clock(c.at)
	}
	s.set(model.ClassCreatedNotRecorded, "created, not recorded ("+by+")")
	s.BreakPoint = model.BreakCreatedNotRecorded

	switch differing := a.differingFromConfig(s); {
	case s.Reality == model.RealityProvisioning:
		s.require(needWait, remedyNone, "Azure is still provisioning it")
	case s.Reality == model.RealityFailed && s.target.Hosted:
		s.require(needEscalation, remedyRepair, "the write left its host in the Failed state")
	case s.Reality == model.RealityFailed:
		s.Finding = "left Failed, not recorded (" + by + ")"
		s.require(needRemoval, remedyNone, "this run left it in the Failed state; an import would adopt a broken object")
	case s.mismatch != "":
		s.require(needEscalation, remedyMismatch, "it is not the object that was approved: "+s.mismatch)
	case len(differing) > 0:
		s.require(needEscalation, remedyMismatch, "it differs from the approved configuration in "+strings.Join(few(differing), ", "))
	case s.ImportID == "":
		s.require(needEvidence, remedyNone, "it is this run's, but its import ID cannot be derived: "+s.target.Why)
	default:
		s.require(needImport, remedyNone, c.proof)
	}
}

func (a *analysis) classifyUnowned(s *subject, c claim) {
	s.set(model.ClassAmbiguousOwner, "in Azure, not shown to be this run's")
	if s.openCreate() == nil && len(s.ops) > 0 {
		s.BreakPoint = model.BreakBeforeAzureCall
	}
	s.ask, s.foreign = c.owner, c.owner != "" && len(c.against) > 0 && len(a.run.identities) > 0 && !a.run.is(c.owner)
	switch {
	case len(c.against) > 0:
		if s.foreign {
			s.Finding = "in Azure, made by " + c.owner
		}
		s.require(needEscalation, remedyOwner, c.against[0])
	case s.Reality == model.RealityProvisioning && s.openCreate() != nil:
		s.Finding = "provisioning; its owner is not shown yet"
		s.require(needWait, remedyOwner, "Azure is still provisioning it")
	case c.awaited && a.run.recent():
		s.Finding = "in Azure; the event that shows its owner is not in yet"
		s.require(needWait, remedyOwner, "the run started its create, and the Activity Log, which runs up to 20 minutes late, does not show whose write made it")
	case len(a.run.identities) == 0 && c.owner != "":
		s.require(needEscalation, remedyOwner, c.owner+" wrote it first, and the case does not say which identity the run had")
	default:
		s.require(needEscalation, remedyOwner, "it exists, and neither the apply log nor the Activity Log ties it to this run")
	}
}

// classifyUnreplaced handles a replace whose old object is still what the state records.
func (a *analysis) classifyUnreplaced(s *subject) {
	aboutOld := s.AzureID == s.old.AzureID && s.target.ImportID == s.old.ImportID
	switch {
	case !s.Address.InAzure() || aboutOld && !s.keepsID() || s.keepsID() && (!a.destroyedOld(s) || s.Reality.Exists()):
		// With the same ID, a refresh reads the successor into the old entry.
		a.classifyRecorded(s)
	case s.keepsID():
		a.classifyUnrecorded(s)
		if s.Class == model.ClassPending {
			s.set(model.ClassRecordedNotPresent, "destroyed for its replace; the state has not noticed")
		}
	default:
		a.classifyUnrecorded(s)
		a.makeRoomForImport(s)
	}
}

// makeRoomForImport deals with the old entry, since Terraform skips an import to an address that the state has.
func (a *analysis) makeRoomForImport(s *subject) {
	if s.need != needImport {
		return
	}
	switch old := a.look(s.old).condition; {
	case old == model.RealityProvisioning:
		s.require(needWait, remedyNone, "Azure is still working on the object that it replaces")
	case a.destroyedOld(s):
		s.remedy = remedyRefresh
		s.note("the state still holds the destroyed object at this address")
	default:
		s.require(needEscalation, remedyMoveAside, "the new object is in Azure, but the state holds the old one at its address: the state needs surgery")
	}
}
