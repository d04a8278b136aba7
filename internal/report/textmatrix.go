package report

import (
	"cmp"
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

const (
	// mostRows is how many rows are shown without Verbose.
	mostRows = 25
	// leastFinding is the room that the address column leaves for the finding.
	leastFinding = 22
	// widestAddress keeps one long address from pushing every other row aside.
	// An address that overflows its column gets a line of its own.
	widestAddress = 72
)

type columns struct{ address, config, state, azure int }

func (p *page) matrix(rows []model.Row) {
	shown := rows
	if !p.Verbose {
		shown = make([]model.Row, 0, mostRows)
		for _, r := range rows {
			if len(shown) < mostRows && !Quiet(r) {
				shown = append(shown, r)
			}
		}
	}
	if len(shown) > 0 {
		p.line("")
		c := p.measure(shown)
		p.row(c, faint, "ADDRESS", "CONFIG", "STATE", "AZURE", "FINDING", "")
		for _, r := range shown {
			p.row(c, inkOfRow(r), text.Line(r.Label()), ConfigCell(r), StateCell(r), AzureCell(r), r.Finding, r.Brief)
			if p.Verbose {
				p.rowEvidence(r)
			}
		}
	}
	if hidden := len(rows) - len(shown); hidden > 0 {
		where := " outside the change"
		if len(shown) == mostRows {
			where = ""
		}
		p.para("  ", faint, fmt.Sprintf("%d more%s. --verbose shows every resource, with its evidence.", hidden, where))
	}
}

func (p *page) measure(rows []model.Row) columns {
	c := columns{address: len("ADDRESS"), config: len("CONFIG"), state: len("STATE"), azure: len("AZURE")}
	for _, r := range rows {
		c.address = max(c.address, min(widestAddress, ansi.StringWidth(text.Line(r.Label()))))
		c.config = max(c.config, ansi.StringWidth(ConfigCell(r)))
		c.state = max(c.state, ansi.StringWidth(StateCell(r)))
		c.azure = max(c.azure, len(AzureCell(r)))
	}
	if p.Width > 0 {
		c.address = max(2, min(c.address, p.Width-10-c.config-c.state-c.azure-leastFinding))
	}
	return c
}

func (p *page) row(c columns, in ink, address, config, state, azure, finding, brief string) {
	cells := pad(config, c.config+2) + pad(state, c.state+2) + pad(azure, c.azure+2)
	if ansi.StringWidth(address) > c.address {
		p.line("  " + address)
		address = ""
	}
	lead := pad(address, c.address) + "  " + cells
	if in == faint {
		lead = p.paint(faint, lead)
	}
	// The brief finding is used where the whole one would take a second line.
	if !p.Verbose && p.Width > 0 && 2+ansi.StringWidth(lead+finding) > p.Width {
		finding = cmp.Or(brief, finding)
	}
	p.para("  "+lead, in, finding)
}

func inkOfRow(r model.Row) ink {
	switch r.Class {
	case model.ClassConverged:
		if len(r.Impact) > 0 {
			return red
		}
		return plain
	case model.ClassPending, model.ClassUnknown:
		if r.DataLost {
			return red
		}
		if r.Failure == nil {
			return plain
		}
		return yellow
	default:
		return red
	}
}

func (p *page) rowEvidence(r model.Row) {
	if Quiet(r) {
		return
	}
	for _, evidence := range r.Evidence {
		p.para("        ", faint, evidence)
	}
	p.diffs("        ", r.Diffs)
	if r.Failure != nil && r.Failure.Message != "" {
		p.para("        ", faint, "error: "+r.Failure.Message)
	}
}

func (p *page) diffs(indent string, diffs []model.PropertyDiff) {
	for _, d := range diffs {
		p.para(indent, faint, fmt.Sprintf("%s: config %s, state %s, Azure %s", d.Path, cmp.Or(d.Config, "?"), cmp.Or(d.State, "?"), cmp.Or(d.Azure, "?")))
	}
}
