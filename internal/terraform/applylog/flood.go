package applylog

import "strings"

// A log can hold more errors or unfinished operations than fit in memory. The oldest are then dropped, so it would be wasted
// work to parse a stretch that later ones will push out. Such a stretch is only counted.

// stretch is a window of the log that waits to be parsed or skipped.
type stretch struct {
	text string
	// records counts its operations and errors, and size is what those that never complete would take.
	records, size int
}

// offer takes a window of whole lines.
func (p *parser) offer(text string) {
	// No more than this many windows wait at once.
	const mostWaiting = 8
	if p.memory.omitted > 0 {
		if s := measure(text); s.size >= p.memory.limit/mostWaiting {
			p.waiting = append(p.waiting, s)
			p.skipFlood()
			return
		}
	}
	p.parseWaiting()
	p.window(text)
}

func measure(text string) stretch {
	count := func(signs ...string) (n int) {
		for _, sign := range signs {
			n += strings.Count(text, sign)
		}
		return n
	}
	started, errors := count("Creating...", "Modifying...", "Destroying..."), count("Error: ")
	s := stretch{text: text, records: started + errors, size: errors * diagnosticSize}
	// Errors are kept longer than operations, so a window with a few errors counts as small, and is parsed.
	if errors == 0 {
		s.size = (started - count(" complete after ")) * operationSize
	}
	return s
}

// skipFlood drops the oldest waiting window once those after it fill the memory.
func (p *parser) skipFlood() {
	later := 0
	for _, s := range p.waiting[1:] {
		later += s.size
	}
	if later < p.memory.limit {
		return
	}
	p.flushLine()
	p.unit.flush()
	p.number += strings.Count(p.waiting[0].text, "\n")
	p.memory.omitted += p.waiting[0].records
	p.waiting[0] = stretch{}
	p.waiting = p.waiting[1:]
}

func (p *parser) parseWaiting() {
	for i, s := range p.waiting {
		p.waiting[i] = stretch{}
		p.window(s.text)
	}
	p.waiting = nil
}
