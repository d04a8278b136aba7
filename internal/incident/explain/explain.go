// Package explain says what an apply log alone shows. It never says that a rerun is safe.
package explain

import (
	"path"
	"slices"
	"strings"

	"tftriage/internal/base/shell"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// Options says how to word an explanation.
type Options struct {
	// Path or URL is how the printed commands refer to the log. Standard input has neither.
	Path, URL string
	Shell     shell.Kind
	// Mask removes secrets from text that came from the log.
	Mask func(string) string
}

// history is all that a log shows of one address in one unit.
type history struct {
	ops      []*model.Operation
	failures []*model.Failure
	// last is the last attempt that touched it.
	last int
	// imported is true if a later import settled all of this.
	imported bool
}

type place struct {
	unit    string
	address model.Address
}

type builder struct {
	*model.Explanation
	log     *model.ApplyLog
	opts    Options
	order   []place
	history map[place]*history
}

// Log explains a log.
func Log(log *model.ApplyLog, opts Options) *model.Explanation {
	b := &builder{log: log, opts: opts, history: map[place]*history{}, Explanation: &model.Explanation{
		FormatVersion: model.FormatVersion,
		Completed:     []model.Address{}, InFlight: []model.Address{}, Destroyed: []model.Address{},
		Failed: []model.ExplainedFailure{}, Earlier: []model.ExplainedFailure{}, Doubts: []string{}, Deleted: map[model.Address]bool{},
		Tool: log.Tool, Attempts: log.Attempts, Ended: log.Ended, Start: log.Start, End: log.End, Omitted: log.Omitted,
	}}
	for i := range log.Operations {
		o := &log.Operations[i]
		h := b.at(o.Unit, o.Address, o.Attempt)
		h.ops = append(h.ops, o)
	}
	for i := range log.Failures {
		if f := &log.Failures[i]; f.Address != "" {
			h := b.at(f.Unit, f.Address, f.Attempt)
			h.failures = append(h.failures, f)
		}
	}
	for _, address := range log.Imported {
		// With several units, the log does not say whose import it was.
		if h := b.history[place{address: address}]; h != nil {
			h.imported = true
		}
	}
	b.Applies = len(log.Applies)
	b.listFailures()
	b.listTheRest()
	b.listDoubts()
	b.MayHaveWritten = len(b.Doubts) > 0
	b.Headline = b.headline()
	b.Next = b.steps()
	return b.Explanation
}

func (b *builder) at(unit string, address model.Address, attempt int) *history {
	p := place{unit, address}
	h := b.history[p]
	if h == nil {
		h = &history{}
		b.history[p] = h
		b.order = append(b.order, p)
	}
	h.last = max(h.last, attempt)
	return h
}

func (b *builder) listFailures() {
	type key struct {
		place
		model.Cause
		attempt int
	}
	listed := map[key]bool{}
	for i := range b.log.Failures {
		f := &b.log.Failures[i]
		k, h, list := key{Cause: f.Cause}, b.history[place{f.Unit, f.Address}], &b.Failed
		if h != nil {
			k.place, k.attempt = place{f.Unit, f.Address}, f.Attempt
			if f.Attempt < h.last || h.imported {
				list = &b.Earlier
			}
		}
		if !listed[k] && !h.explainsBetter(f) {
			listed[k] = true
			*list = append(*list, b.describe(f, h))
		}
	}
}

// explainsBetter reports whether an error of no known kind only follows from another at its address.
func (h *history) explainsBetter(f *model.Failure) bool {
	const mostCompared = 8
	return h != nil && f.Cause == model.CauseUnknown &&
		slices.ContainsFunc(h.failures[max(0, len(h.failures)-mostCompared):], func(other *model.Failure) bool {
			return other.Attempt == f.Attempt && other.Slot == f.Slot && other.Cause != model.CauseUnknown
		})
}

// listTheRest lists the addresses that did not fail. Where units share an address, the worst outcome stands.
func (b *builder) listTheRest() {
	listed := make(map[model.Address]bool, len(b.order))
	for _, f := range b.Failed {
		if f.Address != nil {
			listed[*f.Address] = true
		}
	}
	for _, p := range b.order {
		h := b.history[p]
		if !h.imported && h.lostItsObject() {
			b.Destroyed = append(b.Destroyed, p.address)
		}
		i := slices.IndexFunc(h.ops, func(o *model.Operation) bool { return o.Attempt == h.last && o.Outcome == model.InFlight })
		if i >= 0 && !h.imported && !listed[p.address] {
			listed[p.address] = true
			b.InFlight, b.Running = append(b.InFlight, p.address), append(b.Running, h.ops[i])
		}
	}
	complete := func(address model.Address) {
		if !listed[address] {
			listed[address] = true
			b.Completed = append(b.Completed, address)
		}
	}
	for _, p := range b.order {
		complete(p.address)
		if b.history[p].endsDeleted() {
			b.Deleted[p.address] = true
		}
	}
	for _, address := range b.log.Imported {
		complete(address)
	}
}

// endsDeleted reports whether the last attempt destroyed the object and made no other.
func (h *history) endsDeleted() bool {
	return !h.imported && len(h.ops) > 0 && !slices.ContainsFunc(h.ops, func(o *model.Operation) bool {
		return o.Attempt == h.last && (o.Action != model.Delete || o.Deposed != "")
	})
}

// lostItsObject reports whether a replacement's destroy completed and its create did not.
func (h *history) lostItsObject() bool {
	destroyed, lost := false, false
	for _, o := range h.ops {
		switch {
		case o.Action == model.Delete && o.Deposed == "":
			destroyed = o.Outcome == model.Completed
		case o.Action == model.Create:
			lost = destroyed && o.Outcome != model.Completed
			destroyed = lost
		}
	}
	return lost
}

func (b *builder) describe(f *model.Failure, h *history) model.ExplainedFailure {
	info := cause.Of(f.Cause)
	id := f.ID
	if id == "" && h != nil {
		id = h.earlierID(f)
	}
	// The advice quotes names from the message, so it is made from the masked one.
	masked := *f
	masked.Message, masked.Subject = b.opts.Mask(f.Message), b.opts.Mask(f.Subject)
	return model.ExplainedFailure{
		Address: orNil(f.Address), Cause: f.Cause, AzureCode: orNil(f.AzureCode), ID: orNil(b.opts.Mask(id)),
		Stage: f.Stage, Deposed: f.Deposed, Unit: f.Unit, Holder: b.masked(f.Holder), Attempt: f.Attempt, Line: f.Line,
		Title: info.Title, Message: masked.Message, AzureMessage: cause.Quote(masked.Message), Trap: cause.Trap(masked), Fix: cause.Fix(masked),
	}
}

// masked returns a lock without any secret in its path, which can be a URL.
func (b *builder) masked(l *model.Lock) *model.Lock {
	if l == nil {
		return nil
	}
	masked := *l
	masked.Path, masked.Who = b.opts.Mask(l.Path), b.opts.Mask(l.Who)
	return &masked
}

// earlierID returns the ID from the address's earlier lines, as from the destroy
// in a replacement, unless the error shows that the new object has another name.
func (h *history) earlierID(f *model.Failure) string {
	const lookBack = 8
	message := cause.Fold(f.Message)
	for _, o := range slices.Backward(h.ops[max(0, len(h.ops)-lookBack):]) {
		if o.ID == "" || o.Deposed != f.Deposed || o.Line > f.Line && o.Attempt >= f.Attempt {
			continue
		}
		name := cause.Fold(path.Base(strings.ReplaceAll(o.ID, "|", "/")))
		namesOne := strings.Contains(message, `name:"`) || strings.Contains(message, `name"`) || strings.Contains(message, `"(resourcegroup`)
		if !namesOne || strings.Contains(message, `"`+name+`"`) {
			return o.ID
		}
	}
	return ""
}

func orNil[T ~string](s T) *T {
	if s == "" {
		return nil
	}
	return &s
}

func (b *builder) headline() string {
	switch {
	case b.log.Attempts == 0:
		return "DO NOT RETRY YET. This log stops before any apply starts, so it cannot show what was written."
	case b.MayHaveWritten:
		return "DO NOT RETRY YET. Azure may hold a change that the state lacks."
	case len(b.Failed) == 0:
		return "The apply completed, and this log shows no failure. A log cannot show that the service works."
	}
	const noneLost = " The log shows no change in Azure that the state lacks."
	const check = " Run diagnose to confirm that before you rerun."
	switch {
	case b.log.Succeeded:
		return "The last attempt completed, after earlier errors." + noneLost
	case !slices.ContainsFunc(b.log.Failures, func(f model.Failure) bool { return !cause.Temporary(f) }):
		return "CHECK BEFORE YOU RETRY. The error is temporary." + noneLost + check
	case slices.ContainsFunc(b.log.Failures, func(f model.Failure) bool { return f.Stage != model.NotSent }):
		return "FIX THE CAUSE FIRST." + noneLost + check
	}
	return "FIX THE CAUSE FIRST. The step that failed sent nothing to Azure." + noneLost
}
