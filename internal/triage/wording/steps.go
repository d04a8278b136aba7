package wording

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/commands"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// stepWords is how an action reads.
type stepWords struct {
	kind model.StepKind
	// text is a template, which the step's findings fill.
	text string
	// short names the step in a list of what the recovery script does.
	short string
	// ask is the question of a message to paste. The message begins with the step's findings.
	ask string
	// runbook replaces that of the step's first finding, or of the verdict.
	runbook string
	// more completes a step that has a command, or whose words depend on the case.
	more func(*draft)
}

// route is what all the steps of one recovery share.
type route struct {
	*safety.Decision
	steps []recovery.Step
	stack commands.Stack
}

// has reports whether the steps for now hold any of the actions.
func (r *route) has(actions ...recovery.Action) bool {
	return slices.ContainsFunc(r.steps, func(step recovery.Step) bool { return !step.Later && slices.Contains(actions, step.Do) })
}

// draft is a step that is being worded.
type draft struct {
	model.Step
	*route
	// usesTerraform is true once the command needs an initialised folder.
	usesTerraform bool
	because       rules.Findings
	// object is the first object that the step is about, or nil.
	object *facts.Object
}

func plan(d *safety.Decision, steps []recovery.Step) []model.Step {
	r := &route{Decision: d, steps: steps, stack: commands.Stack{Shell: d.Case.Shell, Tool: d.Tool(), Checkout: d.Checkout()}}
	worded := make([]model.Step, len(steps))
	prepare := r.stack.Prepare()
	for i, step := range steps {
		s := r.word(step)
		if s.Later || s.InScript {
			s.Command, s.Message = "", ""
		}
		if lead, ok := strings.CutSuffix(s.Text, ":"); ok && (s.Command == "" || s.Done) {
			s.Text = lead + "."
		}
		if s.usesTerraform && s.Command != "" && !s.Done {
			s.Command, prepare = s.stack.Shell.All(append(prepare, s.Command)...), nil
		}
		worded[i] = s.Step
	}
	return worded
}

func (r *route) word(step recovery.Step) *draft {
	words := actionWords[step.Do]
	s := &draft{route: r, because: step.Because, Step: model.Step{
		ID: step.ID, After: append([]int{}, step.After...), Action: string(step.Do), Later: step.Later, InScript: step.InScript, Done: step.Done,
		Kind: words.kind, Text: fill(words.text, step.Because...), Runbook: words.runbook,
	}}
	for _, f := range step.Because {
		if s.Runbook = cmp.Or(s.Runbook, f.Rule.Runbook); !slices.Contains(s.Because, string(f.Rule.ID)) {
			s.Because = append(s.Because, string(f.Rule.ID))
		}
	}
	s.Runbook = cmp.Or(s.Runbook, string(r.Verdict))
	for _, o := range step.Because.Objects() {
		s.object, s.Objects = cmp.Or(s.object, o), append(s.Objects, o.Address)
	}
	if len(s.Objects) == 1 {
		s.Address = s.object.Address
	}
	if words.ask != "" {
		s.ask(words.ask)
	}
	if words.more != nil {
		words.more(s)
	}
	return s
}

// ask gives the step a message to paste: which run this is, what was found, and a question.
func (s *draft) ask(question string) {
	c, opening := s.Case.Context, "A Terraform apply failed"
	var about []string
	for _, part := range [][2]string{{"incident", c.Incident}, {"run", c.PipelineRun}, {"state", c.BackendKey}, {"workspace", c.Workspace}} {
		if part[1] != "" {
			about = append(about, part[0]+" "+part[1])
		}
	}
	if !s.End.IsZero() {
		opening += " at " + text.Instant(s.End)
	}
	if len(about) > 0 {
		opening += " (" + strings.Join(about, ", ") + ")"
	}
	found := strings.Join(few(whys(s.because)), "; ")
	if len(s.Objects) == 1 {
		found = fill("{object} ({id}): ", s.because...) + why(s.because[0])
	}
	s.Question, s.Message = question, opening+", and its recovery is on hold. "+sentence(found)+" "+question
}

// records makes the step's command the one that stores a statement.
func (s *draft) records(kind model.StatementKind, subject, reason string) {
	s.Records, s.Subject, s.Command = kind, subject, s.attest(kind, subject, reason)
}

// mayRecord ends the step's text with a statement to store only if a condition holds. It is
// not the step's command, so that a script which runs every command cannot make the statement.
func (s *draft) mayRecord(condition string, kind model.StatementKind, subject, reason string) {
	s.Records, s.Subject = kind, subject
	s.offer(condition, s.attest(kind, subject, reason))
}

// offer ends the step's text with the command for a statement, and the condition for making it.
func (s *draft) offer(condition, command string) {
	s.add(condition + ", record that with `" + command + "`.")
}

func (s *draft) add(sentence string) { s.Text = strings.TrimSpace(s.Text + " " + sentence) }

// found returns the step's findings as one sentence.
func (s *draft) found() string {
	found := sentence(strings.Join(few(whys(s.because)), "; "))
	if s.object != nil {
		return found
	}
	return capital(found)
}

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + s[size:]
}
