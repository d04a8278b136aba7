package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// stepAction returns what the session can do for a step, as a description and a function. The function is nil for a step that
// writes, which only a person or a pipeline may do.
func (s *session) stepAction(step *model.Step) (does string, run func() tea.Cmd) {
	switch {
	case step.Kind == model.StepShare:
		return "write the bundle", func() tea.Cmd { return s.write(incident.ShareableBundle) }
	case s.data.ReadOnly != "":
		return "", nil
	case step.Records == model.Approved && step.Kind == model.StepPlan:
		return "plan your checkout in a scratch copy, and approve that plan", s.preview
	case step.Records != "":
		return "record the statement", func() tea.Cmd { return s.askStatement(step.Records, step.Subject, nil) }
	case step.Kind == model.StepImport && step.File != "":
		return "rehearse the imports and write their blocks", s.rehearse
	case step.Kind == model.StepPlan, step.Kind == model.StepCheck:
		return "check your saved plan or, until there is one, a plan made in a scratch copy", s.checkOrPreview
	case step.Kind == model.StepVerify:
		return "verify", s.verify
	case step.Kind == model.StepCollect && len(s.missingVariables()) > 0:
		return "enter the missing variables", s.askVariables
	case step.Kind == model.StepCollect, step.Kind == model.StepDiagnose, step.Kind == model.StepWait:
		return "collect again", func() tea.Cmd { return s.collect.start(nil) }
	}
	return "", nil
}

// doNext runs the first open step that only reads. A rehearsal or a check may run before the user's own steps are done. A
// verification or a new diagnosis may not, since it would only find those steps undone.
func (s *session) doNext() tea.Cmd {
	d := s.data.Diagnosis
	if d == nil {
		return s.collect.start(nil)
	}
	theirs := -1
	for i := range d.Steps {
		step := &d.Steps[i]
		_, run := s.stepAction(step)
		switch {
		case s.steps.done(i), step.Kind == model.StepSuspend:
		case run != nil && (theirs < 0 || step.Kind != model.StepVerify && step.Kind != model.StepDiagnose):
			return s.do(i)
		case run != nil:
			return s.do(theirs)
		case theirs < 0:
			theirs = i
		}
	}
	if theirs >= 0 {
		return s.do(theirs)
	}
	return s.say("No step is left that tftriage can do.")
}

func (s *session) do(i int) tea.Cmd {
	if s.collect.busy() {
		return s.refuse(stillCollecting)
	}
	if _, run := s.stepAction(&s.data.Diagnosis.Steps[i]); run != nil {
		return run()
	}
	if s.data.ReadOnly != "" {
		return s.refuse(s.data.ReadOnly)
	}
	return s.refuse(fmt.Sprintf("Step %d is yours to do, because tftriage only reads. If it is not ticked once you have done it, tick it with space.", i+1))
}

// stepFile returns the path of the file that the first step of a kind names, or "".
func (s *session) stepFile(kind model.StepKind) string {
	steps := s.data.Diagnosis.Steps
	i := slices.IndexFunc(steps, func(step model.Step) bool { return step.Kind == kind && step.File != "" })
	if i < 0 {
		return ""
	}
	return filepath.Join(s.data.StackDir, filepath.Base(steps[i].File))
}

// savedPlan returns the recovery plan that the steps ask for, once it exists.
func (s *session) savedPlan() string {
	file := s.stepFile(model.StepCheck)
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return file
}

func (s *session) checkOrPreview() tea.Cmd {
	if plan := s.savedPlan(); plan != "" {
		return s.check(plan)
	}
	return s.preview()
}
