package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

// The size of a cell at a font size of 15, and the margin around the screen.
const cellWidth, cellHeight, margin = 9, 19, 12

type look struct {
	ink, paper string
	bold       bool
}

func hex(c, fallback color.Color) string {
	if c == nil {
		c = fallback
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func lookOf(cell *uv.Cell, ink, paper color.Color) look {
	l := look{hex(cell.Style.Fg, ink), hex(cell.Style.Bg, paper), cell.Style.Attrs&uv.AttrBold != 0}
	if cell.Style.Attrs&uv.AttrReverse != 0 {
		l.ink, l.paper = l.paper, l.ink
	}
	return l
}

// svg draws the screen. Each run of text is pinned to its cells, so the
// columns line up in whatever font the reader has.
func svg(screen *vt.Emulator, ink, paper color.Color) string {
	var fills, texts strings.Builder
	for y := range screen.Height() {
		for x := 0; x < screen.Width(); {
			from, l, text := x, lookOf(screen.CellAt(x, y), ink, paper), ""
			for ; x < screen.Width(); x++ {
				cell := screen.CellAt(x, y)
				if lookOf(cell, ink, paper) != l || text != "" && !sameKind(text, cell.Content) {
					break
				}
				text += cell.Content
			}
			left, top, width := margin+from*cellWidth, margin+y*cellHeight, (x-from)*cellWidth
			if l.paper != hex(nil, paper) {
				fmt.Fprintf(&fills, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", left, top, width, cellHeight, l.paper)
			}
			if strings.TrimSpace(text) == "" {
				continue
			}
			weight := ""
			if l.bold {
				weight = ` font-weight="bold"`
			}
			fmt.Fprintf(&texts, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n", left, top+14, width, l.ink, weight, html.EscapeString(text))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<rect width="%[1]d" height="%[2]d" rx="8" fill="%[3]s"/>
<g shape-rendering="crispEdges">
%[4]s</g>
<g font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">
%[5]s</g>
</svg>
`, screen.Width()*cellWidth+2*margin, screen.Height()*cellHeight+2*margin, hex(nil, paper), &fills, &texts)
}

// sameKind keeps a run to one word, or to one sign repeated: renderers collapse
// spaces, and a sign may come from a font of another width.
func sameKind(run, next string) bool {
	printable := func(s string) bool { return s != "" && s[0] > ' ' && s[0] <= '~' }
	return printable(run) && printable(next) || strings.HasPrefix(run, next)
}
