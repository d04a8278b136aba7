// Package oncall is a scripted on-call engineer, who follows tftriage's printed steps and knows nothing else.
package oncall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/shell"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
)

// mostRounds is how often the engineer is willing to diagnose.
const mostRounds = 8

// addLifecycle matches the edit that a command may ask for in its output.
var addLifecycle = regexp.MustCompile(`Before you plan, add this to (\S+), .*: (lifecycle \{.*\})`)

// Engineer runs every printed command, waits when told to, and names the pipeline's identity and subscription when asked.
type Engineer struct {
	*rig.Stack
	// ByHand does what a step asks for in words, and reports whether that changed anything. It may be nil.
	ByHand func(model.Step) bool
	// Agrees reports whether the statement that a step offers is true. It may be nil.
	Agrees func(*model.Diagnosis, model.Step) bool
	// ChangesCode is true if ByHand may edit the configuration.
	ChangesCode bool
	// PlanFlag is the one that the run planned with, if any. The engineer adds it to a plan for approval that lacks it.
	PlanFlag string
	// Repeats is how often the engineer may still start again from the log of a failed apply that was not called safe.
	Repeats int
	// Subscription is the one that the run used, if that is not the stand-in's first.
	Subscription string

	Record
	// changed is true once something has been done that could alter the next diagnosis.
	changed bool
	// flags are added to every diagnosis.
	flags string
}

// Record is what happened while the steps were followed.
type Record struct {
	Diagnoses []*model.Diagnosis
	Applies   []Apply
	// Wrote lists the tftriage commands during which the stand-in saw a write.
	Wrote []string
	// Questions holds the action of each step that asked the engineer for a fact or a judgement.
	// Approvals counts the steps that asked to approve a plan. Stated holds the statements that followed either.
	Questions []string
	Approvals int
	Stated    []model.StatementKind
	// Stopped says why the steps did not reach a verify that passed.
	Stopped string
	// Transcript holds every command with its output.
	Transcript strings.Builder
}

// Apply is an apply that a step called for.
type Apply struct {
	rig.Result
	// CalledSafe is true if the diagnosis said that a rerun was safe.
	CalledSafe bool
}

// Verdicts lists the diagnoses' verdicts in order, with "safe" for a rerun that is safe now.
func (r *Record) Verdicts() (verdicts []string) {
	for _, d := range r.Diagnoses {
		if d.SafeToRerun {
			verdicts = append(verdicts, "safe")
		} else {
			verdicts = append(verdicts, string(d.Verdict))
		}
	}
	return verdicts
}

// Recover runs a diagnose command, and follows the steps to their end.
func (e *Engineer) Recover(diagnose string) {
	for e.Stopped = ""; diagnose != "" && e.Stopped == ""; {
		if len(e.Diagnoses) == mostRounds {
			e.Stopped = "the steps go round in circles"
		} else if d := e.diagnose(diagnose); d != nil {
			diagnose = e.follow(d)
		}
		if n := len(e.Applies); e.Repeats > 0 && n > 0 && e.Applies[n-1].Exit > 0 && !e.Applies[n-1].CalledSafe && e.Write(rig.LogFile, e.Applies[n-1].Output) == nil {
			e.Repeats, e.Stopped, diagnose = e.Repeats-1, "", "tftriage diagnose --log "+rig.LogFile+" --plan "+recovery.PlanFile
		}
	}
}

// run runs a line as typed. A prompt is answered with yes.
func (e *Engineer) run(line string) rig.Result {
	who := standin.Pipeline
	if strings.HasPrefix(line, "tftriage ") {
		who = standin.Responder
	}
	cmd := e.Command(who, "sh", "-c", line)
	cmd.Env, cmd.Stdin = append(cmd.Env, "TF_INPUT=1", "TF_CLI_ARGS_plan=-no-color", "TF_CLI_ARGS_apply=-no-color"), strings.NewReader("yes\n")
	writes := len(e.Lab.Writes())
	r := e.Launch(cmd).Wait()
	if who == standin.Responder && len(e.Lab.Writes()) > writes {
		e.Wrote = append(e.Wrote, line)
	}
	fmt.Fprintf(&e.Transcript, "$ %s\n%s[exit %d, %.2f s of processor time]\n\n", line, r.Output, r.Exit, r.CPU.Seconds())
	return r
}

func (e *Engineer) diagnose(line string) *model.Diagnosis {
	var d model.Diagnosis
	if r := e.run(line + e.flags + " --json"); json.Unmarshal([]byte(r.Stdout), &d) != nil {
		e.Stopped = "no diagnosis: " + Gist(r.Stderr)
		return nil
	}
	// The first repeat may follow a step that only got more evidence.
	n := len(e.Diagnoses)
	repeated := n > 1 && sameAnswer(e.Diagnoses[n-1], &d) && sameAnswer(e.Diagnoses[n-2], &d)
	if e.Diagnoses, e.changed = append(e.Diagnoses, &d), false; repeated && d.Verdict == model.VerdictEscalate {
		e.Stopped = "escalated: " + d.Headline
		return nil
	}
	return &d
}

func sameAnswer(a, b *model.Diagnosis) bool {
	return a.Headline == b.Headline && slices.EqualFunc(a.Steps, b.Steps, func(x, y model.Step) bool { return x.Action == y.Action })
}

// follow takes a diagnosis's steps in turn, and returns the command that diagnoses again, if it meets one.
func (e *Engineer) follow(d *model.Diagnosis) (again string) {
	settled := false
	for i, step := range d.Steps {
		settled = e.byHand(step) || settled
		switch {
		case step.Done && step.Records != "" && step.Kind != model.StepPlan:
		case !strings.HasPrefix(step.Command, "tftriage diagnose "):
			e.paste(d, step)
			if !settled || step.Records != model.Waived {
				e.answer(d, step)
			}
		case !e.changed && (has(d.Steps[i+1:], model.StepApply) || has(d.Steps[i+1:], model.StepDiagnose)):
			// There is no new evidence, so the engineer goes on with the steps at hand.
		case e.changed || d.Verdict != model.VerdictEscalate:
			return step.Command
		default:
			e.Stopped = "escalated: " + d.Headline
		}
		if e.Stopped != "" {
			return ""
		}
	}
	if !has(d.Steps, model.StepVerify) {
		e.Stopped = "handed over to a person"
	}
	return ""
}

func has(steps []model.Step, kind model.StepKind) bool {
	return slices.ContainsFunc(steps, func(step model.Step) bool { return step.Kind == kind })
}

func (e *Engineer) byHand(step model.Step) (settled bool) {
	switch recovery.Action(step.Action) {
	case recovery.NameIdentity:
		e.name(step, " --identity "+standin.Pipeline.ObjectID())
	case recovery.NameSubscription:
		e.name(step, " --subscription "+cmp.Or(e.Subscription, standin.Subscription))
	case recovery.Wait:
		e.Lab.Finish()
		e.Lab.Advance(25 * time.Minute)
		e.changed = true
	}
	settled = e.ByHand != nil && e.ByHand(step)
	e.changed = e.changed || settled
	return settled
}

func (e *Engineer) name(step model.Step, flag string) {
	if !strings.Contains(e.flags, flag) {
		e.flags, e.changed, e.Questions = e.flags+flag, true, append(e.Questions, step.Action)
	}
}

func (e *Engineer) paste(d *model.Diagnosis, step model.Step) {
	if step.Command != "" {
		r := e.run(step.Command + e.missingFlag(d, step))
		if step.Kind == model.StepApply {
			e.Applies = append(e.Applies, Apply{r, d.SafeToRerun})
		}
		for _, m := range addLifecycle.FindAllStringSubmatch(r.Output, -1) {
			e.byHand(model.Step{Action: string(recovery.IgnoreChanges), Address: model.Address(m[1]), Message: m[2]})
		}
		// These steps only look, and what they find may be an error.
		looks := []model.StepKind{model.StepShare, model.StepCollect, model.StepAsk}
		if !slices.Contains(looks, step.Kind) && (step.Kind != model.StepPlan || d.Verdict != model.VerdictEscalate) {
			e.did(step, r)
		}
	}
}

// missingFlag returns the run's flag, with a space before it, if a plan for approval lacks it.
// A -replace is added only while the diagnosis says that the run's work is unfinished.
func (e *Engineer) missingFlag(d *model.Diagnosis, step model.Step) string {
	name, _, _ := strings.Cut(e.PlanFlag, "=")
	unfinished := slices.ContainsFunc(d.Findings, func(f model.Finding) bool { return f.Rule == "approved_work_is_done" })
	if step.Records != model.Approved || len(step.Because) == 0 || strings.Contains(step.Command, name) || name == "-replace" && !unfinished {
		return ""
	}
	return " " + shell.POSIX.Command(e.PlanFlag)
}

// answer makes the statement that a step offers, if the recovery needs it and it is true.
func (e *Engineer) answer(d *model.Diagnosis, step model.Step) {
	switch {
	case step.Records == "" || e.Stopped != "" || strings.HasPrefix(step.Command, "tftriage attest "):
		return
	case step.Kind == model.StepPlan && !e.ChangesCode && d.Usage.Ahead == 0 && (len(step.Because) == 0 || slices.Equal(step.Because, []string{"owner_not_shown"})):
		return // it is offered in case a fix changed the code
	case step.Records == model.Waived && step.Subject == string(model.SourceLog) && len(d.Steps) > 2:
		return // the other steps go on without the log
	case step.Records == model.Approved:
		e.Approvals++
	case step.Records != model.JobDead || d.Verdict == model.VerdictEscalate:
		e.Questions = append(e.Questions, step.Action)
	}
	if e.Agrees != nil && e.Agrees(d, step) {
		e.Stated = append(e.Stated, step.Records)
		e.did(step, e.run(statement(d, step)))
	}
}

// AtDeadEnd reports whether the recovery stopped at an answer with no question, and no command but to share it or to ask again.
func (r *Record) AtDeadEnd() bool {
	if r.Stopped == "" || len(r.Diagnoses) == 0 {
		return r.Stopped != ""
	}
	return !slices.ContainsFunc(r.Diagnoses[len(r.Diagnoses)-1].Steps, func(step model.Step) bool {
		acts := step.Command != "" && step.Kind != model.StepShare && step.Kind != model.StepDiagnose
		return acts || step.Question != "" || step.Records != ""
	})
}

func (e *Engineer) did(step model.Step, r rig.Result) {
	if e.changed = true; r.Exit != 0 {
		e.Stopped = fmt.Sprintf("the step %s failed: %s", step.Action, Gist(r.Output[max(strings.Index(r.Output, "✗"), 0):]))
	}
}

// statement returns the command that records what a step offers.
func statement(d *model.Diagnosis, step model.Step) string {
	words := []string{"tftriage", "attest", d.Case, string(step.Records)}
	if step.Subject != "" {
		words = append(words, step.Subject)
	}
	if step.Kind == model.StepPlan {
		words = append(words, "--plan", step.File)
	}
	return shell.POSIX.Command(append(words, "--reason", "it is so")...)
}

// Gist returns the start of a command's error, on one line.
func Gist(output string) string {
	output = output[max(strings.Index(output, "Error: "), 0):]
	line := []rune(strings.Join(strings.Fields(output), " "))
	return string(line[:min(len(line), 300)])
}
