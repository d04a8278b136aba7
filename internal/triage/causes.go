package triage

import (
	"cmp"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// standing is an error that has not been overtaken by a later attempt, and what shows that it has cleared.
type standing struct {
	*model.Failure
	// cleared is "" while it is left to fix.
	cleared string
}

// standingCauses returns each address's last error, and the last attempt's errors of the whole run.
func (a *analysis) standingCauses() []standing {
	var all []standing
	for _, s := range a.subjects {
		if f := s.Failure; f != nil && (!s.finished() || s.ops[len(s.ops)-1].Attempt <= f.Attempt) {
			all = append(all, standing{f, a.clearedBy(f, s)})
		}
	}
	if a.c.Log == nil {
		return all
	}
	for i, f := range a.c.Log.Failures {
		if (f.Address == "" || f.Address.IsData()) && f.Attempt == a.c.Log.Attempts {
			all = append(all, standing{&a.c.Log.Failures[i], a.clearedBy(&f, nil)})
		}
	}
	return all
}

func (a *analysis) clearedBy(f *model.Failure, s *subject) string {
	if cause.Of(f.Cause).ClearsItself {
		return "it passes by itself"
	}
	if st := a.statement(model.CauseFixed, string(f.Address), ""); st != nil {
		return stated(st)
	}
	switch f.Cause {
	case model.CauseStalePlan:
		return "a fresh plan replaces the stale one"
	case model.CauseStateLocked:
		if a.lock == lockFree {
			return "the lock is free now"
		}
	case model.CauseStateNotSaved:
		if a.errored() != nil && !a.unsaved() && a.c.Errored.Lineage == cmp.Or(a.c.State, &model.State{}).Lineage {
			return "errored.tfstate has been pushed"
		}
	case model.CauseAlreadyExists:
		if s != nil && s.Reality == model.RealityAbsent && s.direct {
			return "the object that was in the way is gone"
		}
		if s != nil && (s.need == needImport || s.need == needRemoval) {
			return "the steps deal with the object that is in the way"
		}
	case model.CauseTimeout, model.CauseInconsistentResult:
		if s != nil && s.Reality == model.RealityHealthy && (s.need == needImport || s.Class == model.ClassConverged) {
			return "Azure finished the operation"
		}
	default:
	}
	return ""
}

// causeGate asks whether a rerun would meet the same error.
func (a *analysis) causeGate() model.Gate {
	var f findings
	for _, c := range a.standingCauses() {
		where := cmp.Or(c.Label(), "the run")
		if c.cleared == "" {
			f.doubt(cause.Fix(*c.Failure), "%s: %s, and nothing shows that it is fixed", where, causeWords(c.Failure))
		} else {
			f.pass("%s: %s; %s", where, causeWords(c.Failure), c.cleared)
		}
	}
	switch log := a.c.Log; {
	case log == nil:
		f.doubt("give the apply log", "without the log, the cause of the failure is not known")
	case log.Succeeded:
		f.pass("Terraform itself finished; whatever failed came after it")
	case len(f.passes)+len(f.doubts) > 0:
	case a.jobDead() != nil:
		f.pass("the job was interrupted, by %s", stated(a.jobDead()))
	default:
		f.doubt("give the whole log, or record that the job was killed", "the log shows no error and no end")
	}
	return f.gate(model.GateCause)
}
