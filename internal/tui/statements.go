package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// claim is how the form asks for one kind of statement.
type claim struct {
	kind            model.StatementKind
	subject, reason string
}

func claims() []claim {
	const address = "The resource's address, as in the matrix."
	return []claim{
		{model.JobDead, "The lock's ID.", "How you know, such as the job's status and link."},
		{model.Ours, address, "How you know that nobody else manages it."},
		{model.NotThere, address, "Where you looked."},
		{model.Impact, "The address whose change did it, or empty for the whole run.", "What is broken, and what ties it to this change."},
		{model.CauseFixed, "The address that failed, or empty for the whole run.", "What was changed, and by whom."},
		{model.Unlocked, "Leave this empty. It counts only where the lock cannot be read.", "Where you looked."},
		{model.Approved, "The new plan's file, or empty for the case's fresh plan.", "Why the plan had to change. You will see the difference before it is recorded."},
		{model.LossAccepted, address, "Why the data is not needed, or where its backup is."},
		{model.Repeatable, address, "Why that does no harm."},
		{model.ValuesSet, address, "Who set them, or how you checked."},
		{model.Waived, "The source, such as activity_log.", "What you checked in its place."},
	}
}

// says words a kind of statement as a sentence.
func says(kind model.StatementKind) string {
	claim := report.StatementClaim(kind)
	return strings.ToUpper(claim[:min(len(claim), 1)]) + claim[min(len(claim), 1):]
}

func claimIndex(kind model.StatementKind) int {
	return slices.IndexFunc(claims(), func(c claim) bool { return c.kind == kind })
}

type statementsPane struct {
	s *session
	cursor
}

func (p *statementsPane) list() []model.Statement {
	if d := p.s.data.Diagnosis; d != nil {
		return d.Statements
	}
	return nil
}

func (p *statementsPane) move(by int) { p.cursor.move(by, len(p.list())) }

func (p *statementsPane) items() (count, current int, text func(int) string) {
	all := p.list()
	return len(all), p.at, func(i int) string { return joined(" ", all[i].By, says(all[i].Kind), all[i].Subject, all[i].Reason) }
}

func (p *statementsPane) bindings() []binding {
	keys := []binding{bind("a", "record a statement", func() tea.Cmd { return p.s.attest(nil) }, "enter")}
	if list := p.list(); p.at < len(list) && !list[p.at].Withdraws && !withdrawn(list, p.at) {
		keys = append(keys, bind("u", "withdraw", func() tea.Cmd { return p.s.withdraw(list[p.at]) }))
	}
	return keys
}

func withdrawn(list []model.Statement, i int) bool {
	return slices.ContainsFunc(list[i+1:], func(later model.Statement) bool {
		return later.Withdraws && later.Kind == list[i].Kind && later.Subject == list[i].Subject
	})
}

func (p *statementsPane) view(width, height int) []string {
	s := p.s
	if s.data.Diagnosis == nil {
		return s.nothingYet(width)
	}
	out := s.doc(min(width, 120))
	out.text(s.th.muted, "A statement records something that only a person knows. It counts as evidence, under your name, and tftriage cannot check it.")
	out.gap()
	if len(p.list()) == 0 {
		out.text(s.th.plain, pick(s.data.ReadOnly == "", "None is recorded. Press a to state that:", "None is recorded. In a case of your own you can state that:"))
		for _, c := range claims() {
			out.hang(s.th.muted("• "), s.th.plain, says(c.kind))
		}
		out.gap()
		out.text(s.th.muted, s.data.ReadOnly)
	}
	return append(out.lines, p.blocks(len(p.list()), height-len(out.lines), func(i int) []string {
		item := s.doc(out.width)
		s.addStatement(item, s.th.pointer(i == p.at), i)
		return item.lines
	})...)
}

func (s *session) addStatement(out *doc, prefix string, i int) {
	list := s.data.Diagnosis.Statements
	st := list[i]
	verb, paint := " states: ", s.th.bold
	if st.Withdraws {
		verb = " withdraws: "
	} else if withdrawn(list, i) {
		verb, paint = " stated, since withdrawn: ", s.th.muted
	}
	out.hang(prefix, paint, st.By+verb+says(st.Kind))
	out.field(2, "about", st.Subject)
	out.field(2, "reason", "“"+st.Reason+"”")
	out.field(2, "time", text.Instant(st.At))
}
