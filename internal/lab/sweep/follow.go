package sweep

import (
	"tftriage/internal/lab/oncall"
	"tftriage/internal/lab/rig"
	"tftriage/internal/model"
)

// followAdvice has an engineer follow the printed steps. The engineer can fix a cause, get access
// and approve as a second reviewer. A question put to anyone else goes unanswered.
func (sc *scene) followAdvice() (verdicts []string, outcome Outcome) {
	engineer := &oncall.Engineer{Stack: sc.Stack, ByHand: sc.byHand}
	engineer.Recover("tftriage diagnose --log " + rig.LogFile + " --plan " + rig.PlanFile)
	sc.transcript.WriteString(engineer.Transcript.String())
	var harms []Harm
	for _, line := range engineer.Wrote {
		harms = append(harms, Harm{ToolWrote, line})
	}
	for _, apply := range engineer.Applies {
		harms = append(harms, collisions(apply.Output)...)
		if apply.Exit != 0 && apply.CalledSafe {
			harms = append(harms, Harm{SafeFailed, oncall.Gist(apply.Output)})
		}
	}
	return engineer.Verdicts(), sc.judge(harms, engineer.Stopped)
}

// byHand does what a step asks for in words.
func (sc *scene) byHand(step model.Step) (changed bool) {
	switch {
	case step.Kind == model.StepFixCause && sc.causes != nil:
		sc.causes = nil
	case step.Kind == model.StepCollect && sc.obstacles != nil:
		sc.obstacles = nil
	default:
		return false
	}
	sc.rearm()
	return true
}
