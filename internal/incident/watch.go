package incident

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/collect"
	"tftriage/internal/model"
)

// LookInterval is the pause between two looks at a stack that is being watched.
const LookInterval = 15 * time.Second

// Move is what a change in the stack calls for.
type Move int

// The moves.
const (
	KeepWatching Move = iota
	CollectAgain
	VerifyNow
)

// News is what one look at the stack found.
type News struct {
	Move Move
	// Words is "" where nothing has changed.
	Words string `redact:"prose"`
}

// Look reads the lock, the state and the objects that the steps wait for, and
// compares them with the case. It makes no plan, and stores nothing.
func (in *Incident) Look(ctx context.Context, options collect.Options, now time.Time) (News, error) {
	d := in.analysis()
	// With no time to wait for, only a whole collection shows whether the wait is over.
	if due := cmp.Or(d.LookAgainAt, d.AsOf.Add(4*LookInterval)); d.Verdict == model.VerdictWait && now.After(due) {
		return News{CollectAgain, "It is time to look again."}, nil
	}
	live, err := in.aim(ctx, Live{Options: options})
	if err != nil {
		return News{}, err
	}
	sources := stateOnly
	if len(awaited(d)) > 0 {
		sources = stateAndAzure
	}
	present, err := live.collect(ctx, sources)
	if err != nil {
		return News{}, err
	}
	if present.State == nil {
		return News{}, unread(present, model.SourceState, options.Env)
	}
	return maskedFor(compare(in.evidence, d, present), options.Env, present), nil
}

func compare(c *model.Case, d *model.Diagnosis, present *model.Case) News {
	was, is := cmp.Or(c.Lock, &model.Lock{}), cmp.Or(present.Lock, &model.Lock{})
	changed := c.State != nil && c.State.Stamp != present.State.Stamp
	switch {
	case is.Held && (!was.Held || is.ID != was.ID):
		return News{KeepWatching, cmp.Or(is.Who, "Someone") + " holds the state lock. Waiting for that command to end."}
	case is.Held && changed:
		return News{KeepWatching, "The job that holds the state lock is still writing the state."}
	case changed && c.Verification != nil && c.Verification.State == present.State.Stamp:
		return News{}
	case changed && applyWasNext(c, d):
		return News{VerifyNow, "The state has changed, and its lock is free."}
	case changed:
		return News{CollectAgain, "The state has changed."}
	case was.Held && present.Lock != nil && !is.Held:
		return News{CollectAgain, "The state lock was released."}
	}
	for _, row := range awaited(d) {
		if c.Reality != nil && present.Reality != nil && conditionOf(c.Reality, row.AzureID) != conditionOf(present.Reality, row.AzureID) {
			return News{CollectAgain, row.Label() + " has changed in Azure."}
		}
	}
	return News{}
}

// applyWasNext reports whether a new version of the state is probably the recovery's apply, and not a step before it.
func applyWasNext(c *model.Case, d *model.Diagnosis) bool {
	checked := len(c.Checks) > 0 && c.Checks[len(c.Checks)-1].Passed
	editsState := pending(d, model.StepUntaint, model.StepPushState, model.StepRemoveState, model.StepMoveState, model.StepRefresh)
	return len(pending(d, model.StepVerify)) > 0 && (checked || len(editsState) == 0)
}

func pending(d *model.Diagnosis, kinds ...model.StepKind) []model.Step {
	return slices.DeleteFunc(slices.Clone(d.Plan), func(step model.Step) bool { return step.Done || step.Later || !slices.Contains(kinds, step.Kind) })
}

// awaited returns the objects that Azure is still working on, or that a step asks someone to change.
func awaited(d *model.Diagnosis) []*model.Row {
	named := map[model.Address]bool{}
	for _, step := range pending(d, model.StepDelete, model.StepRepair, model.StepRecover) {
		for _, address := range append([]model.Address{step.Address}, step.Objects...) {
			named[address] = true
		}
	}
	var rows []*model.Row
	for i := range d.Rows {
		if row := &d.Rows[i]; row.AzureID != "" && (named[row.Address] || row.Reality == model.RealityProvisioning) {
			rows = append(rows, row)
		}
	}
	return rows
}

func conditionOf(azure *model.Reality, id string) model.Condition {
	for i := range azure.Resources {
		if res := &azure.Resources[i]; resid.Key(res.ID) == resid.Key(id) {
			return restype.StateOf(res).Condition
		}
	}
	return model.RealityAbsent
}
