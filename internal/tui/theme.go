package tui

import (
	"image/color"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

type background int

const (
	// unknownBackground uses the terminal's own 16 colours, which suit it whatever it is.
	unknownBackground background = iota
	dark
	light
	noColour
)

// guessBackground gives the background to use until the terminal reports its own. Some terminals never do.
func guessBackground(opts Options) background {
	if opts.Env.Get("NO_COLOR") != "" {
		return noColour
	}
	colours := opts.Env.Get("COLORFGBG")
	n, err := strconv.Atoi(colours[strings.LastIndex(colours, ";")+1:])
	if err != nil {
		return unknownBackground
	}
	return pick(n == 7 || n > 8, light, dark)
}

// ink styles one line, and spells out any control character in it. All text from the evidence must reach the screen through an
// ink.
type ink func(string) string

func newInk(style lipgloss.Style) ink {
	return func(s string) string {
		if s == "" {
			return ""
		}
		return style.Render(text.Line(s))
	}
}

type theme struct {
	background background

	plain, bold, muted, rule      ink
	accent, key, code, selected   ink
	good, warn, bad, other        ink
	goodBadge, warnBadge          ink
	badBadge, calmBadge, tabBadge ink
}

func newTheme(bg background) theme {
	base := lipgloss.NewStyle()
	colour := func(basic, onDark, onLight string) color.Color {
		if bg == noColour {
			return lipgloss.NoColor{}
		}
		return lipgloss.Color([...]string{basic, onDark, onLight}[bg])
	}
	fg := func(basic, onDark, onLight string) lipgloss.Style {
		return base.Foreground(colour(basic, onDark, onLight))
	}
	badge := func(letters, fill string) ink {
		if bg == noColour {
			return newInk(base.Bold(true).Reverse(true))
		}
		return newInk(base.Bold(true).Foreground(lipgloss.Color(letters)).Background(lipgloss.Color(fill)))
	}
	accent := fg("6", "75", "25")
	muted, rule := base.Faint(true), base.Faint(true)
	selected := base.Reverse(true)
	if bg == dark || bg == light {
		muted, rule = fg("", "247", "241"), fg("", "240", "249")
		selected = base.Bold(true).Background(colour("", "237", "254"))
	}
	return theme{
		background: bg,
		plain:      text.Line, bold: newInk(base.Bold(true)), muted: newInk(muted), rule: newInk(rule),
		accent: newInk(accent), key: newInk(accent.Bold(true)), code: newInk(fg("6", "116", "24")),
		selected: newInk(selected),
		good:     newInk(fg("2", "78", "28")), warn: newInk(fg("3", "221", "130")),
		bad: newInk(fg("1", "210", "160")), other: newInk(fg("5", "177", "90")),
		goodBadge: badge("231", "28"), warnBadge: badge("16", "220"), badBadge: badge("231", "160"),
		calmBadge: badge("231", "240"), tabBadge: badge("231", "25"),
	}
}

// status returns a gate's sign and ink. The signs differ, so the screen can be read without colour.
func (th *theme) status(s model.Status) (string, ink) {
	return report.Mark(s), pick(s == model.Pass, th.good, pick(s == model.Fail, th.bad, th.warn))
}

func (th *theme) class(c model.Class) (string, ink) {
	switch c {
	case model.ClassConverged:
		return "✓", th.good
	case model.ClassPending:
		return "·", th.plain
	case model.ClassDiverged:
		return "≠", th.warn
	case model.ClassCreatedNotRecorded:
		return "+", th.bad
	case model.ClassRecordedNotPresent:
		return "-", th.bad
	case model.ClassWrongContext:
		return "✗", th.bad
	case model.ClassAmbiguousOwner:
		return "!", th.bad
	}
	return "?", th.warn
}

// row returns the sign and ink of a row's class, with a stronger ink if the class alone would make the row look harmless.
func (th *theme) row(row *model.Row) (string, ink) {
	sign, paint := th.class(row.Class)
	switch {
	case row.DataLost || len(row.Impact) > 0 || row.Reality == model.RealityFailed:
		paint = th.bad
	case row.Failure != nil && row.Class == model.ClassPending:
		paint = th.warn
	}
	return sign, paint
}

func (th *theme) outcome(o model.Outcome) (sign, word string, paint ink) {
	switch o {
	case model.Completed:
		return "✓", "completed", th.good
	case model.Failed:
		return "✗", "failed", th.bad
	}
	return "?", "no end seen", th.warn
}
