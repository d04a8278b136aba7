package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// period is a stretch of time. The zero period holds nothing.
type period struct{ from, to time.Time }

func (p *period) include(times ...time.Time) {
	for _, t := range times {
		if t.IsZero() {
			continue
		}
		// The ends are whole seconds, so that the axis's labels are exact.
		if p.from.IsZero() || t.Before(p.from) {
			p.from = t.Truncate(time.Second)
		}
		if t.After(p.to) {
			p.to = t.Add(time.Second - 1).Truncate(time.Second)
		}
	}
}

// column places a time on an axis. It is below 0 or past the end for one outside the period.
func (p period) column(t time.Time, width int) int {
	if t.Before(p.from) {
		return -1
	}
	if t.After(p.to) {
		return width
	}
	return int(float64(t.Sub(p.from)) / float64(max(p.to.Sub(p.from), time.Second)) * float64(width-1))
}

// chart is the timeline in the order that it is drawn: the run's operations,
// those on one address together, and then other callers' writes.
type chart struct {
	spans []*model.Span
	// own counts the spans that are the run's.
	own      int
	run, all period
	failedAt time.Time
	labels   int
	short    shortener
}

func newChart(d *model.Diagnosis) chart {
	c := chart{failedAt: d.Context.FailedAt, labels: 12}
	first := map[string]time.Time{}
	for i := range d.Timeline {
		span := &d.Timeline[i]
		c.spans, c.labels = append(c.spans, span), max(c.labels, len(span.Label))
		c.short.labels = append(c.short.labels, span.Label)
		c.all.include(span.Start, span.End)
		if span.Foreign {
			continue
		}
		c.own++
		c.run.include(span.Start, span.End)
		if t := first[span.Label]; !span.Start.IsZero() && (t.IsZero() || span.Start.Before(t)) {
			first[span.Label] = span.Start
		}
	}
	c.run.include(c.failedAt)
	c.all.include(c.run.from, c.run.to)
	if c.run.from.IsZero() {
		c.run = c.all
	}
	slices.SortStableFunc(c.spans, func(a, b *model.Span) int {
		switch {
		case a.Foreign != b.Foreign:
			return pick(a.Foreign, 1, -1)
		case a.Foreign:
			return a.Start.Compare(b.Start)
		case a.Label != b.Label:
			x, y := first[a.Label], first[b.Label]
			if x.IsZero() != y.IsZero() {
				return pick(x.IsZero(), 1, -1)
			}
			return cmp.Or(x.Compare(y), strings.Compare(a.Label, b.Label))
		case a.Azure != b.Azure:
			return pick(a.Azure, 1, -1)
		}
		return a.Start.Compare(b.Start)
	})
	return c
}
