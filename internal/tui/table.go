package tui

import (
	"cmp"

	"tftriage/internal/model"
	"tftriage/internal/report"
)

// columns holds the widths of the matrix. One of 0 is left out.
type columns struct{ address, config, state, azure, finding int }

// measure returns the widths that would show every address whole, and every finding in brief.
func measure(rows []model.Row) columns {
	c := columns{len("ADDRESS"), len("CONFIG"), len("STATE"), len("AZURE"), len("FINDING")}
	for i := range rows {
		row := &rows[i]
		config, state, azure := accounts(row)
		c.address = max(c.address, len(row.Label()))
		c.config, c.state, c.azure = max(c.config, len(config)), max(c.state, len(state)), max(c.azure, len(azure))
		c.finding = max(c.finding, len(cmp.Or(row.Brief, row.Finding)))
	}
	return c
}

// within shares a width out. The address comes first; the finding is in the preview too.
func (c columns) within(width, indent int) columns {
	const margin, gap, leastFinding = 4, 2, 21
	free := width - margin - c.config - c.state - c.azure - 3*gap
	if free < 16 {
		return columns{address: width - margin}
	}
	if free < 20+gap+leastFinding {
		c.address, c.finding = free, 0
		return c
	}
	c.address = min(c.address+indent, max(free-gap-c.finding, free*3/5), free-gap-leastFinding)
	c.finding = free - gap - c.address
	return c
}

func column(text string, width int) string {
	if width == 0 {
		return ""
	}
	return "  " + cell(text, width)
}

func (c columns) header() string {
	return "    " + cell("ADDRESS", c.address) + column("CONFIG", c.config) + column("STATE", c.state) +
		column("AZURE", c.azure) + column("FINDING", c.finding)
}

// rowLine draws a row under a label that already fits the address column.
func (th *theme) rowLine(row *model.Row, label string, c columns, selected bool) string {
	sign, paint := th.row(row)
	config, state, azure := accounts(row)
	address := " " + label
	middle := column(config, c.config) + column(state, c.state) + column(azure, c.azure)
	finding := row.Finding
	if len(finding) > c.finding {
		finding = cmp.Or(row.Brief, finding)
	}
	finding = column(finding, c.finding)
	switch {
	case selected:
		return th.selected("▸ " + sign + address + middle + finding)
	case report.Quiet(*row):
		return "  " + paint(sign) + th.muted(address+middle+finding)
	}
	return "  " + paint(sign) + address + middle + paint(finding)
}

// table returns the heading and the worst rows of the matrix.
func (s *session) table(most, width int) []string {
	columns := s.data.columns.within(width, 0)
	lines := []string{s.th.muted(columns.header())}
	for i := range min(most, len(s.data.rows)) {
		row := &s.data.rows[i]
		lines = append(lines, s.th.rowLine(row, s.data.short.cell(row.Label(), columns.address), columns, false))
	}
	return lines
}

func accounts(row *model.Row) (config, state, azure string) {
	return report.ConfigCell(*row), report.StateCell(*row), report.AzureCell(*row)
}
