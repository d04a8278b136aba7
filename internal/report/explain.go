package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// An explanation stays about a screen long. The JSON has everything.
const (
	explainedFailures  = 10
	explainedAddresses = 15
	explainedMessage   = 700
)

type explanationPage struct {
	*page
	// told holds the advice that is on the page already.
	told map[string]bool
}

// Explanation writes what a log alone shows.
func Explanation(w io.Writer, e *model.Explanation, style Style) error {
	p := explanationPage{newPage(w, style), map[string]bool{}}
	p.para("", bold, e.Headline)
	for _, doubt := range e.Doubts {
		p.para("  - ", plain, doubt)
	}
	explainedList(p, "DESTROYED, and the replacement is not finished", e.Destroyed, explainedAddresses, p.address)
	explainedList(p, "FAILED", e.Failed, explainedFailures, p.failure)
	explainedList(p, "FAILED IN AN EARLIER ATTEMPT", e.Earlier, explainedFailures, p.earlier)
	explainedList(p, "STILL RUNNING when the log ends", e.Running, explainedAddresses, p.running)
	explainedList(p, "COMPLETED, though a log cannot show that the state has it", e.Completed, explainedAddresses, func(a model.Address) {
		if e.Deleted[a] {
			a += "  (destroyed)"
		}
		p.address(a)
	})

	p.heading("NEXT")
	for i, step := range e.Next {
		p.para(fmt.Sprintf("  %d. ", i+1), plain, step.Text)
		if step.Command != "" {
			p.line("       " + p.paint(cyan, text.Line(step.Command)))
		}
	}
	p.about(e)
	return p.w.Flush()
}

func explainedList[T any](p explanationPage, title string, items []T, most int, write func(T)) {
	if len(items) == 0 {
		return
	}
	p.heading(fmt.Sprintf("%s (%d)", title, len(items)))
	for _, item := range items[:min(len(items), most)] {
		write(item)
	}
	if len(items) > most {
		p.line(fmt.Sprintf("  and %d more; --json lists them all", len(items)-most))
	}
}

func (p explanationPage) address(a model.Address) { p.line("  " + text.Line(string(a))) }

func (p explanationPage) running(o *model.Operation) {
	what := string(o.Action)
	if o.Elapsed > 0 {
		what += ", running for " + o.Elapsed.String() + " or more"
	}
	p.line(fmt.Sprintf("  %s  (%s)", inUnit(o.Label(), o.Unit), what))
}

func failedPlace(f model.ExplainedFailure) string {
	if f.Address == nil {
		return inUnit("The run as a whole", f.Unit)
	}
	return inUnit(model.Slot{Address: *f.Address, Deposed: f.Deposed}.Label(), f.Unit)
}

func inUnit(label, unit string) string {
	if unit != "" {
		label += " in " + unit
	}
	return text.Line(label)
}

func whyItFailed(f model.ExplainedFailure) string {
	why := f.Title
	if f.AzureCode != nil {
		why += " (" + *f.AzureCode + ")"
	}
	switch {
	case f.Stage == model.NotSent && f.Cause != model.CauseStateLocked:
		return why + ". No write was sent."
	case f.Address == nil || f.Cause == model.CauseProvisioningFailed || f.Cause == model.CauseProvisionerFailed:
		return why + "."
	case f.Stage == model.Accepted:
		return why + ". Azure had already accepted a write."
	case f.Stage == model.Refused:
		return why + ". Azure refused this request."
	}
	return why + ". Azure may have accepted a write."
}

func (p explanationPage) earlier(f model.ExplainedFailure) {
	p.line(fmt.Sprintf("  %s  (attempt %d, line %d)", failedPlace(f), f.Attempt, f.Line))
	p.para("    Why     ", plain, whyItFailed(f))
}

func (p explanationPage) failure(f model.ExplainedFailure) {
	p.line(fmt.Sprintf("  %s  (line %d)", failedPlace(f), f.Line))
	p.para("    Why     ", plain, whyItFailed(f))
	if f.ID != nil {
		p.line("    ID      " + text.Line(*f.ID))
	}
	message := f.Message
	if l := f.Holder; l != nil && l.ID != "" {
		// The rest repeats the lock, and offers -lock=false.
		message, _, _ = strings.Cut(message, "Lock Info:")
		p.lockHolder(l)
	}
	if f.AzureMessage != "" {
		// Keep the provider's words for what it was doing. Azure's follow on their own line.
		for _, answer := range []string{": unexpected status", ": polling failed", ": Failure ", " Code=", "-----"} {
			message, _, _ = strings.Cut(message, answer)
		}
	}
	if len(message) > explainedMessage {
		message = strings.ToValidUTF8(message[:explainedMessage], "") + "…"
	}
	title, detail, _ := strings.Cut(strings.TrimSpace(message), "\n")
	p.para("    Error   ", plain, title)
	if detail != "" {
		p.para("            ", plain, strings.ReplaceAll(detail, "\n", " "))
	}
	if f.AzureMessage != "" {
		p.para("    Azure   ", plain, f.AzureMessage)
	}
	for _, advice := range [][2]string{{"    Beware  ", f.Trap}, {"    Fix     ", f.Fix}} {
		if !p.told[advice[1]] {
			p.told[advice[1]] = true
			p.para(advice[0], plain, advice[1])
		}
	}
}

func (p explanationPage) lockHolder(l *model.Lock) {
	words := fmt.Sprintf("%s, taken by %s for %s", l.ID, cmp.Or(l.Who, "someone"),
		cmp.Or(strings.ToLower(strings.TrimPrefix(l.Operation, "OperationType")), "an operation"))
	if !l.Created.IsZero() {
		words += " at " + text.Instant(l.Created)
	}
	p.para("    Lock    ", plain, words)
}

func (p explanationPage) about(e *model.Explanation) {
	var facts []string
	if e.Applies > 1 {
		facts = append(facts, fmt.Sprintf("The log holds %d separate applies.", e.Applies))
	} else if e.Attempts > 1 {
		facts = append(facts, fmt.Sprintf("The log holds %d attempts.", e.Attempts))
	}
	if !e.Start.IsZero() && !e.End.IsZero() {
		facts = append(facts, fmt.Sprintf("Terraform ran from %s to %s.", text.Instant(e.Start), text.Instant(e.End)))
	}
	if len(facts) > 0 {
		p.line("")
		p.para("", faint, strings.Join(facts, " "))
	}
}
