package runbooks

import (
	"cmp"
	"fmt"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/commands"
	"tftriage/internal/model"
)

// mostListed bounds a list of resources; the diagnosis has them all.
const mostListed = 10

// value is text from a case. A template may pass it to a command, or print it with Code or Cell.
type value string

// Code returns the value for a sentence.
func (v value) Code() string { return text.Code(string(v)) }

// Cell returns the value for a table.
func (v value) Cell() string { return text.CellCode(string(v)) }

// resource is one address that a runbook concerns.
type resource struct {
	Address value
	// note is Markdown.
	note string
}

// incident is what a runbook can refer to.
type incident struct {
	Case, Commit, Workspace, Key value
	// LookAgain and Gaps are Markdown.
	LookAgain string
	Gaps      []string

	Imports, Failed, Impacted, Unclear, Running, NotSent, Unrecorded []resource
	Recorded, Refused, SoftDeleted, Vanished, Broken, Lost           []resource

	stack commands.Stack
	steps []model.Step
}

func newIncident(d *model.Diagnosis) *incident {
	c := d.Context
	in := &incident{
		Case: or(d.Case, "CASE"), Commit: or(c.Commit, "COMMIT"), Workspace: or(c.Workspace, "WORKSPACE"), Key: or(c.BackendKey, "KEY"),
		LookAgain: "20 minutes", steps: d.Steps, stack: commands.Stack{Shell: d.Shell, Checkout: model.Checkout{Usage: d.Usage}},
	}
	if c.Tool == "tofu" || c.Tool == "terragrunt" {
		in.stack.Tool = c.Tool
	}
	if !d.LookAgainAt.IsZero() {
		in.LookAgain = "until " + d.LookAgainAt.UTC().Format("15:04 UTC on 2 January")
	}
	for _, g := range d.Gaps[:min(len(d.Gaps), mostListed)] {
		in.Gaps = append(in.Gaps, text.Markdown(strings.TrimSpace(cmp.Or(g.File, string(g.Source), "evidence")+": "+g.Cause)))
	}
	for _, i := range d.Imports {
		in.Imports = append(in.Imports, resource{Address: value(i.To), note: text.Code(i.ID)})
	}
	for i := range d.Rows {
		in.add(&d.Rows[i])
	}
	return in
}

// add puts a row in each list that it belongs to.
func (in *incident) add(row *model.Row) {
	if row.Class == model.ClassConverged && row.BreakPoint == model.BreakNone && len(row.Impact) == 0 {
		return
	}
	r := resource{Address: value(row.Address), note: text.Markdown(row.Finding)}
	fix := r
	if row.Failure != nil {
		fix.note = text.Markdown(cause.Fix(*row.Failure))
	}
	put := func(list *[]resource, r resource, belongs bool) {
		if belongs {
			*list = append(*list, r)
		}
	}
	put(&in.Failed, fix, row.Failure != nil)
	put(&in.Refused, fix, row.BreakPoint == model.BreakRefused)
	put(&in.Impacted, r, len(row.Impact) > 0)
	put(&in.Unclear, r, row.Class == model.ClassAmbiguousOwner)
	put(&in.Running, r, row.Reality == model.RealityProvisioning)
	put(&in.NotSent, r, row.BreakPoint == model.BreakBeforeAzureCall)
	put(&in.Unrecorded, r, row.Class == model.ClassCreatedNotRecorded)
	put(&in.Recorded, r, row.BreakPoint == model.BreakRecordedFailed)
	put(&in.SoftDeleted, r, row.Reality == model.RealitySoftDeleted)
	put(&in.Vanished, r, row.Class == model.ClassRecordedNotPresent)
	put(&in.Broken, r, row.Reality == model.RealityFailed)
	put(&in.Lost, r, row.DataLost)
}

func or(s, placeholder string) value { return value(cmp.Or(s, placeholder)) }

// first returns the first resource's address, or a placeholder.
func first(resources []resource) value {
	if len(resources) == 0 {
		return "ADDRESS"
	}
	return resources[0].Address
}

// list returns the resources as a paragraph of its own, or nothing.
func list(title string, resources []resource) string {
	if len(resources) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s, in this incident:\n\n", title)
	for _, r := range resources[:min(len(resources), mostListed)] {
		b.WriteString(strings.TrimSuffix("- "+r.Address.Code()+": "+r.note, ": ") + "\n")
	}
	if more := len(resources) - mostListed; more > 0 {
		fmt.Fprintf(&b, "- and %d more\n", more)
	}
	return b.String()
}
