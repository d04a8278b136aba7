package incident

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/triage"
	"tftriage/internal/triage/plancheck"
)

// Verify reads the stack as it is now, and judges whether the recovery is
// complete. The masked result joins the case, under the name by.
func (in *Incident) Verify(ctx context.Context, live Live, by string, now time.Time) (*model.Verification, error) {
	if err := in.NeedRaw("verify"); err != nil {
		return nil, err
	}
	live, err := in.aim(ctx, live)
	if err != nil {
		return nil, err
	}
	after, err := live.collect(ctx, nil)
	if err != nil {
		return nil, err
	}
	result := triage.Verify(in.evidence, after)
	result.At, result.By, result.Writes = now.UTC().Truncate(time.Second), by, writesSince(in.analysis(), after)
	result = maskedFor(result, live.Options.Env, in.evidence, after)
	return result, in.record(func(store *casefile.Store) error { return store.AddVerification(*result) })
}

// maskedFor hides the secrets of each case, and of the environment, in a result. A case may be nil.
func maskedFor[T any](result T, env []string, cases ...*model.Case) T {
	for _, c := range cases {
		result = redact.Result(redact.For(c).WithEnv(env), result)
	}
	return result
}

// writesSince returns what Azure has logged on the incident's objects since the failure, other than the failed run's own writes.
func writesSince(d *model.Diagnosis, after *model.Case) []model.Span {
	if after.Activity == nil {
		return nil
	}
	labels, ofRun := map[string]string{}, map[string]bool{}
	for i := range d.Rows {
		row := &d.Rows[i]
		labels[resid.Key(row.AzureID)] = row.Label()
		for _, w := range row.Writes {
			ofRun[w.CorrelationID] = ofRun[w.CorrelationID] || w.ByRun
		}
	}
	var spans []model.Span
	for _, e := range after.Activity.Events {
		label := labels[resid.Key(e.ResourceID)]
		outcome := map[model.EventStatus]model.Outcome{model.EventSucceeded: model.Completed, model.EventFailed: model.Failed}[e.Status]
		if label == "" || outcome == "" || e.Verb != model.VerbWrite && e.Verb != model.VerbDelete || ofRun[e.CorrelationID] || e.At.Before(d.Context.FailedAt) {
			continue
		}
		spans = append(spans, model.Span{
			Azure: true, Foreign: true, Label: label, Action: string(e.Verb), Outcome: outcome, Start: e.At, End: e.At,
			Caller: cmp.Or(after.Reality.CallerName(e.ObjectID), e.Caller),
		})
	}
	return spans
}

// recoveryVariables returns the values that the recovery was planned with, as
// far as they are known. Only a plan holds those that came from -var.
func (in *Incident) recoveryVariables() model.Value {
	c := in.evidence
	for _, check := range slices.Backward(c.Checks) {
		if !check.Passed {
			continue
		}
		file := in.inStack(filepath.FromSlash(check.Plan))
		// A file that was written after its check is another plan.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.ModTime().Before(check.At.Add(time.Second)) {
			if p, err := casefile.ReadPlan(file); err == nil {
				return p.Variables
			}
		}
		break
	}
	p := c.Plan
	if plancheck.Undoing(in.analysis()) {
		p = c.Reverse
	}
	return cmp.Or(c.Amended, p, &model.Plan{}).Variables
}
