package facts

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// portalClient is the client ID of the Azure portal.
const portalClient = "c44b4083-3bb0-49c1-b47d-974e53cbdf3c"

// findEarlierAttempts finds the writes of attempts whose logs are gone. Each provider process serves one
// state, and has one correlation ID. So a write belongs to this stack if it shares its correlation ID and
// its caller with the create of an object that this state records, or that a person has stated to be ours.
func (r *Run) findEarlierAttempts() {
	r.tiedBy = map[string]*Object{}
	creates := map[string]*Object{}
	for _, o := range r.Objects {
		w := r.createOf(o)
		ours := o.InState() && !o.Predecessor || r.About(o, model.Ours) != nil
		if ours && w != nil && w.CorrelationID != "" && !o.Target.Hosted && !w.ByPolicy && r.isCreate(o, w) && creates[w.correlation()] == nil {
			creates[w.correlation()] = o
		}
	}
	for _, o := range r.Objects {
		// Only an attempt that left work undone is of interest. Where the log shows the create, it is evidence enough.
		if !o.Action.Writes() || o.InState() && r.Approved != nil || o.OpenCreate() != nil {
			continue
		}
		for _, w := range o.Writes.value {
			anchor := creates[w.correlation()]
			undone := !o.InState() && !o.Target.Hosted || !w.Landed() || o.Target.Hosted && w != o.FirstWrite()
			if anchor != nil && anchor != o && undone && r.tiedBy[w.correlation()] == nil && r.askedFor(w) && r.onlyThisStack(w.correlation()) && !r.letGo(o, w) {
				r.tiedBy[w.correlation()] = anchor
			}
		}
	}
	for i := 0; len(r.tiedBy) > 0 && i < len(r.AllWrites()); i++ {
		w := r.AllWrites()[i]
		if anchor := r.tiedBy[w.correlation()]; anchor != nil && !w.ByPolicy && strings.EqualFold(w.Caller, r.createOf(anchor).Caller) && (!w.ByRun || !r.sameAttemptAsLog(w)) {
			w.Author, w.ByRun = ThisStack, true
		}
	}
}

// createOf returns the write that made an object. One that a person has stated to be ours still counts once it has been deleted.
func (r *Run) createOf(o *Object) *Write {
	if w := o.FirstWrite(); w != nil || r.About(o, model.Ours) == nil {
		return w
	}
	return LastWrite(o.Writes.value, func(w *Write) bool { return w.Verb == model.VerbWrite && w.Landed() })
}

// sameAttemptAsLog reports whether a write shares its correlation ID with one that the log shows.
func (r *Run) sameAttemptAsLog(w *Write) bool { return r.Case.Log != nil && r.anchors[w.correlation()] }

// isCreate reports whether a write made the object, as far as the approved plan, the log and Azure's creation time tell.
func (r *Run) isCreate(o *Object, w *Write) bool {
	if (idBefore(o.Approved.value) != "" || r.LogEnded()) && o.InState() && !o.Action.Creates() && r.holds(w.Start) {
		return false
	}
	res := r.ids.Find(o.Target).Resource
	return res == nil || res.CreatedAt.IsZero() || !res.CreatedAt.Before(w.Start.Add(-time.Minute))
}

// askedFor reports whether the Activity Log at hand would show everything with the write's correlation ID.
func (r *Run) askedFor(w *Write) bool {
	if !r.Collected() {
		return r.WholeActivityLog()
	}
	return r.Anchored(w) || slices.ContainsFunc(r.Case.Activity.Correlations, func(id string) bool { return strings.EqualFold(id, w.CorrelationID) })
}

// onlyThisStack reports whether everything with a correlation ID looks like one apply of this configuration.
// A deployment, the portal or a job that fixes the ID for several stacks does not.
func (r *Run) onlyThisStack(correlation string) bool {
	if verdict, known := r.oneStack[correlation]; known {
		return verdict
	}
	locks, only := map[string]bool{}, true
	for _, w := range r.AllWrites() {
		if w.correlation() != correlation || w.ByPolicy {
			continue
		}
		deployment := strings.Contains(resid.Key(w.ResourceID), "/providers/microsoft.resources/deployments/")
		only = only && !deployment && !strings.EqualFold(w.AppID, portalClient) && (w.Verb != model.VerbWrite || !w.Landed() || r.accountsFor(w.ResourceID))
		if lock := r.lockAt(w.Start); lock != "" {
			locks[lock] = true
		}
	}
	r.oneStack[correlation] = only && len(locks) <= 1
	return r.oneStack[correlation]
}

// accountsFor reports whether the configuration declares an Azure object, or one that Azure makes it for.
func (r *Run) accountsFor(azureID string) bool {
	if writes := r.WritesTo(azureID); writes[len(writes)-1].Verb == model.VerbDelete {
		return true // it is gone, and an older configuration may have had it
	}
	res := r.ids.Find(resid.Target{AzureID: azureID}).Resource
	if res != nil && res.ManagedBy != "" {
		azureID = res.ManagedBy
	}
	for id, inside := resid.Key(azureID), false; strings.Count(id, "/") > 2; id, inside = id[:strings.LastIndexByte(id, '/')], true {
		if len(r.managers[id])+len(r.writers[id]) > 0 && (!inside || !IsGroup(id)) {
			return true
		}
	}
	return false
}

// lockAt returns the ID of the lock that the state was under at a time, as far as the blob's versions show.
func (r *Run) lockAt(t time.Time) string {
	for _, v := range slices.Backward(r.Case.Versions) {
		if v.Lock != nil && isApply(v.Lock) && !v.Lock.Created.After(t) {
			return v.Lock.ID
		}
	}
	return ""
}

// letGo reports whether this state held the object after the write, and so dropped it on purpose.
func (r *Run) letGo(o *Object, w *Write) bool {
	return !o.InState() && slices.ContainsFunc(r.Case.Versions, func(v model.StateVersion) bool { return v.At.After(w.Start) && holds(v, o) })
}

// heldBefore reports whether an earlier version of the state had the object.
func (r *Run) heldBefore(o *Object) bool {
	return slices.ContainsFunc(r.Case.Versions, func(v model.StateVersion) bool { return holds(v, o) })
}

func holds(v model.StateVersion, o *Object) bool {
	return slices.ContainsFunc(v.Objects, func(held model.Object) bool { return strings.EqualFold(held.ID, o.ImportID()) })
}
