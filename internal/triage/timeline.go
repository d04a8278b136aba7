package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// lookBack is how long before the run another caller's write still belongs on its timeline.
const lookBack = 30 * time.Minute

// timeline lays Terraform's operations and Azure's writes on one axis.
func (a *analysis) timeline() []model.Span {
	spans := []model.Span{}
	shown := map[*write]bool{}
	for _, s := range a.subjects {
		if len(s.ops) == 0 && !s.Action.Writes() && len(s.writes) == 0 {
			continue
		}
		writes := a.allWrites(s)
		for _, op := range s.ops {
			spans = append(spans, a.spanOfOperation(s, op, writes))
		}
		if s.target.Hosted && a.hasOwnRow(s.AzureID) {
			continue
		}
		for _, w := range writes {
			if !shown[w] && a.belongsOnTimeline(s, w) {
				shown[w] = true
				spans = append(spans, spanOfWrite(s.Label(), w))
			}
		}
	}
	for _, writes := range a.azure.writes {
		for _, w := range writes {
			if !shown[w] && (w.author == authorFrozen || w.ByRun && a.run.anchors[w.correlation()]) {
				spans = append(spans, spanOfWrite(w.ResourceID[strings.LastIndexByte(w.ResourceID, '/')+1:], w))
			}
		}
	}
	slices.SortStableFunc(spans, func(x, y model.Span) int {
		return cmp.Or(x.Start.Compare(y.Start), cmp.Compare(x.Label, y.Label))
	})
	return spans
}

// hasOwnRow reports whether an association's host is in the matrix, where its writes are shown.
func (a *analysis) hasOwnRow(hostID string) bool {
	return len(a.managers(hostID)) > 0 || slices.ContainsFunc(a.writersOf(hostID), func(s *subject) bool { return !s.target.Hosted })
}

// belongsOnTimeline leaves out the history of earlier deployments.
func (a *analysis) belongsOnTimeline(s *subject, w *write) bool {
	if !a.run.before(w.Start) || w.ByRun {
		return true
	}
	return w.Start.After(a.run.start.Add(-lookBack)) && (s.Class == model.ClassAmbiguousOwner || w.author == authorOther && s.Action.Writes())
}

func spanOfWrite(label string, w *write) model.Span {
	return model.Span{
		Azure: true, Label: label, Action: string(w.Verb), Outcome: w.Outcome, Start: w.Start, End: w.End,
		Caller: w.Caller, Foreign: !w.ByRun && w.author != authorUnknown,
	}
}

// spanOfOperation times an operation from a log without timestamps by the write that it made.
func (a *analysis) spanOfOperation(s *subject, op *model.Operation, writes []*write) model.Span {
	span := model.Span{Label: s.Label(), Action: string(op.Action), Outcome: op.Outcome, Start: op.Start, End: op.End}
	if !op.Start.IsZero() {
		return span
	}
	span.Estimated = true
	verb := model.VerbWrite
	if op.Action == model.Delete && !s.target.Hosted {
		verb = model.VerbDelete
	}
	w := lastByRun(writes, verb)
	if !s.target.Hosted && op.Action == model.Create {
		w = cmp.Or(firstLanded(writes), w)
	}
	switch {
	case w != nil && (w.ByRun || w.author == authorUnknown) && !s.foundExisting(op) && s.stageOf(op) != model.NotSent:
		span.Start, span.End = w.Start, w.Start.Add(op.Elapsed)
		if w.End.After(span.End) {
			span.End = w.End
		}
	case op.Outcome == model.Failed && op.Attempt == a.c.Log.Attempts && !a.run.end.IsZero():
		span.Start, span.End = a.run.end.Add(-op.Elapsed), a.run.end
	case !a.run.start.IsZero():
		span.Start, span.End = a.run.start, a.run.start.Add(op.Elapsed)
	}
	if op.Outcome == model.InFlight {
		span.End = time.Time{}
	}
	return span
}
