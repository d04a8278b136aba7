// Package facts works out what the sources of a case show, for the run and for each object.
// It makes no judgement and no sentence. Packages rules and safety read its result.
package facts

import (
	"cmp"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// Run is everything that is known of a failed run. Nothing changes it after Build.
type Run struct {
	Case *model.Case
	// Objects is in the order of the addresses.
	Objects []*Object
	Timing
	Identity

	// Approved is the plan that the run set out to apply: the saved one, or else the one that its log prints. It may be nil.
	Approved *model.Plan
	// Amended is a later plan that a person has approved in its place, by the statement Approval.
	Amended  *model.Plan
	Approval *model.Statement
	// Fresh is the plan that shows what a rerun would do. If it is nil, FreshFlaw says why.
	Fresh     *model.Plan
	FreshFlaw Clue
	// WrongState holds what shows that the state at hand is not the run's.
	WrongState []Detail
	// Rehearsal is nil unless the imports were rehearsed as they are needed now.
	Rehearsal *model.Rehearsal
	rehearsed map[model.Address]model.RehearsedImport
	Lock      LockHolder
	// Causes holds the errors that no later attempt has overtaken.
	Causes []Cause
	// Untied holds the signs of trouble that no completed change explains.
	Untied []Detail
	// Explained holds the signs of trouble that someone's own action explains, such as stopping a machine.
	Explained []Detail
	// Reversal judges the plan of the previous commit. It is set only where a change has hurt the service.
	Reversal *plancheck.Reversal

	// ids derives the IDs of the approved plan, and freshIDs those of the fresh plan. unloggedIDs takes none from the log.
	ids, freshIDs, unloggedIDs *resid.Resolver
	standard, original         *plancheck.Standard
	azure                      *azureView
	indexes
}

// Build works out the facts of a case. Each pass reads what the passes before it found.
func Build(c *model.Case) *Run { return BuildWith(c, nil) }

// BuildWith is Build with a given plan as the fresh plan.
func BuildWith(c *model.Case, fresh *model.Plan) *Run {
	r := &Run{Case: c, Fresh: fresh, ids: resid.NewResolver(c), azure: newAzureView(c), Timing: newTiming(c), Identity: newIdentity(c)}
	for _, pass := range []func(){
		r.choosePlans,
		r.gatherObjects,
		r.findWrongState,
		r.locate,
		r.buildIndexes,
		r.allowForSkew,
		r.supersedeWrites,
		r.weighRefusals,
		r.findAuthors,
		r.findEarlierAttempts,
		r.observe,
		r.findLateCreates,
		r.findUnmadeBlocks,
		r.findLostValues,
		r.compareRecords,
		r.place,
		r.findRehearsal,
		r.judgeLock,
		r.findCauses,
		r.tieImpact,
	} {
		pass()
	}
	return r
}

// Where returns the objects that pass a test.
func (r *Run) Where(keep func(*Object) bool) []*Object {
	var kept []*Object
	for _, o := range r.Objects {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// HasState reports whether the objects of the stored state could be read.
func (r *Run) HasState() bool { return r.Case.State != nil && !r.Case.State.Encrypted }

// LogEnded reports whether the log reaches Terraform's own end.
func (r *Run) LogEnded() bool { return r.Case.Log != nil && r.Case.Log.Ended }

// Collected reports whether tftriage collected the case. If not, a person filled the folder.
func (r *Run) Collected() bool { return r.Case.Collection != nil }

// Provisional reports whether the plans are still to come, or were skipped on purpose.
func (r *Run) Provisional() bool {
	col := r.Case.Collection
	return col != nil && (col.Quick || col.FinishedAt.IsZero())
}

// WholeActivityLog reports whether the Activity Log was read, with no sign that events are missing.
func (r *Run) WholeActivityLog() bool {
	return r.Case.Activity != nil && r.Case.Activity.Incomplete == ""
}

// Waiver returns the statement that a source, or a file, cannot be had. It may be nil.
func (r *Run) Waiver(source model.Source) *model.Statement {
	return r.Statement(model.Waived, string(source))
}

// Overwrites reports whether the provider is set to create over an existing object, without looking first.
func (r *Run) Overwrites() bool { return r.Case.Config != nil && r.Case.Config.OverwritesExisting }

// Killed reports whether the run is known to have been stopped from outside.
func (r *Run) Killed() bool { return r.RunFailure(model.CauseInterrupted) != nil || r.JobDead() != nil }

// Saved returns what only the saved plan tells. It is empty if the case has no saved plan.
func (r *Run) Saved() *model.SavedPlan {
	if !r.HasSavedPlan() {
		return &model.SavedPlan{}
	}
	return r.Case.Plan.Saved
}

// HasSavedPlan reports whether the case has the saved plan itself, and not only its JSON.
func (r *Run) HasSavedPlan() bool { return r.Case.Plan != nil && r.Case.Plan.Saved != nil }

// Checkout returns the stack's folder as the collection found it.
func (r *Run) Checkout() model.Checkout {
	if r.Case.Collection == nil {
		return model.Checkout{}
	}
	return r.Case.Collection.Checkout
}

// Block returns what the configuration says of an object's block.
func (r *Run) Block(o *Object) model.Block {
	if r.Case.Config == nil {
		return model.Block{}
	}
	return r.Case.Config.Resources[o.Address.Block()]
}

// Tool returns the command that runs this stack.
func (r *Run) Tool() string {
	return cmp.Or(r.Case.Context.Tool, cmp.Or(r.Case.Log, &model.ApplyLog{}).Tool, "terraform")
}

// Version returns the version of Terraform or OpenTofu that ran, or "".
func (r *Run) Version() string {
	return cmp.Or(cmp.Or(r.Case.Plan, &model.Plan{}).TerraformVersion, r.Case.Context.TerraformVersion)
}

// Backend returns where the state lives.
func (r *Run) Backend() model.Backend {
	return cmp.Or(r.Checkout().Backend, r.Saved().Backend, cmp.Or(r.Case.Config, &model.Config{}).Backend)
}

// Workspace returns the workspace that the run used, or "".
func (r *Run) Workspace() string { return cmp.Or(r.Saved().Workspace, r.Case.Context.Workspace) }

// Statement returns the statement of a kind about any of the subjects, unless it was withdrawn.
func (r *Run) Statement(kind model.StatementKind, subjects ...string) *model.Statement {
	return standing(r.Case.Statements, kind, subjects...)
}

// About returns the statement of a kind about an object, unless it was withdrawn or someone's later write has overtaken it.
func (r *Run) About(o *Object, kind model.StatementKind) *model.Statement {
	if st := r.Statement(kind, string(o.Address)); st != nil && !r.overtakes(o, st) {
		return st
	}
	return nil
}

func standing(all []model.Statement, kind model.StatementKind, subjects ...string) *model.Statement {
	for _, subject := range subjects {
		var found *model.Statement
		for i, st := range all {
			if st.Kind == kind && st.Subject == subject {
				found = &all[i]
			}
		}
		if found != nil && !found.Withdraws {
			return found
		}
	}
	return nil
}
