package explain

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
	"tftriage/runbooks"
)

// Step is one thing to do next. None of the commands writes anything.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command"`
}

func (b *builder) steps() []Step {
	var steps []Step
	if slices.ContainsFunc(b.Failed, func(f Failure) bool { return f.Cause == model.CauseStateNotSaved }) {
		steps = append(steps, Step{Text: "Copy errored.tfstate off the runner now, before another job wipes it."})
	}
	if b.MayHaveWritten {
		steps = append(steps, Step{Text: "Suspend automatic retries and the other pipelines on this state."})
	}
	diagnose := Step{
		Text:    "Run diagnose in the stack's folder. It compares the log with the state and Azure, and changes nothing:",
		Command: text.Shell("tftriage", "diagnose", "--log", cmp.Or(b.opts.Path, "apply.log")),
	}
	if b.opts.Path == "" {
		diagnose.Text = "Save the log as apply.log. " + diagnose.Text
	}
	steps = append(steps, diagnose)
	if id := b.doubtfulID(); id != "" {
		steps = append(steps, Step{"Without the checkout, ask Azure for the object itself:", text.Shell("az", "resource", "show", "--ids", id)})
	}
	for _, name := range b.runbooks() {
		steps = append(steps, Step{`Read "` + runbooks.Title(name) + `":`, text.Shell("tftriage", "runbook", name)})
	}
	return steps
}

// doubtfulID returns the first plain Azure ID whose fate the log leaves open.
func (b *builder) doubtfulID() string {
	for _, f := range b.Failed {
		open := f.Cause == model.CauseAlreadyExists || f.Stage == "" || f.Stage == model.Accepted
		if open && f.ID != nil && strings.Contains(*f.ID, "/providers/") && !strings.Contains(*f.ID, "|") {
			return *f.ID
		}
	}
	return ""
}

func (b *builder) runbooks() []string {
	var names []string
	if len(b.Destroyed) > 0 {
		names = append(names, "data-loss")
	}
	for _, f := range b.Failed {
		name := cause.Of(f.Cause).Runbook
		switch {
		case f.Stage == model.Accepted && (name == "refused" || name == "rerun"):
			name = "created-not-recorded"
		case f.Stage == model.NotSent && name == "created-not-recorded":
			name = "before-azure-call"
		case f.Stage == model.Refused && name == "created-not-recorded":
			name = "refused"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && len(b.InFlight) > 0 {
		return []string{"wait"}
	}
	return names[:min(len(names), 2)]
}
