package explain

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
	"tftriage/runbooks"
)

func (b *builder) steps() []model.NextStep {
	var steps []model.NextStep
	if slices.ContainsFunc(b.Failed, func(f model.ExplainedFailure) bool { return f.Cause == model.CauseStateNotSaved }) {
		steps = append(steps, model.NextStep{Text: "Copy errored.tfstate off the runner now, before another job deletes it."})
	}
	if b.MayHaveWritten {
		steps = append(steps, model.NextStep{Text: "Pause automatic retries, and any other pipeline that uses this state."})
	}
	diagnose := model.NextStep{
		Text:    "Run diagnose in the stack's folder. It compares the log with the state and Azure, and changes nothing:",
		Command: b.opts.Shell.Command("tftriage", "diagnose", "--log", cmp.Or(b.opts.Path, "apply.log")),
	}
	if b.opts.URL != "" {
		diagnose.Command = b.opts.Shell.Command("tftriage", "diagnose", b.opts.Mask(b.opts.URL))
	} else if b.opts.Path == "" {
		diagnose.Text = "Save the log as apply.log. " + diagnose.Text
	}
	steps = append(steps, diagnose)
	if id := b.doubtfulID(); id != "" {
		steps = append(steps, model.NextStep{Text: "If you have no checkout, look at the object in Azure:", Command: b.opts.Shell.Command("az", "resource", "show", "--ids", id)})
	}
	for _, name := range b.runbooks() {
		steps = append(steps, model.NextStep{Text: `Read "` + runbooks.Title(name) + `":`, Command: b.opts.Shell.Command("tftriage", "runbook", name)})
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
		case f.Stage == model.Accepted && (name == "refused" || name == "rerun" || name == "before-azure-call"):
			name = "created-not-recorded"
		case f.Stage == model.NotSent && (name == "created-not-recorded" || name == "missing-evidence"):
			name = "before-azure-call"
		case f.Stage == model.Refused && (name == "created-not-recorded" || name == "missing-evidence"):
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
