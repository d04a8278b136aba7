// Package triage turns a case into a diagnosis: the matrix, the gates, the
// verdict and its steps. It is a pure function, with no network, clock, disk or
// subprocess, so a live run, a replayed bundle and a test give the same answer.
package triage

import (
	"cmp"
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// analysis holds a case with what has been worked out about it so far.
type analysis struct {
	c     *model.Case
	ids   *resid.Resolver
	azure *azureView
	run   *run

	subjects []*subject
	bySlot   map[model.Slot]*subject
	// These indexes are built on first use.
	byID         map[string][]*subject
	byBlock      map[model.Address][]*subject
	byTarget     map[string][]*subject
	correlations map[string]bool
	children     map[string]bool
	doomed       map[string]bool
	dependencies map[model.Address]bool
	unmade       map[model.Address]bool
	runFailures  map[model.Cause]*model.Failure
	reverse      *plancheck.Reversal
	deviations   []model.Finding
	planDrift    map[model.Slot]model.Value

	// wrongContext says why the state is not the one that the run used.
	wrongContext []string
	// otherWriter says what shows that someone else holds or wrote the state.
	otherWriter []string
	lock        lockOwner
	// untied holds the signs of trouble that no completed change explains.
	untied []string
	// freshFlaw says why the fresh plan cannot be used, if it cannot.
	freshFlaw string
}

// newAnalysis finds, for every address, what each source says of it.
func newAnalysis(c *model.Case) *analysis {
	a := &analysis{c: c, ids: resid.NewResolver(c), azure: newAzureView(c), run: newRun(c)}
	a.freshFlaw = a.flawOfFreshPlan()
	a.gatherSubjects()
	a.wrongContext = a.findWrongContext()
	a.locate()
	a.supersedeWrites()
	a.recogniseWrites()
	a.observe()
	return a
}

// Analyse diagnoses a case. Its result is not masked.
func Analyse(c *model.Case) *model.Diagnosis {
	a := newAnalysis(c)
	for _, s := range a.subjects {
		a.classify(s)
	}
	a.noteImpact()
	a.lock = a.judgeLock()
	a.otherWriter = a.findOtherWriter()

	dec := a.decide()
	d := &model.Diagnosis{
		FormatVersion: model.FormatVersion,
		Verdict:       dec.verdict,
		Provisional:   a.provisional(),
		Reasons:       dec.reasons,
		Rejected:      a.rejections(dec),
		Gates:         dec.gates,
		Imports:       []model.Import{},
		Alerts:        a.alerts(),
		Case:          c.Name,
		Context:       c.Context,
		Timeline:      a.timeline(),
		Statements:    append([]model.Statement{}, c.Statements...),
		Gaps:          append([]model.Gap{}, c.Gaps...),
	}
	d.Context.Tool = a.tool()
	d.SafeToRerun = a.safe(dec)
	switch dec.verdict {
	case model.VerdictImport:
		d.Imports = a.imports()
	case model.VerdictWait:
		d.LookAgainAt = a.lookAgainAt()
	default:
	}
	d.Steps = a.steps(dec, d.SafeToRerun)
	d.Headline = a.headline(dec, d)
	d.Rows = a.rows()
	for _, f := range c.Files {
		if f.Role == "" {
			d.Unrecognised = append(d.Unrecognised, f.Path)
		}
	}
	return d
}

// provisional reports whether the plans are still to come, or were skipped on purpose.
func (a *analysis) provisional() bool {
	col := a.c.Collection
	return col != nil && (col.Quick || col.FinishedAt.IsZero())
}

// rows returns the matrix, worst first.
func (a *analysis) rows() []model.Row {
	sorted := slices.Clone(a.subjects)
	slices.SortFunc(sorted, func(x, y *subject) int {
		if by := cmp.Compare(x.rank, y.rank); by != 0 {
			return by
		}
		return cmp.Or(cmp.Compare(x.Address, y.Address), cmp.Compare(x.Deposed, y.Deposed))
	})
	rows := make([]model.Row, len(sorted))
	for i, s := range sorted {
		rows[i] = s.Row
	}
	return rows
}

func (a *analysis) imports() []model.Import {
	imports := []model.Import{}
	for _, s := range a.needing(needImport) {
		imports = append(imports, model.Import{To: s.Address, ID: s.ImportID, Evidence: s.why})
	}
	slices.SortFunc(imports, func(x, y model.Import) int { return cmp.Compare(x.To, y.To) })
	return imports
}

// statement returns the operator's standing statement of a kind about any of the subjects.
func (a *analysis) statement(kind model.StatementKind, subjects ...string) *model.Statement {
	return standingStatement(a.c.Statements, kind, subjects...)
}

func standingStatement(all []model.Statement, kind model.StatementKind, subjects ...string) *model.Statement {
	for _, subject := range subjects {
		var found *model.Statement
		for i, st := range all {
			if st.Kind == kind && st.Subject == subject {
				found = &all[i]
			}
		}
		if found != nil && !found.Withdraws {
			return found
		}
	}
	return nil
}
