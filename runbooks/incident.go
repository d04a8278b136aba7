package runbooks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// mostListed bounds a list of resources; the diagnosis has them all.
const mostListed = 10

// value is text from a case. A template prints it as one shell word, unless it asks for Code or Cell.
type value string

func (v value) String() string { return text.Shell(text.Line(string(v))) }

// Code returns the value for a sentence.
func (v value) Code() string { return text.Code(string(v)) }

// Cell returns the value for a table.
func (v value) Cell() string { return text.CellCode(string(v)) }

// resource is one address that a runbook concerns.
type resource struct {
	Address, ID, Name value
	// note is Markdown.
	note string
}

// incident is what a runbook can refer to.
type incident struct {
	// Tool runs plan, apply and state; Run runs the commands that Terragrunt has no shortcut for.
	Tool, Run                                string
	Case, Commit, Workspace, Key, Blob, Lock value
	// LookAgain and Gaps are Markdown.
	LookAgain string
	Gaps      []string

	Imports, Failed, Impacted, Unclear, Running, NotSent, Unrecorded, Recorded []resource
	Refused, Tainted, SoftDeleted, Vanished, Broken, Deletable, Lost           []resource
}

func newIncident(d *model.Diagnosis) *incident {
	if d == nil {
		d = &model.Diagnosis{}
	}
	c := d.Context
	in := &incident{
		Tool: "terraform", LookAgain: "20 minutes",
		Case: or(d.Case, "CASE"), Commit: or(c.Commit, "COMMIT"), Workspace: or(c.Workspace, "WORKSPACE"),
		Key: or(c.BackendKey, "KEY"), Blob: or(blobName(c), "BLOB"), Lock: or(lockID(d), "LOCK_ID"),
	}
	if c.Tool == "tofu" || c.Tool == "terragrunt" {
		in.Tool = c.Tool
	}
	if in.Run = in.Tool; in.Tool == "terragrunt" {
		in.Run += " run --"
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
		in.add(d, &d.Rows[i])
	}
	return in
}

// add puts a row in each list that it belongs to.
func (in *incident) add(d *model.Diagnosis, row *model.Row) {
	if row.Class == model.ClassConverged && row.BreakPoint == model.BreakNone && len(row.Impact) == 0 {
		return
	}
	r := resource{Address: value(row.Address), ID: or(row.AzureID, "AZURE_ID"), Name: "NAME", note: text.Markdown(row.Finding)}
	if strings.Contains(strings.ToLower(path.Dir(row.AzureID))+"/", "/microsoft.keyvault/vaults/") && row.Address.Type() == "azurerm_key_vault" {
		r.Name = value(path.Base(row.AzureID))
	}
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
	put(&in.Tainted, r, row.Tainted && row.Reality == model.RealityHealthy)
	// A delete is ready to paste only for an object that the diagnosis itself says to delete.
	put(&in.Deletable, r, row.Reality == model.RealityFailed && slices.ContainsFunc(d.Steps, func(s model.Step) bool {
		return s.Kind == model.StepDelete && (s.Address == row.Address || row.AzureID != "" && strings.Contains(s.Command, value(row.AzureID).String()))
	}))
}

func or(s, placeholder string) value { return value(cmp.Or(s, placeholder)) }

func blobName(c model.Context) string {
	switch {
	case c.BackendKey == "" || c.Workspace == "":
		return ""
	case c.Workspace == "default" || strings.HasSuffix(c.BackendKey, "env:"+c.Workspace):
		return c.BackendKey
	}
	return c.BackendKey + "env:" + c.Workspace
}

// lockID returns the ID of a lock that the diagnosis says to release. Anyone else's stays a placeholder.
func lockID(d *model.Diagnosis) string {
	for _, s := range d.Steps {
		if words := strings.Fields(s.Command); s.Kind == model.StepUnlock && slices.Contains(words, "force-unlock") {
			return strings.Trim(words[len(words)-1], "'")
		}
	}
	return ""
}

// some returns the resources, or one that is all placeholders.
func some(resources []resource) []resource {
	if len(resources) == 0 {
		return []resource{{Address: "ADDRESS", ID: "AZURE_ID", Name: "NAME"}}
	}
	return resources
}

func first(resources []resource) resource { return some(resources)[0] }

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
