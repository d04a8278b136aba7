package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/drift"
)

// author says who made a change and when. quote formats the caller's name.
func author(f drift.Finding, quote func(string) string) string {
	if f.By == "" && f.At.IsZero() {
		return "author unknown"
	}
	words := "by " + quote(cmp.Or(f.By, "an unnamed caller"))
	if f.ByPipeline {
		words += " (the pipeline's identity)"
	}
	words += " at " + f.At.UTC().Format("2006-01-02 15:04Z")
	switch {
	case f.InDeployWindow == nil:
	case *f.InDeployWindow:
		words += ", inside a deploy window"
	default:
		words += ", outside the deploy windows"
	}
	return words
}

func pendingWords(p drift.Pending) string {
	if p.Action == model.NoOp {
		return "move or import"
	}
	return string(p.Action)
}

var driftInks = map[drift.Status]ink{drift.Clean: green, drift.Drifted: yellow, drift.Failed: red}

// DriftText writes a drift report for a terminal.
func DriftText(w io.Writer, r drift.Report, style Style) error {
	p := newPage(w, style)
	p.para("", driftInks[r.Status], r.Summary)
	for _, s := range r.Stacks {
		p.line("")
		p.para("", bold, s.Name()+": "+string(s.Status))
		if s.Error != "" {
			p.para("  ", red, s.Error)
		}
		if s.Next != "" {
			p.para("  Next: ", plain, s.Next)
		}
		for _, f := range s.Findings {
			p.para("  ", yellow, f.Label()+": "+f.Change)
			p.para("      ", plain, author(f, strings.Clone))
			p.diffs("      ", f.Diffs)
			p.para("      "+p.paint(bold, strings.ToUpper(string(f.Recommendation)))+": ", plain, f.Why)
			if f.Command != "" {
				p.line("        " + p.paint(cyan, text.Line(f.Command)))
			}
		}
		for _, pending := range s.Pending {
			p.para("  ", faint, pending.Label()+": merged, not yet applied ("+pendingWords(pending)+"); this is not drift")
		}
		for _, note := range s.Notes {
			p.para("  Note: ", faint, note)
		}
	}
	return p.w.Flush()
}

// DriftMarkdown returns a drift report as the body of an issue.
func DriftMarkdown(r drift.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n", text.Markdown(r.Summary))
	for _, s := range r.Stacks {
		fmt.Fprintf(&b, "\n## %s: %s\n", text.Code(s.Name()), s.Status)
		if s.Error != "" {
			fmt.Fprintf(&b, "\n%s", text.CodeBlock("text", strings.TrimSuffix(s.Error+"\nNext: "+s.Next, "\nNext: ")))
		}
		if len(s.Findings) > 0 {
			b.WriteString("\n| Address | Change | Who and when | Recommendation |\n|---|---|---|---|\n")
		}
		for _, f := range s.Findings {
			fmt.Fprintf(&b, "| %s | %s | %s | **%s**: %s %s |\n", text.CellCode(f.Label()), text.CellCode(f.Change),
				author(f, text.CellCode), f.Recommendation, text.Markdown(f.Why+"."), text.CellCode(f.Command))
		}
		if len(s.Pending) > 0 {
			b.WriteString("\nMerged and not yet applied, which is not drift:\n\n")
		}
		for _, pending := range s.Pending {
			fmt.Fprintf(&b, "- %s: %s\n", text.Code(pending.Label()), pendingWords(pending))
		}
		for _, note := range s.Notes {
			fmt.Fprintf(&b, "\nNote: %s\n", text.Code(note))
		}
	}
	return b.String()
}

// chatText keeps a name from being read as a mention or a link.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// DriftMessage returns a few lines for a chat channel.
func DriftMessage(r drift.Report) string {
	const most = 10
	lines := []string{r.Summary}
	for _, s := range r.Stacks {
		if s.Status == drift.Failed {
			lines = append(lines, text.Code(s.Name())+": not checked")
		}
		for _, f := range s.Findings {
			lines = append(lines, fmt.Sprintf("%s: %s, %s: %s", text.Code(s.Name()), text.Code(f.Label()+" "+f.Change), author(f, text.Code), f.Recommendation))
		}
	}
	return chatText.Replace(strings.Join(FirstLines(lines, most), "\n"))
}
