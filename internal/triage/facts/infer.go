package facts

import (
	"cmp"
	"slices"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// infer falls back on the plans and the logs.
func (r *Run) infer(o *Object) Known[Remote] {
	is := func(c model.Condition, how Clue, from model.Source) Known[Remote] {
		return Known[Remote]{Remote{Condition: c, How: how}, from}
	}
	aboutRecord := o.InState() && (!o.Predecessor || o.KeepsID() || o.Target.AzureID == o.Old.AzureID)
	switch create := o.Last(model.Create); {
	case aboutRecord && o.RefreshFoundGone():
		return is(model.RealityAbsent, RefreshFoundItGone, model.SourceRefresh)
	case aboutRecord && o.Refreshed && (!o.InARM() || o.Finished() || !o.Touched()) && !r.answerMayBeLost(o):
		// A provider reads a Failed object without complaint, so this is no proof after an error.
		return is(model.RealityHealthy, RefreshReadIt, model.SourceRefresh)
	case aboutRecord:
	case create != nil && cmp.Or(o.Failure, &model.Failure{}).Cause == model.CauseSoftDeleted:
		return is(model.RealitySoftDeleted, ErrorSaysDeleted, model.SourceLog)
	case create != nil && o.OpenCreate() == nil && create.Stage() == model.Refused && !o.FoundExisting() && o.FirstWrite() == nil:
		return is(model.RealityAbsent, CreateRefused, model.SourceLog)
	case create == nil && o.Action == model.Create && o.refusedOutright() && r.WholeActivityLog() && (o.Type.OneCall || r.Settled()):
		return is(model.RealityAbsent, CreateRefusedLogged, model.SourceActivity)
	case o.Action == model.Delete && o.Finished():
		return is(model.RealityAbsent, DeleteCompleted, model.SourceLog)
	}
	return Known[Remote]{}
}

// answerMayBeLost reports whether a file of Azure's answers that could not be read may be about an object of the change.
func (r *Run) answerMayBeLost(o *Object) bool {
	return o.InARM() && o.Action.Writes() && slices.ContainsFunc(r.Case.Gaps, func(g model.Gap) bool { return g.Source == model.SourceReality && g.Damaged })
}

// refusals are the causes for which Azure stores nothing, and which say nothing of an object
// being there. A lack of capacity is not one, since it can end a create that was accepted.
var refusals = []model.Cause{model.CausePolicyDenied, model.CauseForbidden, model.CauseConflict, model.CauseThrottled}

// refusedOutright reports whether the run wrote the object and Azure refused every
// write to it. The provider writes only where it has found nothing.
func (o *Object) refusedOutright() bool {
	return !o.Target.Hosted && o.LastByRun(model.VerbWrite) != nil && LastWrite(o.Writes.value, func(w *Write) bool {
		return w.Landed() || !slices.Contains(refusals, cause.FromAzure(w.ErrorCode, w.errorMessage))
	}) == nil
}
