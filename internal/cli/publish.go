package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/ci"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// mostAnnotations is how many of one level GitHub shows for a step.
const mostAnnotations = 10

// publish puts a diagnosis on the page of the pipeline run that this process is part of.
// A page that cannot be written costs a warning, never the verdict.
func (a *App) publish(in *incident.Incident, d *model.Diagnosis) {
	job := ci.Detect(a.Env)
	if job.Kind != ci.GitHub && job.Kind != ci.Azure {
		return
	}
	for _, annotation := range a.annotations(in, d) {
		annotation.Text = text.Line(annotation.Text)
		job.Annotate(a.Err, annotation)
	}
	var summary strings.Builder
	err := errors.Join(
		in.Record().Markdown(&summary), job.Summary(a.Err, summary.String()),
		job.Output(a.Err, "verdict", string(d.Verdict)), job.Output(a.Err, "safe_to_rerun", strconv.FormatBool(d.SafeToRerun)),
	)
	if err != nil {
		a.notef("Warning: could not write the job's summary: %v", err)
	}
}

func (a *App) annotations(in *incident.Incident, d *model.Diagnosis) []ci.Annotation {
	level := ci.Error
	if d.SafeToRerun {
		level = ci.Notice
	}
	all := []ci.Annotation{{Level: level, Text: d.Headline}}
	for _, alert := range d.Alerts {
		all = append(all, ci.Annotation{Level: ci.Warning, Text: alert})
	}
	root := cmp.Or(a.getenv("GITHUB_WORKSPACE"), a.getenv("BUILD_SOURCESDIRECTORY"))
	for _, r := range d.Rows {
		if len(all) >= mostAnnotations || r.Failure == nil && (r.Class == model.ClassPending || r.Class == model.ClassConverged || report.Quiet(r)) {
			continue
		}
		annotation := ci.Annotation{Level: ci.Warning, Text: r.Label() + ": " + r.Finding}
		file, line := in.Declaration(r.Address)
		if rel, err := filepath.Rel(root, file); err == nil && file != "" && filepath.IsLocal(rel) {
			annotation.File, annotation.Line = filepath.ToSlash(rel), line
		}
		all = append(all, annotation)
	}
	return all
}
