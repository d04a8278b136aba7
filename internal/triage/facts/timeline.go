package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// lookBack is how long before the run another caller's write still belongs on its timeline.
const lookBack = 30 * time.Minute

// Timeline lays Terraform's operations and Azure's writes on one axis.
func (r *Run) Timeline() []model.Span {
	spans := []model.Span{}
	shown := map[*Write]bool{}
	for _, o := range r.Objects {
		if !o.Started() && !o.Action.Writes() && len(o.Writes.value) == 0 {
			continue
		}
		writes := r.WritesWithOld(o)
		for _, op := range o.Attempts.value {
			spans = append(spans, r.spanOfOperation(o, op, writes))
		}
		if o.Target.Hosted && r.hasOwnRow(o.Target.AzureID) {
			continue
		}
		for _, w := range writes {
			if !shown[w] && r.belongsOnTimeline(o, w) {
				shown[w] = true
				spans = append(spans, spanOfWrite(o.Label(), w))
			}
		}
	}
	for _, w := range r.AllWrites() {
		if !shown[w] && r.Anchored(w) {
			spans = append(spans, spanOfWrite(w.ResourceID[strings.LastIndexByte(w.ResourceID, '/')+1:], w))
		}
	}
	slices.SortStableFunc(spans, func(x, y model.Span) int {
		return cmp.Or(x.Start.Compare(y.Start), cmp.Compare(x.Label, y.Label))
	})
	return spans
}

// hasOwnRow reports whether an association's host is in the matrix, where its writes are shown.
func (r *Run) hasOwnRow(hostID string) bool {
	return len(r.Managers(hostID)) > 0 || slices.ContainsFunc(r.Writers(hostID), func(o *Object) bool { return !o.Target.Hosted })
}

// belongsOnTimeline leaves out the history of earlier deployments.
func (r *Run) belongsOnTimeline(o *Object, w *Write) bool {
	if !r.Before(w.Start) || w.ByRun {
		return true
	}
	return w.Start.After(r.Start.Add(-lookBack)) && (o.Is(OwnerNotShown) || w.Author == OtherCaller && o.Action.Writes())
}

func spanOfWrite(label string, w *Write) model.Span {
	return model.Span{
		Azure: true, Label: label, Action: string(w.Verb), Outcome: w.Outcome, Start: w.Start, End: w.End,
		Caller: w.Caller, Foreign: !w.ByRun && w.Author != UnknownAuthor,
	}
}

// spanOfOperation times an operation from a log without timestamps by the write that it made.
func (r *Run) spanOfOperation(o *Object, op Attempt, writes []*Write) model.Span {
	span := model.Span{Label: o.Label(), Action: string(op.Action), Outcome: op.Outcome, Start: op.Start, End: op.End}
	if !op.Start.IsZero() {
		return span
	}
	span.Estimated = true
	verb := model.VerbWrite
	if op.Action == model.Delete && !o.Target.Hosted {
		verb = model.VerbDelete
	}
	w := lastByRun(writes, verb)
	if !o.Target.Hosted && op.Action == model.Create {
		w = cmp.Or(o.FirstWrite(), w)
	}
	switch {
	case w != nil && (w.ByRun || w.Author == UnknownAuthor) && !op.FoundExisting() && op.Stage() != model.NotSent:
		span.Start, span.End = w.Start, w.Start.Add(op.Elapsed)
		if w.End.After(span.End) {
			span.End = w.End
		}
	case op.Outcome == model.Failed && op.Attempt == r.Case.Log.Attempts && !r.End.IsZero():
		span.Start, span.End = r.End.Add(-op.Elapsed), r.End
	case !r.Start.IsZero():
		span.Start, span.End = r.Start, r.Start.Add(op.Elapsed)
	}
	if op.Outcome == model.InFlight {
		span.End = time.Time{}
	}
	return span
}
