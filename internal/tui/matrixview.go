package tui

import (
	"cmp"
	"fmt"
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
	columns := s.data.columns.within(width, pick(p.byModule, 2, 0))
	lines = append(lines, s.th.muted(columns.header()))
	// What the table leaves is a preview of the row.
	preview := pick(height >= 30, height*2/5, pick(height >= 10, 3, 0))
	from, to := p.window(len(p.entries), height-len(lines)-preview)
	for i := from; i < to; i++ {
		lines = append(lines, p.line(i, columns, width))
	}
	row := p.selected()
	if room := height - len(lines) - 1; room > 0 {
		lines = append(lines, s.th.divider(fmt.Sprintf("%d of %d, worst first", p.at+1, len(p.entries)), width))
		if row != nil {
			about := s.rowLines(row, width, true)
			if room < 10 {
				about = nonEmpty(about...)
			}
			lines = append(lines, about[:min(len(about), room)]...)
		}
	}
	return lines
}

func (p *matrixPane) filterLine(width int) string {
	th := &p.s.th
	status := fmt.Sprintf("%d of %s", p.matches, text.Count(len(p.s.data.rows), "row"))
	if p.class != "" {
		status = "class: " + words(p.class) + " · " + status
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
		label := row.Label()
		if p.byModule {
			label = "  " + tailCell(strings.TrimPrefix(label, row.Address.Module()+"."), columns.address-2)
		}
		return th.rowLine(row, label, columns, i == p.at)
	}
	open := i+1 < len(p.entries) && p.entries[i+1].members == 0
	sign, paint := th.class(row.Class)
	name := pick(open, "[-] ", "[+] ") + cmp.Or(row.Address.Module(), "root module")
	summary := fmt.Sprintf("  %s, worst: %s", text.Count(e.members, "row"), words(row.Class))
	name = strings.TrimRight(tailCell(name, max(width-4-len(summary), 16)), " ")
	if i == p.at {
		return th.selected(cell("▸ "+sign+" "+name+summary, width))
	}
	return "  " + paint(sign) + " " + th.bold(name) + th.muted(summary)
}
