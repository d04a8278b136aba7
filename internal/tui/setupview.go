package tui

import (
	"cmp"
	"slices"
)

// labelWidth is the width of the first column.
const labelWidth = 16

func (p *setupPane) view(width, height int) []string {
	s := p.s
	width = min(width, 150)
	top, bottom := s.doc(width), s.doc(width)
	top.problem(p.problem)
	fields := p.fields()
	if p.detecting && len(fields) > 0 {
		top.text(s.th.muted, "Reading…")
	}
	if len(fields) == 0 {
		top.text(s.th.muted, pick(p.detecting, "Looking at this folder…", ""))
		return top.lines
	}
	p.move(0)
	note := "Collecting only reads: it changes nothing in Azure, the state, its lock or this folder."
	if p.at > 0 {
		f := fields[p.at-1]
		note = joined(" ", pick(f.origin != "", "From: "+f.origin+".", ""), f.note)
	}
	if height >= 10 {
		bottom.add(s.th.divider("", width))
		bottom.text(s.th.muted, cmp.Or(s.data.ReadOnly, note))
		bottom.lines = pad(clip(bottom.lines, 3, width), 3)
	}
	if p.found != nil {
		for _, note := range p.found.Notes {
			top.hang(s.th.warn("! "), s.th.warn, note)
		}
	}
	top.lines = clip(top.lines, height/3, width)
	room := max(height-len(top.lines)-len(bottom.lines), 1)
	values, origins := 0, 0
	for _, f := range fields {
		values, origins = max(values, len(f.value)), max(origins, len(f.origin)+2)
	}
	rest := width - labelWidth - 2
	values = min(values, rest-pick(rest >= 50, min(origins, rest*2/5), 0))
	list := p.blocks(len(fields)+1, room, func(i int) []string {
		if i == 0 {
			return p.button()
		}
		return p.fieldLines(fields[i-1], i == p.at, values, width)
	})
	if len(list) > room && len(bottom.lines) > 0 {
		bottom.lines[0] = s.th.divider("↓ more", width)
	}
	return slices.Concat(top.lines, list[:min(len(list), room)], bottom.lines)
}

func (p *setupPane) button() []string {
	th := &p.s.th
	if p.s.data.ReadOnly != "" {
		return []string{th.pointer(p.at == 0) + th.key("The run's context")}
	}
	label := pick(p.s.data.Diagnosis == nil, "[ Collect the evidence ]", "[ Collect again ]")
	return []string{th.pointer(p.at == 0) + pick(p.at == 0, th.tabBadge, th.key)(label) + th.muted(pick(p.at == 0, "  press enter", "  press r"))}
}

func (p *setupPane) fieldLines(f contextField, selected bool, valueWidth, width int) []string {
	th := &p.s.th
	prefix := th.pointer(selected) + pick(selected, th.bold, th.plain)(cell(f.label, labelWidth))
	rest := width - labelWidth - 2
	switch {
	case selected && p.editing:
		return []string{prefix + th.inputView(&p.editor, rest)}
	case f.value == "" && f.file == nil && selected && (f.set != nil || f.open != nil) && p.s.data.ReadOnly == "":
		return []string{prefix + th.muted("not known: press enter to give it")}
	case f.value == "" && f.file != nil:
		return []string{prefix + th.warn("? not found"+pick(selected, ": press enter to choose it", ""))}
	case f.value == "" && f.label == identityLabel && p.found != nil && p.found.Context.CorrelationID == "":
		return []string{prefix + th.warn("? not known: needed to tell which writes are the run's")}
	case f.value == "":
		return []string{prefix + th.muted("not known")}
	}
	origin := th.muted(column(f.origin, max(rest-valueWidth-2, 0)))
	if !selected {
		return []string{prefix + tailCell(f.value, valueWidth) + origin}
	}
	var lines []string
	for _, line := range wrap(f.value, valueWidth) {
		lines = append(lines, prefix+th.bold(cell(line, valueWidth))+origin)
		prefix, origin = spaces(labelWidth+2), ""
	}
	return lines
}
