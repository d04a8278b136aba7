package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// previewed is how many items of each list the preview shows. Without the limit, a row with thousands would slow every key
// press.
const previewed = 12

func (s *session) openRow(row *model.Row) tea.Cmd {
	slot := row.Slot
	return s.openPage(func(width int) []string {
		if row := s.data.find(slot); row != nil {
			return s.rowLines(row, width, false)
		}
		return []string{s.th.muted("The newest evidence has no row for " + slot.Label() + ".")}
	}, s.rowBindings(row)...)
}

func (s *session) rowBindings(row *model.Row) []binding {
	return []binding{
		bind("c", "copy address", func() tea.Cmd { return s.copy("address", string(row.Address)) }, "y"),
		bind("C", "copy Azure ID", func() tea.Cmd { return s.copy("Azure ID", row.AzureID) }, "Y"),
		bind("L", "log", func() tea.Cmd { return s.viewLog(row) }),
		bind("a", "statement", func() tea.Cmd { return s.attest(row) }),
	}
}

func head[T any](items []T, brief bool) []T {
	return items[:pick(brief, min(len(items), previewed), len(items))]
}

// rowLines lays out everything that is known of one row.
func (s *session) rowLines(row *model.Row, width int, brief bool) []string {
	left, right := s.columns(width)
	sign, paint := s.th.row(row)
	left.hang(paint(sign+" "), s.th.bold, row.Label())
	left.hang("  ", paint, row.Finding)
	if row.DataLost {
		left.hang(s.th.bad("! "), s.th.bad, "This run destroyed an object that held data.")
	}
	left.bullets("Why it is “"+text.Spaced(row.Class)+"”", s.th.plain, head(row.Evidence, brief))
	left.bullets("Impact", s.th.bad, head(row.Impact, brief))
	s.addDiffs(left, head(row.Diffs, brief), brief)
	s.addFailure(left, row.Failure, brief)
	s.addWrites(right, head(row.Writes, brief))
	s.addAccounts(right, row)
	s.addDependencies(right, row, brief)
	return left.beside(right)
}

func (s *session) addAccounts(out *doc, row *model.Row) {
	out.heading("Config, state and Azure")
	config := cmp.Or(map[model.Presence]string{model.Present: "declared", model.Absent: "not declared"}[row.Declared], "unknown")
	out.field(0, "Config", joined("; planned: ", config, string(row.Action)))
	out.field(0, "Moved from", string(row.MovedFrom))
	out.field(0, "State", string(row.State)+pick(row.Tainted, ", tainted", ""))
	out.field(0, "Azure", text.Spaced(row.Reality))
	if row.BreakPoint != model.BreakNone {
		out.field(0, "Break point", text.Spaced(row.BreakPoint))
	}
	out.field(0, "Azure ID", row.AzureID)
	out.field(0, "ID in state", pick(row.StateID == row.AzureID, "", row.StateID))
	out.field(0, "Import ID", pick(row.ImportID == row.AzureID, "", row.ImportID))
}

// shorten keeps a preview from laying out the whole of a huge value.
func shorten(text string, brief bool) string {
	const most = 1000
	if brief && len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// addDiffs puts each property on one line where its three values fit, and on three where not.
func (s *session) addDiffs(out *doc, diffs []model.PropertyDiff, brief bool) {
	if len(diffs) == 0 {
		return
	}
	out.heading("Properties that differ")
	size := out.width/4 - 2
	line := func(cells ...string) (text string) {
		for _, c := range cells {
			text += cell(c, size+2)
		}
		return text
	}
	headed := false
	for _, diff := range diffs {
		cells := []string{diff.Path}
		for _, v := range []model.Value{diff.Config, diff.State, diff.Azure} {
			cells = append(cells, shorten(cmp.Or(string(v), "(not known)"), brief))
		}
		if slices.ContainsFunc(cells, func(c string) bool { return ansi.StringWidth(s.th.plain(c)) > size }) {
			out.text(s.th.bold, diff.Path)
			for i, name := range []string{"config", "state", "Azure"} {
				out.field(2, name, cells[i+1])
			}
			headed = false
		} else {
			if !headed {
				out.add(s.th.muted(line("PROPERTY", "CONFIG", "STATE", "AZURE")))
			}
			out.add(s.th.bold(line(cells[0])) + line(cells[1:]...))
			headed = true
		}
		if diff.ForceNew {
			out.hang(s.th.bad("  ! "), s.th.bad, "a difference here forces a replace")
		}
	}
}

func (s *session) addFailure(out *doc, f *model.Failure, brief bool) {
	if f == nil {
		return
	}
	out.heading("The provider's error")
	where := pick(f.Line > 0, fmt.Sprintf("log line %d (press L)", f.Line), "")
	out.text(s.th.bad, joined(" · ", text.Spaced(f.Cause), f.AzureCode, f.Subject, text.Instant(f.At), where))
	for _, line := range wrap(shorten(f.Message, brief), out.width-2) {
		out.add(s.th.muted("│ ") + line)
	}
}

func (s *session) addWrites(out *doc, writes []model.Write) {
	out.heading("Azure operations")
	if len(writes) == 0 {
		out.text(s.th.muted, "The Activity Log shows none. It can be up to 20 minutes late.")
	}
	for _, w := range writes {
		sign, word, paint := s.th.outcome(w.Outcome)
		whose := pick(w.ByRun, "this run", "NOT known to be this run")
		out.hang(paint(sign+" "), pick(w.ByRun, s.th.plain, s.th.other),
			joined(" · ", text.Instant(w.Start), string(w.Verb)+" "+word, w.ErrorCode, whose))
		out.field(2, "operation", w.Operation)
		out.field(2, "caller", w.Caller)
		out.field(2, "correlation", w.CorrelationID)
	}
}

func (s *session) addDependencies(out *doc, row *model.Row, brief bool) {
	add := func(address model.Address, other *model.Row) {
		if other == nil {
			out.hang("  ", s.th.plain, string(address))
			return
		}
		sign, paint := s.th.class(other.Class)
		out.hang(paint(sign+" "), s.th.plain, other.Label()+" ("+text.Spaced(other.Class)+")")
	}
	if len(row.DependsOn) > 0 {
		out.heading("Depends on")
	}
	for _, address := range head(row.DependsOn, brief) {
		add(address, s.data.row(address))
	}
	dependants := head(s.data.neededBy[row.Address], brief)
	if block := row.Address.Block(); block != row.Address {
		dependants = slices.Concat(dependants, head(s.data.neededBy[block], brief))
	}
	if len(dependants) > 0 {
		out.heading("Needed by")
	}
	for _, i := range dependants {
		add("", &s.data.rows[i])
	}
}
