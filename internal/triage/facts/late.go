package facts

import (
	"slices"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// Why an object that is absent now may still appear.
const (
	HostBusy          Clue = "host_busy"
	CreateRunning     Clue = "create_running"
	CreateTooRecent   Clue = "create_too_recent"
	CreateNeverEnded  Clue = "create_never_ended"
	CreatedYetAbsent  Clue = "created_yet_absent"
	CreateNotRuledOut Clue = "create_not_ruled_out"
	DirectoryLags     Clue = "directory_lags"
	WrittenByOther    Clue = "written_by_other"
)

// TimeWillTell reports whether waiting is enough to settle the clue.
func (c Clue) TimeWillTell() bool {
	return c == HostBusy || c == CreateRunning || c == CreateTooRecent || c == DirectoryLags
}

const directoryLag = 2 * time.Minute

// findLateCreates withdraws "absent" from each new object whose create may still take effect.
func (r *Run) findLateCreates() {
	for _, o := range r.Objects {
		if len(r.WrongState) > 0 || !r.HasState() || o.Condition() != model.RealityAbsent || !o.Unrecorded && !o.TaintedByRun() {
			continue
		}
		late := r.mayStillLand(o)
		if w := r.Overtaken(o); !late.Found() && o.Unrecorded && !o.Target.Hosted && w != nil && w.Verb == model.VerbWrite && w.Outcome != model.Failed {
			late = Detail{Clue: WrittenByOther, Write: w}
		}
		if !late.Found() || !late.Clue.TimeWillTell() && r.About(o, model.NotThere) != nil {
			continue
		}
		if o.Late = &late; o.Unrecorded {
			o.Remote.value.Condition = model.RealityUnknown
			if late.Clue == HostBusy || late.Clue == CreateRunning {
				o.Remote.value.Condition = model.RealityProvisioning
			}
		}
	}
}

// TaintedByRun reports whether the run created the object and left it tainted.
func (o *Object) TaintedByRun() bool { return o.Tainted() && o.Action.Creates() && !o.Predecessor }

func (r *Run) mayStillLand(o *Object) Detail {
	if o.Target.DataPlane {
		// A read of Entra ID can lag a write. No Activity Log will ever show that write.
		if create := o.OpenCreate(); create != nil && create.Stage() != model.Refused && o.Type.Place == restype.Directory && r.within(directoryLag) {
			return Detail{Clue: DirectoryLags}
		}
		return Detail{}
	}
	if o.Target.Hosted {
		return r.mayStillLandOnHost(o)
	}
	if unseen := r.unseenInCollection(o); unseen.Found() {
		return unseen
	}
	w, create := o.LastByRun(model.VerbWrite), o.OpenCreate()
	switch {
	case w != nil && (w.Outcome == model.Failed || !slices.Contains(o.CurrentWrites(), w)):
	case r.MayStillRun(w):
		return Detail{Clue: CreateRunning, Write: w}
	case w != nil && w.Running():
		return Detail{Clue: CreateNeverEnded, Write: w}
	case w == nil && create == nil, create != nil && create.FailedWith(model.CauseProvisioningFailed):
	case w == nil && create.Stage() == model.Refused:
		// The read shows that no earlier call made it. The proof asks whether a first request is still running.
	case w != nil && w.Outcome == model.Completed && len(r.drawnForName(o)) > 0:
		// Someone has deleted it, as the advice says, and that event is late. The rerun uses another name in any case.
	case r.Recent():
		return Detail{Clue: CreateTooRecent}
	case w != nil && w.Outcome == model.Completed || create.Completed():
		return Detail{Clue: CreatedYetAbsent}
	case w != nil || !r.WholeActivityLog() || !r.Settled():
		return Detail{Clue: CreateNotRuledOut}
	}
	return Detail{}
}

func (r *Run) mayStillLandOnHost(o *Object) Detail {
	switch w, create := o.LastByRun(model.VerbWrite), o.OpenCreate(); {
	case o.Touched() && o.HostCondition() == model.RealityProvisioning:
		return Detail{Clue: HostBusy}
	case o.Remote.value.How != AtDefault:
		// Unlike an association's host, a setting often has no word for its state.
	case r.MayStillRun(w):
		return Detail{Clue: CreateRunning, Write: w}
	case create != nil && create.Stage() != model.Refused && r.Recent():
		return Detail{Clue: CreateTooRecent}
	}
	return Detail{}
}

// unseenInCollection looks for a create that the listing of a generated name does not show yet. An earlier attempt's will do.
func (r *Run) unseenInCollection(o *Object) Detail {
	if o.Target.AzureID != "" || o.Target.ListPath == "" {
		return Detail{}
	}
	deleted := false
	for _, key := range r.azure.membersOf(resid.Key(o.Target.ListPath) + "/") {
		w := LastWrite(r.azure.writes[key], (*Write).Landed)
		switch {
		case w == nil || r.azure.objects[key] != nil:
		case w.Removes():
			deleted = deleted || r.After(w.Start)
		case w.Accepted && r.MayStillRun(w):
			return Detail{Clue: CreateRunning, Write: w}
		}
	}
	if o.FoundExisting() && r.Recent() && !deleted {
		return Detail{Clue: CreateTooRecent}
	}
	return Detail{}
}

// findUnmadeBlocks finds the blocks of which the run made no instance. Every instance
// must count, since instances in sibling modules do not wait for each other.
func (r *Run) findUnmadeBlocks() {
	r.unmade = map[model.Address]bool{}
	for _, o := range r.Objects {
		if o.Action == model.Create {
			r.unmade[o.Address.Block()] = true
		}
	}
	for i := 0; len(r.unmade) > 0 && i < len(r.Objects); i++ {
		if o := r.Objects[i]; !o.unmade() {
			delete(r.unmade, o.Address.Block())
		}
	}
}

func (o *Object) unmade() bool {
	create := o.Last(model.Create)
	invisible := o.Late != nil && o.Late.Clue != CreatedYetAbsent && !create.Completed()
	return o.Action == model.Create && !o.InState() &&
		(o.Condition() == model.RealityAbsent || o.Condition() == model.RealityProvisioning || invisible || create != nil && create.Outcome == model.Failed)
}

// Blocked reports whether the object depends on a create that did not finish.
// The run cannot have started on such an object, whatever the log has lost.
func (r *Run) Blocked(o *Object) bool {
	return slices.ContainsFunc(o.DependsOn, func(block model.Address) bool { return r.unmade[block] })
}
