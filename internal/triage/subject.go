package triage

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// subject is a row of the matrix, with the evidence behind it and what it asks of the verdict.
type subject struct {
	model.Row
	// change is the approved plan's, fresh the fresh plan's, and drift what a refresh found.
	change, fresh, drift *model.Change
	// refreshed is true where the provider has read the recorded object since the failure.
	refreshed bool
	object    *model.Object
	ops       []*model.Operation
	failures  []*model.Failure

	// target is the object that the row is about, and resource what Azure holds there.
	target   resid.Target
	resource *model.Resource
	mismatch string
	writes   []*write
	// compared holds the paths at which the state differs from the resource.
	compared map[string]bool
	// old is what a replace destroys; predecessor is true while the state still records it.
	old         resid.Target
	predecessor bool
	// direct is true where Azure itself, and not a log or a plan, gave the row's reality.
	direct bool

	need need
	// proof is the evidence that an unrecorded object is this run's.
	proof string
	// why is the reason for the need, and ask who could settle it.
	why, ask string
	// foreign is true where the one to ask is shown not to be the run.
	foreign bool
	remedy  remedy
	// doubt keeps the verdict from being safe, and does not change it.
	doubt string
	rank  int
}

// need is what a row asks of the verdict.
type need int

const (
	needNothing need = iota
	needImport
	needRemoval
	needWait
	// needEvidence escalates only where nothing else decides.
	needEvidence
	needEscalation
)

// remedy names the steps that a row calls for, beyond those of the verdict.
type remedy int

const (
	remedyNone remedy = iota
	remedyUntaint
	remedyRefresh
	remedyOwner
	remedyMismatch
	remedyRestore
	remedyRepair
	remedyMoveAside
	remedyForget
	remedyReapply
	remedyRecover
)

func (s *subject) require(n need, r remedy, why string) {
	if n > s.need {
		s.need, s.remedy, s.why = n, r, why
	}
	s.note(why)
}

func (s *subject) note(lines ...string) {
	for _, line := range lines {
		if line != "" && !slices.Contains(s.Evidence, line) {
			s.Evidence = append(s.Evidence, line)
		}
	}
}

func (a *analysis) where(keep func(*subject) bool) []*subject {
	var kept []*subject
	for _, s := range a.subjects {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func (a *analysis) needing(n need) []*subject {
	return a.where(func(s *subject) bool { return s.need == n })
}

func (a *analysis) withRemedy(r remedy) []*subject {
	return a.where(func(s *subject) bool { return s.remedy == r })
}

// lastOp returns the address's last operation of one kind.
func (s *subject) lastOp(action model.Action) *model.Operation {
	for _, op := range slices.Backward(s.ops) {
		if op.Action == action {
			return op
		}
	}
	return nil
}

// failureOf returns the error that ended an operation.
func (s *subject) failureOf(op *model.Operation) *model.Failure {
	if op == nil || op.Outcome != model.Failed {
		return nil
	}
	for _, f := range s.failures {
		if f.Attempt == op.Attempt {
			return f
		}
	}
	return nil
}

func (s *subject) stageOf(op *model.Operation) model.Stage {
	if f := s.failureOf(op); f != nil {
		return f.Stage
	}
	return ""
}

// turnedAway reports whether an operation is known to have written nothing.
func (s *subject) turnedAway(op *model.Operation) bool {
	stage := s.stageOf(op)
	return stage == model.NotSent || stage == model.Refused || s.foundExisting(op)
}

func (s *subject) foundExisting(op *model.Operation) bool {
	f := s.failureOf(op)
	return f != nil && f.Cause == model.CauseAlreadyExists
}

// acceptedCreate returns a create that Azure is known to have taken. The
// provider looks before it creates, so the object was absent until then.
func (s *subject) acceptedCreate() *model.Operation {
	for _, op := range s.ops {
		if op.Action == model.Create && (op.Outcome == model.Completed || s.stageOf(op) == model.Accepted && !s.foundExisting(op)) {
			return op
		}
	}
	return nil
}

// openCreate returns a create that may have written: any that was not turned away.
func (s *subject) openCreate() *model.Operation {
	for _, op := range slices.Backward(s.ops) {
		if op.Action == model.Create && !s.turnedAway(op) {
			return op
		}
	}
	return nil
}

// reachedAzure reports whether the log shows Azure answering a write at the address.
func (s *subject) reachedAzure() bool {
	return slices.ContainsFunc(s.ops, func(op *model.Operation) bool {
		stage := s.stageOf(op)
		return op.Outcome == model.Completed || !s.foundExisting(op) && (stage == model.Accepted || stage == model.Refused)
	})
}

// foundNothing reports whether a create got past the provider's look for an
// existing object: the log says "Still creating", or it failed in another way.
func (s *subject) foundNothing() bool {
	op := s.openCreate()
	if f := s.failureOf(op); f != nil && f.AzureCode != "" {
		return true
	}
	return op != nil && op.Elapsed >= 10*time.Second
}

// touched reports whether the run may have changed the object.
func (s *subject) touched() bool {
	return slices.ContainsFunc(s.ops, func(op *model.Operation) bool { return !s.turnedAway(op) }) ||
		s.Action.Writes() && !s.target.Hosted && slices.ContainsFunc(s.writes, func(w *write) bool { return w.ByRun && w.landed() })
}

// finished reports whether the log shows the address's last operation complete.
func (s *subject) finished() bool {
	return len(s.ops) > 0 && s.ops[len(s.ops)-1].Outcome == model.Completed
}

// inARM reports whether Azure Resource Manager can be asked about the object.
func (s *subject) inARM() bool { return s.Address.InAzure() && !s.target.DataPlane }

// managers returns the rows whose recorded objects are the Azure object itself.
func (a *analysis) managers(azureID string) []*subject {
	if a.byID == nil {
		a.byID = map[string][]*subject{}
		for _, s := range a.subjects {
			if s.object == nil {
				continue
			}
			t := s.target
			if s.predecessor {
				t = s.old
			}
			if key := resid.Key(t.AzureID); !t.Hosted && key != "" {
				a.byID[key] = append(a.byID[key], s)
			}
		}
	}
	return a.byID[resid.Key(azureID)]
}

// instances returns the rows of one block.
func (a *analysis) instances(block model.Address) []*subject {
	if a.byBlock == nil {
		a.byBlock = map[model.Address][]*subject{}
		for _, s := range a.subjects {
			a.byBlock[s.Address.Block()] = append(a.byBlock[s.Address.Block()], s)
		}
	}
	return a.byBlock[block]
}

func (s *subject) ignores(config *model.Config, attribute string) bool {
	if config == nil {
		return false
	}
	return slices.ContainsFunc(config.Resources[s.Address.Block()].IgnoreChanges, func(ignored string) bool {
		return ignored == "all" || topAttribute(ignored) == topAttribute(attribute)
	})
}

func (s *subject) shownID() string { return cmp.Or(s.AzureID, s.ImportID, s.StateID) }
