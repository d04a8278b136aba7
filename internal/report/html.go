package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// The most that the page shows of each list. These are higher than Markdown's, since a browser can show more than a ticket.
const (
	htmlRows        = 500
	htmlSpans       = 200
	htmlLines       = 30
	htmlObligations = 300
)

var (
	//go:embed html.tmpl
	htmlSource string
	//go:embed html.css
	htmlStyle string
)

var htmlTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"line":     func(v any) string { return text.Line(fmt.Sprint(v)) },
		"lines":    func(s string) string { return text.Lines(shortened(s, 1<<16)) },
		"words":    func(v any) string { return text.Line(text.Spaced(fmt.Sprint(v))) },
		"some":     func(lines []string) []string { return FirstLines(lines, htmlLines) },
		"time":     text.Instant,
		"value":    shownValue,
		"config":   ConfigCell,
		"state":    StateCell,
		"azure":    AzureCell,
		"mark":     Mark,
		"detailed": needsDetail,
		"actor":    spanActor,
		"outcome":  spanOutcome,
		"caller":   writeCaller,
		"pieces":   pieces,
		"dots":     splitAtDots,
		"ground":   Ground,
		"proven":   ProofStatus,
		"notShown": notShown,
	}).Parse(htmlSource))
})

type htmlPage struct {
	*Record
	Style                             template.CSS
	Retry, Blocks, AboutStatements    string
	Warnings, GapLines, StatementList []string
	MatrixLegend, DiffLegend          string
	About, ProofSummary               string
	NeedLines, Later, Used            []string
	Sender                            []Fact
	Route                             []Chore
	Obligations                       []model.Obligation
	OmittedObligations                int
	Asks                              []ask
	Facts                             []Fact
	Counts                            []classCount
	Shown                             []*model.Row
	OmittedRows                       int
	Chart                             htmlChart
	Checks                            []validationItem
}

// HTML writes the record as one page that needs no script, and requests nothing.
func (r *Record) HTML(w io.Writer) error {
	p := htmlPage{
		Record: r, Style: template.CSS(htmlStyle), Retry: r.retryAnswer(), AboutStatements: aboutStatements,
		Warnings: r.warnings(), GapLines: linesOf(OtherGaps(r.Diagnosis), r.gapLine), StatementList: linesOf(r.Statements, statementLine),
		MatrixLegend: matrixLegend, DiffLegend: diffLegend, Asks: r.asks(),
		Facts: r.facts(), Counts: r.classCounts(), Chart: r.chart(), Checks: r.validationItems(),
		About: About(r.Diagnosis, time.Time{}), NeedLines: linesOf(r.Needs, r.gapLine), Sender: r.handoverFacts(),
		Route: Route(r.Diagnosis), Later: LaterSteps(r.Diagnosis), Used: UsedFiles(r.Diagnosis), ProofSummary: ProofSummary(r.Proof),
	}
	obligations := Obligations(r.Proof)
	p.Obligations, p.OmittedObligations = obligations[:min(len(obligations), htmlObligations)], max(len(obligations)-htmlObligations, 0)
	p.Shown, p.OmittedRows = r.matrix(htmlRows)
	p.Blocks = strings.Join(r.ImportBlocks, "\n")
	return htmlTemplate().Execute(w, p)
}

// splitAtDots cuts an address after each dot outside its keys. A line may break only there.
func splitAtDots(address string) []string {
	var parts []string
	start, quoted := 0, false
	for i := 0; i < len(address); i++ {
		switch c := address[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == '.' && !quoted:
			parts, start = append(parts, address[start:i+1]), i+1
		}
	}
	return append(parts, address[start:])
}

// An htmlChart places the timeline on one axis, in percent of its width.
type htmlChart struct {
	Bars    []htmlBar
	Omitted int
	Day     string
	Ticks   []string
	// Failure is where the run failed, or -1.
	Failure   float64
	Estimated bool
}

type htmlBar struct {
	model.Span
	// Place is "on" the axis, "before" or "after" it, or "" for a span with no time.
	Place       string
	Left, Width float64
}

// farOff is how far from the run a write may be and still stretch the axis.
const farOff = 30 * time.Minute

func (r *Record) chart() htmlChart {
	spans, omitted := r.timeline(htmlSpans)
	chart := htmlChart{Omitted: omitted, Failure: -1}
	from, to := axisOf(spans, r.Context.FailedAt)
	at := func(t time.Time) float64 { return min(100, max(0, 100*float64(t.Sub(from))/float64(to.Sub(from)))) }
	for _, s := range spans {
		bar, end := htmlBar{Span: s}, s.End
		if end.IsZero() && s.Outcome == model.InFlight {
			end = to
		}
		switch {
		case s.Start.IsZero():
		case s.Start.After(to):
			bar.Place = "after"
		case s.Start.Before(from) && end.Before(from):
			bar.Place = "before"
		default:
			bar.Place, bar.Left, bar.Width = "on", at(s.Start), max(0, at(end)-at(s.Start))
		}
		chart.Bars, chart.Estimated = append(chart.Bars, bar), chart.Estimated || s.Estimated
	}
	if from.IsZero() {
		return chart
	}
	chart.Day = from.UTC().Format(time.DateOnly)
	for i := range time.Duration(5) {
		chart.Ticks = append(chart.Ticks, from.Add(to.Sub(from)*i/4).UTC().Format(time.TimeOnly))
	}
	if !r.Context.FailedAt.IsZero() {
		chart.Failure = at(r.Context.FailedAt)
	}
	return chart
}

// axisOf returns the stretch of time to draw: the run, and others' writes near it.
func axisOf(spans []model.Span, failedAt time.Time) (from, to time.Time) {
	include := func(times ...time.Time) {
		for _, t := range slices.DeleteFunc(times, time.Time.IsZero) {
			if from.IsZero() || t.Before(from) {
				from = t
			}
			if t.After(to) {
				to = t
			}
		}
	}
	include(failedAt)
	for _, s := range spans {
		if !s.Foreign {
			include(s.Start, s.End)
		}
	}
	earliest, latest := from.Add(-farOff), to.Add(farOff)
	for _, s := range spans {
		if s.Foreign && (from.IsZero() || s.Start.After(earliest) && s.Start.Before(latest)) {
			include(s.Start, s.End)
		}
	}
	return from, to.Add(max(to.Sub(from)/25, time.Second))
}
