// Package report renders a diagnosis as text, Markdown and HTML. It decides nothing.
package report

import (
	"strconv"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// ConfigCell words the matrix's config column.
func ConfigCell(r model.Row) string {
	switch {
	case r.Action == model.NoOp && r.MovedFrom != "":
		return "move"
	case r.Action == model.NoOp:
		return "keep"
	case r.Action.Replaces():
		return "replace"
	case r.Action != "":
		return string(r.Action)
	case r.Declared == model.Present:
		return "declared"
	case r.Declared == model.Absent:
		return "–"
	}
	return "?"
}

// StateCell words the matrix's state column.
func StateCell(r model.Row) string {
	switch {
	case r.Tainted:
		return "tainted"
	case r.State == model.Present:
		return "✓"
	case r.State == model.Absent:
		return "–"
	}
	return "?"
}

// AzureCell words the matrix's Azure column.
func AzureCell(r model.Row) string { return strings.ReplaceAll(string(r.Reality), "_", "-") }

// Mark returns the sign of a status, so that it can be read without colour.
func Mark(s model.Status) string {
	switch s {
	case model.Pass:
		return "✓"
	case model.Fail:
		return "✗"
	default:
		return "?"
	}
}

// Quiet reports whether a row is outside the change, and nothing is wrong with it.
func Quiet(r model.Row) bool {
	return !r.Action.Writes() && r.Failure == nil && !r.Disputed && (r.Class == model.ClassConverged || r.Class == model.ClassUnknown && r.State == model.Present)
}

// Fact is one value of the run's context, with where it came from.
type Fact struct{ Name, Value, Origin string }

// Facts returns the values that the context has, in reading order.
func Facts(c model.Context) []Fact {
	serial := ""
	if c.Lineage != "" {
		serial = strconv.FormatInt(c.Serial, 10)
	}
	var facts []Fact
	for _, f := range [][3]string{
		{"incident", "Incident", c.Incident}, {"pipeline_run", "Pipeline run", c.PipelineRun}, {"commit", "Commit", c.Commit},
		{"tool", "Tool", c.Tool}, {"terraform_version", "Version", c.TerraformVersion}, {"workspace", "Workspace", c.Workspace},
		{"backend_key", "Backend key", c.BackendKey}, {"subscription", "Subscription", c.Subscription},
		{"execution_identity", "Identity", c.Identity}, {"correlation_id", "Correlation ID", c.CorrelationID},
		{"plan_artifact", "Plan", c.PlanArtifact}, {"lineage", "Lineage", c.Lineage}, {"serial", "Serial", serial},
		{"started_at_utc", "Started", text.Instant(c.StartedAt)}, {"failed_at_utc", "Failed", text.Instant(c.FailedAt)},
		{"failed_address", "Failed address", string(c.FailedAddress)},
	} {
		if f[2] != "" {
			facts = append(facts, Fact{Name: f[1], Value: f[2], Origin: c.Origins[f[0]]})
		}
	}
	return facts
}
