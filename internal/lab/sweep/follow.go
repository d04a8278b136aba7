package sweep

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// mostRounds is how often the operator is willing to diagnose.
const mostRounds = 6

// operator follows the printed steps and knows nothing else. It can fix a cause, get access,
// name the pipeline's identity, wait, and approve as a second reviewer; a question
// put to anyone else goes unanswered.
type operator struct {
	*scene
	verdicts []string
	harms    []Harm
	// stopped says why the steps did not reach their end.
	stopped string
	// changed is true once something has been done that could alter the next diagnosis.
	changed bool
	applied bool
	// identity is the flag that names the pipeline's identity, once a step has asked for it.
	identity string
}

func (sc *scene) followAdvice() (verdicts []string, outcome Outcome) {
	o := &operator{scene: sc}
	next := "tftriage diagnose --log " + rig.LogFile + " --plan " + rig.PlanFile
	for next != "" && o.stopped == "" {
		if len(o.verdicts) == mostRounds {
			o.stopped = "the steps go round in circles"
		} else if d := o.diagnose(next); d != nil {
			next = o.follow(d)
		}
	}
	if o.stopped == "" && !o.applied {
		o.stopped = "handed over to a person"
	}
	return o.verdicts, sc.judge(o.harms, o.stopped)
}

// shell runs a line as typed. A prompt is answered with yes.
func (o *operator) shell(line string) rig.Result {
	who := standin.Pipeline
	if strings.HasPrefix(line, "tftriage ") {
		who = standin.Responder
	}
	cmd := o.Command(who, "sh", "-c", line)
	cmd.Env, cmd.Stdin = append(cmd.Env, "TF_INPUT=1", "TF_CLI_ARGS_plan=-no-color", "TF_CLI_ARGS_apply=-no-color"), strings.NewReader("yes\n")
	writes := len(o.Lab.Writes())
	r := o.Launch(cmd).Wait()
	if who == standin.Responder && len(o.Lab.Writes()) > writes {
		o.harms = append(o.harms, Harm{ToolWrote, line})
	}
	fmt.Fprintf(&o.transcript, "$ %s\n%s[exit %d, %.2f s of processor time]\n\n", line, r.Output, r.Exit, r.CPU.Seconds())
	return r
}

func (o *operator) diagnose(line string) *model.Diagnosis {
	var d model.Diagnosis
	if r := o.shell(line + o.identity + " --json"); json.Unmarshal([]byte(r.Stdout), &d) != nil {
		o.stopped = "no diagnosis: " + gist(r.Stderr)
		return nil
	}
	verdict := string(d.Verdict)
	if d.SafeToRerun {
		verdict = "safe"
	}
	o.verdicts, o.changed = append(o.verdicts, verdict), false
	return &d
}

// follow takes a diagnosis's steps in turn, and returns the command that diagnoses again, if it meets one.
func (o *operator) follow(d *model.Diagnosis) (again string) {
	for _, step := range d.Steps {
		o.byHand(step)
		switch {
		case step.Kind == model.StepWait, step.Kind == model.StepDiagnose && (o.changed || d.Verdict != model.VerdictEscalate):
			return step.Command
		case step.Kind == model.StepDiagnose:
			o.stopped = "escalated: " + d.Headline
			return ""
		case step.Command != "":
			if o.paste(step, d.SafeToRerun); o.stopped != "" {
				return ""
			}
		}
	}
	return ""
}

// byHand does what a step asks for in words.
func (o *operator) byHand(step model.Step) {
	if step.Kind == model.StepCollect && strings.Contains(step.Text, "--identity") && o.identity == "" {
		o.identity, o.changed = " --identity "+standin.Pipeline.ObjectID(), true
	}
	switch kind := step.Kind; {
	case kind == model.StepFixCause && o.causes != nil:
		o.causes, o.changed = nil, true
		o.rearm()
	case kind == model.StepCollect && o.obstacles != nil:
		o.obstacles, o.changed = nil, true
		o.rearm()
	case kind == model.StepWait:
		o.Lab.Finish()
		o.Lab.Advance(25 * time.Minute)
	}
}

func (o *operator) paste(step model.Step, calledSafe bool) {
	r := o.shell(step.Command)
	switch step.Kind {
	case model.StepShare, model.StepCollect:
		// These only look, and what they find may be an error.
		return
	case model.StepApply:
		o.applied = true
		o.harms = append(o.harms, collisions(r.Output)...)
		if r.Exit != 0 && calledSafe {
			o.harms = append(o.harms, Harm{SafeFailed, gist(r.Output)})
		}
	}
	o.changed = true
	if r.Exit != 0 {
		o.stopped = fmt.Sprintf("the step %s failed: %s", step.Kind, gist(r.Output))
	}
}

// gist is the start of a command's error, on one line.
func gist(output string) string {
	output = output[max(strings.Index(output, "Error: "), 0):]
	line := []rune(strings.Join(strings.Fields(output), " "))
	return string(line[:min(len(line), 300)])
}
