package collect

import (
	"cmp"
	"context"
	"slices"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/inventory"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// maxPasses bounds a chain of objects whose IDs each need the one before.
const maxPasses = 12

// question asks until the answers raise no new question, and stores them.
func (a *azureCollector) question(ctx context.Context) {
	a.update(func() { a.reads = &a.objects.sent })
	scope := newScope(a.sofar())
	a.locateRun(ctx, a.resolve(scope))
	for range maxPasses {
		resolver := a.resolve(scope)
		a.activity.request(ctx, a.worthLogging())
		if a.objects.read(ctx, a.subjects) || a.lookups.read(ctx, a.subjects, resolver) {
			continue
		}
		// The log's pages are slow to come, so they are waited for only when nothing else is left to ask.
		if !a.activity.wait() {
			break
		}
	}
	a.activity.wait()
	a.resolve(scope)
	a.objects.readStale(ctx, a.subjects, a.sofar().Activity)
	a.resolve(scope)
	a.investigate(ctx, scope)
	a.resolve(scope)
	a.update(func() { a.reads = nil })
	a.storeAnswers()
}

// investigate asks what the first answers make worth asking: who made each unrecorded object, what a
// delete would take with it, and what holds a name that seems free.
func (a *azureCollector) investigate(ctx context.Context, scope *scope) {
	limited, cancel := within(ctx, a.Options.Timeout, "--timeout")
	defer cancel()
	orphans := a.orphans()
	together(
		func() { a.objects.readCreationTimes(ctx, slices.Concat(orphans, a.doomed())) },
		func() { a.objects.readChildren(ctx, a.atRisk(orphans)) },
		func() { a.objects.readLocks(ctx, a.subjects) },
		func() { a.objects.readSoftDeleted(ctx, a.subjects) },
		func() { a.graph.read(limited, a.withHistory()) },
	)
	a.resolve(scope)
	orphans = a.orphans() // now with their creation times
	a.activity.lookFurther(ctx, unexplained(orphans, a.sofar().Activity), false)
	a.activity.lookFurther(ctx, a.withUnexplainedChildren(scope, orphans), true)
	a.activity.lookFurther(ctx, a.deployedBefore(scope, orphans), false)
	a.traceAttempts(ctx, scope, orphans)
	a.lookups.nameCallers(ctx, a.callersInQuestion(orphans))
}

// resolve works out which objects are meant, from all the answers so far.
func (a *azureCollector) resolve(scope *scope) *resid.Resolver {
	log, reality := a.activity.parsed(), a.snapshot().Reality()
	a.update(func() { a.known.Activity, a.known.Reality = log, reality })
	resolver := resid.NewResolver(a.sofar())
	a.subjects = scope.subjects(resolver, a.addresses)
	for _, id := range a.Options.AzureIDs {
		a.subjects = append(a.subjects, subject{Target: resid.Target{AzureID: id}, touched: true, recorded: true})
	}
	return resolver
}

func (a *azureCollector) snapshot() *inventory.Snapshot {
	s := a.objects.snapshot()
	s.Objects, s.History = append(s.Objects, a.graph.rows...), a.graph.history
	s.Lookups, s.Callers = a.lookups.result()
	return s
}

// worthLogging returns the subjects whose Activity Log can be asked for now. Azure refuses the log of a
// management group that does not exist. In a large plan, a resource group that the run never reached
// is first shown to exist.
func (a *azureCollector) worthLogging() []subject {
	large := len(a.subjects) > fewRequests
	return slices.DeleteFunc(slices.Clone(a.subjects), func(s subject) bool {
		var container string
		if group := armread.ManagementGroupOf(s.AzureID + s.ListPath); group != "" {
			container = armread.ManagementGroups + group
		} else if id, _ := resid.Parse(s.AzureID); large && !s.started && !s.recorded && id.Group != "" {
			container = groupID(id)
		} else {
			return false
		}
		answer := a.objects.answerTo(container)
		return a.objects.absent(container) || len(answer.Objects)+len(answer.Misses) == 0
	})
}

// withHistory returns the IDs whose change history matters. In a large plan, that of an absent object
// that the run never reached does not.
func (a *azureCollector) withHistory() (ids []string) {
	for _, s := range a.subjects {
		if s.touched && !s.Lookup && (len(a.subjects) <= fewRequests || s.started || s.recorded || !a.objects.absent(s.AzureID)) {
			ids = append(ids, s.AzureID)
		}
	}
	return ids
}

// orphans returns the objects that exist and that the state lacks: those whose maker matters.
func (a *azureCollector) orphans() []*model.Resource {
	wanted := map[string]bool{}
	for _, s := range a.subjects {
		if s.touched && !s.recorded && !s.Hosted && !s.DataPlane {
			wanted[resid.Key(s.AzureID)] = true
		}
	}
	return a.resources(wanted)
}

// doomed returns some of the objects that a plan deletes or replaces. Their creation times show
// whether someone has deleted one and made it again.
func (a *azureCollector) doomed() []*model.Resource {
	wanted := map[string]bool{}
	for _, s := range a.subjects {
		if s.doomed && !s.Hosted && len(wanted) < fewRequests {
			wanted[resid.Key(s.AzureID)] = true
		}
	}
	return a.resources(wanted)
}

// resources returns the objects seen so far whose keys are wanted.
func (a *azureCollector) resources(wanted map[string]bool) (found []*model.Resource) {
	reality := a.sofar().Reality
	for i := range reality.Resources {
		if wanted[resid.Key(reality.Resources[i].ID)] {
			found = append(found, &reality.Resources[i])
		}
	}
	return found
}

// atRisk returns the subjects that exist and that a plan, or the advice, may delete.
func (a *azureCollector) atRisk(orphans []*model.Resource) []subject {
	failed := map[string]bool{}
	for _, res := range orphans {
		failed[resid.Key(res.ID)] = restype.StateOf(res).Condition == model.RealityFailed
	}
	// An object that is named after a random value must go if that value is lost.
	drawn := map[model.Address]bool{}
	for _, change := range changesOf(cmp.Or(a.sofar().Replan, a.sofar().Plan)) {
		drawn[change.Address] = change.AfterUnknown.Get("name").Marked()
	}
	return slices.DeleteFunc(slices.Clone(a.subjects), func(s subject) bool {
		return s.kind == nil || s.Hosted || s.DataPlane || !s.doomed && !failed[resid.Key(s.AzureID)] && (s.recorded || !drawn[s.address]) || !a.objects.present(s.AzureID)
	})
}

// unexplained returns the objects that no write in the log can have made.
func unexplained(resources []*model.Resource, log *model.ActivityLog) []*model.Resource {
	if log == nil {
		return nil
	}
	written := map[string]bool{}
	for _, event := range log.Events {
		if event.Verb == model.VerbWrite && event.Status != model.EventFailed {
			written[resid.Key(event.ResourceID)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(resources), func(res *model.Resource) bool { return written[resid.Key(res.ID)] })
}
