package explain

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Style says what the output can show.
type Style struct {
	// Width is the number of columns, or 0 where lines may be any length.
	Width  int
	Colour bool
}

// The text stays about a screen long; --json has everything.
const (
	mostFailures  = 10
	mostAddresses = 15
	mostMessage   = 700
)

type page struct {
	*strings.Builder
	Style
	// told holds the advice that is on the page already.
	told map[string]bool
}

// Text writes the explanation for a person.
func Text(w io.Writer, e *Explanation, style Style) error {
	p := page{&strings.Builder{}, style, map[string]bool{}}
	p.bold(e.Headline)
	for _, doubt := range e.Doubts {
		p.item("  - ", doubt)
	}
	section(p, "DESTROYED, and the replacement is not finished", e.Destroyed, mostAddresses, p.address)
	section(p, "FAILED", e.Failed, mostFailures, p.failure)
	section(p, "FAILED IN AN EARLIER ATTEMPT", e.Earlier, mostFailures, p.earlier)
	section(p, "IN FLIGHT, with no end in the log", e.running, mostAddresses, p.running)
	section(p, "COMPLETED, which does not prove that the state has it", e.Completed, mostAddresses, func(a model.Address) {
		if e.deleted[a] {
			a += "  (destroyed)"
		}
		p.address(a)
	})

	p.WriteString("\n")
	p.bold("NEXT")
	for i, step := range e.Next {
		p.item(fmt.Sprintf("  %d. ", i+1), step.Text)
		if step.Command != "" {
			fmt.Fprintf(p, "       %s\n", text.Line(step.Command))
		}
	}
	if facts := e.facts(); facts != "" {
		p.WriteString("\n")
		p.item("", facts)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func section[T any](p page, title string, items []T, most int, write func(T)) {
	if len(items) == 0 {
		return
	}
	p.WriteString("\n")
	p.bold(fmt.Sprintf("%s (%d)", title, len(items)))
	for _, item := range items[:min(len(items), most)] {
		write(item)
	}
	if len(items) > most {
		fmt.Fprintf(p, "  and %d more; --json lists them all\n", len(items)-most)
	}
}

func (p page) address(a model.Address) { fmt.Fprintf(p, "  %s\n", text.Line(string(a))) }

func (p page) running(o *model.Operation) {
	what := string(o.Action)
	if o.Elapsed > 0 {
		what += ", running for " + o.Elapsed.String() + " or more"
	}
	fmt.Fprintf(p, "  %s  (%s)\n", text.Line(inUnit(o.Label(), o.Unit)), what)
}

func (f Failure) label() string {
	switch {
	case f.Address == nil && f.Unit == "":
		return "The run as a whole"
	case f.Address == nil:
		return "The whole run of " + f.Unit
	}
	return inUnit(model.Slot{Address: *f.Address, Deposed: f.Deposed}.Label(), f.Unit)
}

func inUnit(label, unit string) string {
	if unit == "" {
		return label
	}
	return label + " in " + unit
}

func (f Failure) why() string {
	why := f.Title
	if f.AzureCode != nil {
		why += " (" + *f.AzureCode + ")"
	}
	if f.Address == nil || f.Cause == model.CauseProvisioningFailed {
		return why + "."
	}
	switch f.Stage {
	case model.Accepted:
		return why + ". The request had been accepted."
	case model.Refused:
		return why + ". The request was not carried out."
	case model.NotSent:
		return why + ". No write was sent."
	}
	return why + ". The request may have been accepted."
}

func (p page) earlier(f Failure) {
	fmt.Fprintf(p, "  %s  (attempt %d, line %d)\n", text.Line(f.label()), f.Attempt, f.Line)
	p.item("    Why    ", f.why())
}

func (p page) failure(f Failure) {
	fmt.Fprintf(p, "  %s  (line %d)\n", text.Line(f.label()), f.Line)
	p.item("    Why    ", f.why())
	if f.ID != nil {
		fmt.Fprintf(p, "    ID     %s\n", text.Line(*f.ID))
	}
	message := f.Message
	if l := f.Holder; l != nil && l.ID != "" {
		// The rest repeats the lock, and offers -lock=false.
		message, _, _ = strings.Cut(message, "Lock Info:")
		p.item("    Lock   ", fmt.Sprintf("%s, taken by %s for %s%s", l.ID, cmp.Or(l.Who, "someone"),
			cmp.Or(strings.ToLower(strings.TrimPrefix(l.Operation, "OperationType")), "an operation"), at(l.Created)))
	}
	if len(message) > mostMessage {
		message = strings.ToValidUTF8(message[:mostMessage], "") + "…"
	}
	title, detail, _ := strings.Cut(message, "\n")
	p.item("    Error  ", title)
	if detail != "" {
		p.item("           ", detail)
	}
	for _, advice := range [][2]string{{"    Trap   ", f.Trap}, {"    Fix    ", f.Fix}} {
		if !p.told[advice[1]] {
			p.told[advice[1]] = true
			p.item(advice[0], advice[1])
		}
	}
}

func at(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return " at " + t.Format(time.RFC3339)
}

func (e *Explanation) facts() string {
	var facts []string
	if e.Attempts > 1 {
		facts = append(facts, fmt.Sprintf("The log holds %d attempts.", e.Attempts))
	}
	if !e.Start.IsZero() && !e.End.IsZero() {
		facts = append(facts, fmt.Sprintf("The apply ran from %s to %s.", e.Start.Format(time.RFC3339), e.End.Format(time.RFC3339)))
	}
	return strings.Join(facts, " ")
}

func (p page) bold(text string) {
	if p.Colour {
		p.WriteString("\x1b[1m")
	}
	p.item("", text)
	if p.Colour {
		p.WriteString("\x1b[0m")
	}
}

// item writes text after a label, wrapped between words only, so that an ID can be copied whole.
func (p page) item(label, line string) {
	column := len(label)
	p.WriteString(label)
	for i, word := range strings.Fields(text.Line(line)) {
		width := len([]rune(word))
		switch {
		case i == 0:
		case p.Width > 0 && column+1+width > p.Width:
			p.WriteString("\n" + strings.Repeat(" ", len(label)))
			column = len(label)
		default:
			p.WriteByte(' ')
			column++
		}
		p.WriteString(word)
		column += width
	}
	p.WriteByte('\n')
}
