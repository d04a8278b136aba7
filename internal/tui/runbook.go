package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/glamour/v2"
	"charm.land/glamour/v2/ansi"
	"charm.land/glamour/v2/styles"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/runbooks"
)

// openRunbook shows one step in full, with its runbook below.
func (s *session) openRunbook(step *model.Step) tea.Cmd {
	keys := []binding{s.copyBinding(step)}
	if step.Command != "" && step.Message != "" {
		keys = append(keys, bind("m", "copy message", func() tea.Cmd { return s.copy("message", step.Message) }))
	}
	return s.openPage(func(width int) []string {
		out := s.doc(min(width, 110))
		s.addStep(out, s.th.key("▸ "), s.th.bold, step)
		if step.Script != "" {
			out.heading("The script, for review")
			out.text(s.th.code, step.Script)
		}
		out.add(s.th.divider("runbook "+step.Runbook, out.width))
		return slices.Concat(out.lines, s.runbookLines(step.Runbook, out.width))
	}, keys...)
}

// runbookCache keeps the runbooks beside the steps, since laying one out takes longer than a frame.
type runbookCache struct {
	drawn pageKey
	lines map[string][]string
}

func (c *runbookCache) get(s *session, name string, width int) []string {
	if now := (pageKey{data: s.data, width: width, background: s.th.background}); now != c.drawn {
		c.drawn, c.lines = now, map[string][]string{}
	}
	if _, ok := c.lines[name]; !ok {
		c.lines[name] = s.runbookLines(name, width)
	}
	return c.lines[name]
}

func (s *session) runbookLines(name string, width int) []string {
	out := s.doc(width)
	if name == "" || s.data.Diagnosis == nil {
		out.text(s.th.muted, "This step has no runbook.")
		return out.lines
	}
	markdown, err := runbooks.Render(name, s.data.Diagnosis)
	if err == nil {
		out.lines, err = renderMarkdown(markdown, s.th.background, width)
	}
	if err != nil {
		out.text(s.th.bad, explain(err))
	}
	return out.lines
}

// ampersand stands in for "&" while glamour runs. It decodes character
// references even in code, which would turn "&#27;" in a name into an escape.
const ampersand = "\ue000"

func renderMarkdown(markdown string, bg background, width int) ([]string, error) {
	renderer, err := glamour.NewTermRenderer(glamour.WithStyles(markdownStyle(bg)), glamour.WithWordWrap(width))
	if err != nil {
		return nil, err
	}
	guard := strings.NewReplacer("&amp;", "&amp;", "&lt;", "&lt;", "&gt;", "&gt;", "&", ampersand)
	content, err := renderer.Render(guard.Replace(text.Lines(markdown)))
	return strings.Split(strings.Trim(strings.ReplaceAll(content, ampersand, "&"), "\n"), "\n"), err
}

// markdownStyle is glamour's plain style in the session's colours. The text
// keeps the terminal's own colour, and so suits any background.
func markdownStyle(bg background) ansi.StyleConfig {
	style := styles.ASCIIStyleConfig
	style.Document = ansi.StyleBlock{}
	style.Strong = ansi.StylePrimitive{Bold: new(true)}
	style.Emph = ansi.StylePrimitive{Italic: new(true)}
	style.Heading.Bold = new(true)
	style.H1.Prefix, style.H2.Prefix = "", ""
	if bg != noColour {
		style.Heading.Color = new([...]string{"6", "75", "25"}[bg])
		code := new([...]string{"6", "116", "24"}[bg])
		style.Code.StylePrimitive = ansi.StylePrimitive{Color: code}
		style.CodeBlock.Color = code
	}
	return style
}
