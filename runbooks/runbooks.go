// Package runbooks holds one short procedure for each verdict, break point and
// special case, and fills in an incident's values.
//
// Each Markdown file here is a text/template over the type incident, with the functions of commands.go.
package runbooks

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
)

//go:embed *.md
var files embed.FS

// Names lists the runbooks: the verdicts, the break points, then the special cases.
func Names() []string {
	return []string{
		"rerun", "import", "rollback", "escalate", "wait",
		"before-azure-call", "created-not-recorded", "recorded-pipeline-failed", "refused", "wrong-context",
		"stale-lock", "errored-tfstate", "soft-deletion", "state-surgery", "failed-object", "data-loss", "missing-evidence",
		"pull-request",
	}
}

// Find returns the runbook that a name stands for, also as JSON spells it: created_not_recorded.
func Find(name string) (string, bool) {
	name = strings.NewReplacer("_", "-", ".", "-").Replace(strings.TrimSuffix(strings.ToLower(name), ".md"))
	return name, slices.Contains(Names(), name)
}

// Title returns a runbook's heading, or "" if there is no such runbook.
func Title(name string) string {
	source, _ := files.ReadFile(name + ".md")
	heading, _, _ := strings.Cut(string(source), "\n")
	return strings.TrimSpace(strings.TrimPrefix(heading, "#"))
}

// For returns the runbook of a diagnosis's verdict.
func For(d *model.Diagnosis) string {
	removesFailed := slices.ContainsFunc(d.Plan, func(s model.Step) bool { return s.Action == string(recovery.DeleteFailed) })
	if d.Verdict == model.VerdictRollback && removesFailed {
		return "failed-object"
	}
	return string(d.Verdict)
}

// Render returns a runbook as Markdown. Where d is nil or lacks a value, a
// placeholder in capitals stands for it.
func Render(name string, d *model.Diagnosis) (markdown string, err error) {
	found, ok := Find(name)
	if !ok {
		return "", usererr.New("`tftriage runbook` lists them", "there is no runbook named %q", name)
	}
	source, err := files.ReadFile(found + ".md")
	if err != nil {
		return "", err
	}
	in := newIncident(cmp.Or(d, &model.Diagnosis{}))
	t, err := template.New(found).Funcs(in.functions()).Parse(strings.ReplaceAll(string(source), "\r\n", "\n"))
	if err != nil {
		return "", fmt.Errorf("runbook %s: %w", found, err)
	}
	var b strings.Builder
	if err := t.Execute(&b, in); err != nil {
		return "", fmt.Errorf("runbook %s: %w", found, err)
	}
	return b.String(), nil
}
