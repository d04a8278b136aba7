package tui

import (
	"fmt"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
)

// cursor is a place in a list, and the part of the list that is on screen.
type cursor struct{ at, top int }

func (c *cursor) move(by, length int) { c.at = clamp(c.at+by, 0, length-1) }

// window returns the items to draw where each takes one line.
func (c *cursor) window(length, height int) (from, to int) {
	c.move(0, length)
	height = max(height, 1)
	c.top = clamp(clamp(c.top, c.at-height+1, c.at), 0, length-height)
	return c.top, min(c.top+height, length)
}

// blocks draws items of any height, and only those near the cursor.
func (c *cursor) blocks(length, height int, draw func(i int) []string) []string {
	if length == 0 {
		return nil
	}
	c.move(0, length)
	first, used := c.at, len(draw(c.at))
	for first > c.top {
		if used += len(draw(first - 1)); used > height {
			break
		}
		first--
	}
	c.top = first
	var lines []string
	for i := first; i < length && len(lines) <= height; i++ {
		lines = append(lines, draw(i)...)
	}
	return lines
}

func (th *theme) pointer(here bool) string { return pick(here, th.key("▸ "), "  ") }

// page is text that scrolls. It is laid out again only when something that it shows changes.
type page struct {
	s      *session
	layout func(width int) []string
	keys   func() []binding
	cursor
	lines []string
	drawn pageKey
}

type pageKey struct {
	data          *dataset
	width, height int
	background    background
	ticks         int
	minute        int64
	collecting    bool
}

func (s *session) newPage(layout func(width int) []string, keys func() []binding) *page {
	return &page{s: s, layout: layout, keys: keys}
}

// openDoc lays a page over the screen. fill writes its content.
func (s *session) openDoc(fill func(out *doc), keys ...binding) tea.Cmd {
	return s.openPage(func(width int) []string {
		out := s.doc(width)
		fill(out)
		return out.lines
	}, keys...)
}

// openPage lays a page over the screen.
func (s *session) openPage(layout func(width int) []string, keys ...binding) tea.Cmd {
	keys = append([]binding{bind("esc", "back", s.back, "backspace")}, keys...)
	return s.push(s.newPage(layout, func() []binding { return keys }))
}

func (p *page) bindings() []binding { return p.keys() }

func (p *page) move(by int) {
	// A search moves from its last match, which may lie below the top when the page cannot scroll further.
	from := pick(p.s.search.term() == "", p.top, p.at)
	p.at = clamp(from+by, 0, len(p.lines)-1)
	p.top = p.at
}

func (p *page) items() (count, current int, text func(int) string) {
	p.at = max(p.at, p.top)
	return len(p.lines), p.at, func(i int) string { return ansi.Strip(p.lines[i]) }
}

func (p *page) view(width, height int) []string {
	s := p.s
	now := pageKey{s.data, width, s.height, s.th.background, s.steps.changes, s.opts.Now().Unix() / 60, s.collect.busy()}
	if now != p.drawn {
		p.lines, p.drawn = p.layout(width), now
	}
	if len(p.lines) <= height {
		p.top = 0
		return p.lines
	}
	height = max(height-1, 1)
	p.top = min(p.top, len(p.lines)-height)
	end := p.top + height
	more := pick(end < len(p.lines), fmt.Sprintf("↓ %s below", text.Count(len(p.lines)-end, "line")), "↑ end")
	return append(p.lines[p.top:end:end], spread("", s.th.muted(more), width))
}
