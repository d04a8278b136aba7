package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
)

func (p *matrixPane) view(width, height int) []string {
	s := p.s
	if s.data.Diagnosis == nil {
		return s.nothingYet(width)
	}
	var lines []string
	if p.searching || p.class != "" || p.search.Value() != "" {
		lines = append(lines, p.filterLine(width))
	}
	if len(p.entries) == 0 {
		return append(lines, s.th.muted(pick(len(s.data.rows) == 0,
			"The evidence names no resource. Press 6 to see what is missing.", "No row matches. Press esc to show all.")))
	}
	// A wide window has the selected row's detail beside the list, and a narrow one below it.
	beside := width >= wide
	listWidth := pick(beside, width*3/5, width)
	columns := s.data.columns
	if beside {
		columns.finding = 0 // the detail has it whole, so the address gets the room
	}
	columns = columns.within(listWidth, pick(p.byModule, 2, 0))
	list := []string{s.th.muted(columns.header())}
	room := height - len(lines)
	below := pick(beside, 1, pick(height >= 30, height*2/5, pick(height >= 10, 3, 0)))
	from, to := p.window(len(p.entries), room-1-below)
	for i := from; i < to; i++ {
		list = append(list, p.line(i, columns, listWidth))
	}
	if len(list) < room {
		list = append(list, s.th.divider(fmt.Sprintf("%d of %d, worst first", p.at+1, len(p.entries)), listWidth))
	}
	var detail []string
	if row := p.selected(); row != nil {
		detail = s.rowLines(row, pick(beside, width-listWidth-3, width), true)
	}
	if beside {
		return append(lines, s.th.sideBySide(list, detail[:min(len(detail), room)], listWidth)...)
	}
	if room-len(list) < 10 {
		detail = nonEmpty(detail...)
	}
	return slices.Concat(lines, list, detail)
}

func (p *matrixPane) filterLine(width int) string {
	th := &p.s.th
	status := fmt.Sprintf("%d of %s", p.matches, text.Count(len(p.s.data.rows), "row"))
	if p.class != "" {
		status = "class: " + text.Spaced(p.class) + " · " + status
	}
	if !p.searching && p.search.Value() == "" {
		return th.accent(status)
	}
	return spread(th.key("/")+th.inputView(&p.search, max(width-len(status)-4, 8)), th.accent(status), width)
}

func (p *matrixPane) line(i int, columns columns, width int) string {
	th, e := &p.s.th, p.entries[i]
	row := &p.s.data.rows[e.row]
	if e.members == 0 {
		if p.byModule {
			return th.rowLine(row, "  "+p.s.data.shortInModule.cell(labelInModule(row), columns.address-2), columns, i == p.at)
		}
		return th.rowLine(row, p.s.data.short.cell(row.Label(), columns.address), columns, i == p.at)
	}
	open := i+1 < len(p.entries) && p.entries[i+1].members == 0
	sign, paint := th.class(row.Class)
	summary := fmt.Sprintf("  %s, worst: %s", text.Count(e.members, "row"), text.Spaced(row.Class))
	module := p.s.data.shortModule.cell(cmp.Or(row.Address.Module(), "root module"), max(width/2, 12))
	name := pick(open, "[-] ", "[+] ") + strings.TrimRight(module, " ")
	if i == p.at {
		return th.selected(cell("▸ "+sign+" "+name+summary, width))
	}
	return "  " + paint(sign) + " " + th.bold(name) + th.muted(summary)
}
