// Package drift says what changed in a stack outside Terraform, who changed it,
// and what to do about it. Like the triage that it builds on, it does no I/O.
package drift

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Status is the outcome for a stack, or for all of them.
type Status string

// The outcomes. A commit that is merged and not yet applied leaves a stack clean.
const (
	Clean   Status = "clean"
	Drifted Status = "drift"
	Failed  Status = "error"
)

// Report is the result for every stack and workspace that was asked about.
type Report struct {
	FormatVersion int     `json:"format_version"`
	Status        Status  `json:"status" redact:"constant"`
	Summary       string  `json:"summary"`
	Stacks        []Stack `json:"stacks"`
}

// Stack is the result for one stack in one workspace.
type Stack struct {
	Dir       string `json:"dir" redact:"id"`
	Workspace string `json:"workspace" redact:"id"`
	Status    Status `json:"status" redact:"constant"`
	// Empty is true where the state records nothing.
	Empty bool `json:"-"`
	// Error says why the stack could not be examined, and Next what to do about that.
	Error string `json:"error,omitempty" redact:"prose"`
	Next  string `json:"next,omitempty" redact:"prose"`
	// Notes says what weakens the result, such as an Activity Log that could not be read.
	Notes    []string  `json:"notes" redact:"prose"`
	Findings []Finding `json:"findings"`
	// Pending holds what is merged and not yet applied, which is no drift.
	Pending []Pending `json:"pending"`
}

// Pending is a change that the configuration has and Azure does not, yet.
type Pending struct {
	model.Slot
	Action model.Action `json:"action"`
}

// Finding is one change that was made outside Terraform.
type Finding struct {
	model.Slot
	Class   model.Class     `json:"class"`
	Reality model.Condition `json:"reality"`
	AzureID string          `json:"azure_id" redact:"id"`
	// Change says what happened, in a few words.
	Change string               `json:"change" redact:"prose"`
	Diffs  []model.PropertyDiff `json:"diffs,omitempty"`

	// By is "" where no logged write explains the change.
	By            string    `json:"by" redact:"id"`
	At            time.Time `json:"at,omitzero"`
	CorrelationID string    `json:"correlation_id,omitempty" redact:"id"`
	ByPipeline    bool      `json:"by_pipeline"`
	// InDeployWindow is nil where no window was given, or the time is not known.
	InDeployWindow *bool `json:"in_deploy_window,omitempty"`

	Recommendation Recommendation `json:"recommendation" redact:"constant"`
	Why            string         `json:"why" redact:"prose"`
	Command        string         `json:"command,omitempty" redact:"command"`
}

// Policy is what the user knows of the estate.
type Policy struct {
	// PipelineIdentities holds object IDs, client IDs or names.
	PipelineIdentities []string
	// InDeployWindow is nil where there is no window.
	InDeployWindow func(time.Time) bool
	// Critical holds patterns of addresses or types, in which * matches anything.
	Critical []string
}

// Unchecked is the result for a stack that could not be examined.
func Unchecked(dir, workspace, why, next string) Stack {
	return Stack{Dir: dir, Workspace: workspace, Status: Failed, Error: why, Next: next, Notes: []string{}, Findings: []Finding{}, Pending: []Pending{}}
}

// Examine judges one stack from a case that was collected with no run.
func Examine(c *model.Case, dir string, p Policy) Stack {
	why, next := unusable(c)
	s := Unchecked(dir, cmp.Or(c.Collection, &model.Collection{}).Checkout.Workspace, why, next)
	if s.Empty = c.State != nil && !c.State.Encrypted && len(c.State.Objects) == 0; why != "" {
		return s
	}
	s.Status = Clean
	differences := survey(c)
	judge := newJudge(c, p)
	for _, d := range differences {
		if d.Merged {
			s.Pending = append(s.Pending, Pending{d.Slot, d.Action})
		}
		if d.Outside() {
			s.Status, s.Findings = Drifted, append(s.Findings, judge.finding(d))
		}
	}
	s.addCommands(c)
	s.addNotes(c)
	return s
}

// unusable says why a case cannot show that a stack is clean.
func unusable(c *model.Case) (why, next string) {
	missing := model.SourceReplan
	switch {
	case c.State == nil || c.State.Encrypted:
		missing = model.SourceState
	case c.State.Missing:
		return "the backend holds no state for this workspace", "check the backend's key and the workspace"
	case c.Replan != nil && !c.Replan.Errored:
		return "", ""
	}
	if i := slices.IndexFunc(c.Gaps, func(g model.Gap) bool { return g.Source == missing }); i >= 0 {
		return c.Gaps[i].Cause, c.Gaps[i].Next
	}
	return "the state could not be planned", "run `tftriage doctor` in the stack's folder"
}

// addCommands gives each finding the command that follows its advice. Both act
// on the whole stack, so they are given only where that harms no other finding.
func (s *Stack) addCommands(c *model.Case) {
	tool := cmp.Or(c.Context.Tool, "terraform")
	held := slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Recommendation == Review })
	for i := range s.Findings {
		switch f := &s.Findings[i]; {
		case f.Recommendation == Review:
		case held:
			f.Why += "; first decide on this stack's findings that need a review, since Terraform acts on the whole stack"
		case f.Recommendation == Accept:
			f.Command = text.Shell(tool, "apply", "-refresh-only")
		default:
			f.Command = text.Shell(tool, "plan", "-out=revert.tfplan") + " && tftriage check --plan revert.tfplan"
			if len(s.Pending) > 0 {
				f.Why += "; that plan holds the pending changes too"
			}
		}
	}
}

func (s *Stack) addNotes(c *model.Case) {
	if c.Lock != nil && c.Lock.Held {
		s.Notes = append(s.Notes, "the state is locked by "+cmp.Or(c.Lock.Who, "a run")+", so a finding may be an apply that is under way")
	}
	for _, gap := range c.Gaps {
		if gap.Source == model.SourceActivity || gap.Source == model.SourceReality {
			s.Notes = append(s.Notes, gap.Words())
		}
	}
}
