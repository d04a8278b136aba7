package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

const identityLabel = "Identity"

// contextField is one line of the Setup screen.
type contextField struct {
	label, value, origin string
	// note says what the value is for.
	note string
	// set is nil for a value that cannot be corrected. Empty text removes the correction.
	set  func(c *incident.Corrections, text string) error
	file *incident.FileChoice
	// open is set for a value that has a form of its own.
	open func() tea.Cmd
}

// fields lists the context: as detected, or as the case has it.
func (p *setupPane) fields() []contextField {
	url := contextField{
		label: "Run URL", value: p.corrections.RunURL, set: setString(func(c *incident.Corrections) *string { return &c.RunURL }),
		note: "The failed run's page in GitHub Actions, Azure Pipelines, GitLab or HCP Terraform. Its logs and artifacts are downloaded.",
	}
	if p.found == nil {
		if d := p.s.data.Diagnosis; d != nil {
			return contextFields(d.Context)
		}
		// At a repository's root there is no stack, until a run's log names one.
		return pick(p.problem != "", []contextField{url}, nil)
	}
	url.value = cmp.Or(url.value, p.found.Context.RunURL)
	file := func(label, note string, choice *incident.FileChoice, place func(*incident.Corrections) *string) contextField {
		var names []string
		for _, path := range choice.Paths {
			names = append(names, pick(choice.Stored, filepath.Base(path), p.short(path)))
		}
		origin := pick(choice.Stored, "the case", pick(choice.Given, "given", "this folder"))
		return contextField{label, strings.Join(names, ", "), pick(len(names) > 0, origin, ""), note, setString(place), choice, nil}
	}
	return slices.Concat([]contextField{
		url,
		file("Apply log", "The failed job's output, downloaded or pasted into a file.",
			&p.found.Log, func(c *incident.Corrections) *string { return &c.Log }),
		file("Approved plan", "The saved plan that the job applied, if you have it. Otherwise the plan that the log prints is used.",
			&p.found.Plan, func(c *incident.Corrections) *string { return &c.Plan }),
	}, contextFields(p.found.Context), []contextField{
		{label: "Variables", value: p.variableNames(), open: p.s.askVariables, note: "Values that the plans need and this machine lacks. They are hidden as you type."},
		{label: "Read backend", value: p.found.Backend, origin: "this folder", note: "Where the state is read from; --backend-config changes it."},
		{
			label: "Read workspace", value: p.found.Workspace, origin: pick(p.corrections.Workspace == "", "this folder", "given"),
			note: "The workspace whose state is read. It should be the run's.", set: setString(func(c *incident.Corrections) *string { return &c.Workspace }),
		},
		{label: "Folder", value: p.found.Dir, note: "The stack's folder."},
	})
}

func (p *setupPane) variableNames() string {
	var names []string
	for _, variable := range p.corrections.Variables {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	return joined("; missing: ", strings.Join(names, ", "), strings.Join(p.s.missingVariables(), ", "))
}

func contextFields(run model.Context) []contextField {
	content := func(label, key, note string, place func(*model.Context) *string) contextField {
		return contextField{label: label, value: *place(&run), origin: run.Origins[key], note: note,
			set: setString(func(c *incident.Corrections) *string { return place(&c.Context) })}
	}
	when := func(label, key, note string, place func(*model.Context) *time.Time) contextField {
		return contextField{label: label, value: text.Instant(*place(&run)), origin: run.Origins[key], note: note + " Write it as 2026-04-12 14:02:11Z.",
			set: func(c *incident.Corrections, content string) error { return setTime(place(&c.Context), content) }}
	}
	fields := []contextField{
		content("Workspace", "workspace", "The workspace that the run used.", func(c *model.Context) *string { return &c.Workspace }),
		content("State key", "backend_key", "The key of the state that the run used.", func(c *model.Context) *string { return &c.BackendKey }),
		content("Commit", "commit", "The commit that ran. The fresh plan is made from it.", func(c *model.Context) *string { return &c.Commit }),
		when("Started", "started_at_utc", "When the apply began. Earlier writes in Azure are not the run's.", func(c *model.Context) *time.Time { return &c.StartedAt }),
		when("Failed", "failed_at_utc", "When the apply failed.", func(c *model.Context) *time.Time { return &c.FailedAt }),
		content(identityLabel, "execution_identity", "The object ID or client ID that the run signed in as. Without it, a write of the run can look like anyone's.", func(c *model.Context) *string { return &c.Identity }),
		content("Subscription", "subscription", "The subscription that the run deployed to.", func(c *model.Context) *string { return &c.Subscription }),
		content("Version", "terraform_version", "The version of Terraform or OpenTofu that ran.", func(c *model.Context) *string { return &c.TerraformVersion }),
		content("Correlation ID", "correlation_id", "The ID that `tftriage run` or `freeze` gave the apply. It shows exactly which writes in Azure are the run's.", func(c *model.Context) *string { return &c.CorrelationID }),
		content("Pipeline run", "pipeline_run", "The job that failed, for the change record.", func(c *model.Context) *string { return &c.PipelineRun }),
		content("Incident", "incident", "The ticket, for the change record.", func(c *model.Context) *string { return &c.Incident }),
	}
	for _, f := range []contextField{
		{label: "Failed address", value: string(run.FailedAddress), origin: run.Origins["failed_address"]},
		{label: "Command", value: run.Tool, origin: run.Origins["tool"]},
		{label: "State lineage", value: pick(run.Lineage != "", fmt.Sprintf("%s, serial %d", run.Lineage, run.Serial), ""), origin: run.Origins["lineage"]},
		{label: "Break-glass", value: run.BreakGlass, origin: run.Origins["break_glass"]},
	} {
		if f.value != "" {
			fields = append(fields, f)
		}
	}
	return fields
}

func setString(place func(*incident.Corrections) *string) func(*incident.Corrections, string) error {
	return func(c *incident.Corrections, text string) error {
		*place(c) = text
		return nil
	}
}

func setTime(place *time.Time, text string) error {
	if text == "" {
		*place = time.Time{}
		return nil
	}
	t, err := textio.Time(text, textio.UnknownOrder)
	if err != nil {
		return usererr.New("write it as 2026-04-12 14:02:11Z", "That is not a date and time")
	}
	*place = t
	return nil
}
