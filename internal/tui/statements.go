package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// claim is how the screens word one kind of statement.
type claim struct {
	kind          model.StatementKind
	says, subject string
	reason        string
}

func claims() []claim {
	return []claim{
		{model.JobDead, "The job that holds the lock has ended", "The lock's ID.", "How you know, such as the job's status and link."},
		{model.Ours, "This object belongs to this stack", "The resource's address, as in the matrix.", "How you know that nobody else manages it."},
		{model.NotThere, "This object does not exist", "The resource's address, as in the matrix.", "Where you looked."},
		{model.Impact, "This change broke the service", "The address whose change did it, or empty for the whole run.", "What is broken, and what ties it to this change."},
		{model.CauseFixed, "The cause of the failure is fixed", "The address that failed, or empty for the whole run.", "What was changed, and by whom."},
		{model.Unlocked, "Nothing holds the lock", "Leave this empty. It counts only where the lock cannot be read.", "Where you looked."},
	}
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
	out.text(s.th.muted, "A statement is what only a person knows. It counts as evidence, under your name, and tftriage cannot check it.")
	out.gap()
	if len(p.list()) == 0 {
		out.text(s.th.plain, pick(s.data.ReadOnly == "", "None is recorded. Press a to state that:", "None is recorded. In a case of your own you can state that:"))
		for _, c := range claims() {
			out.hang(s.th.muted("• "), s.th.plain, c.says)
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
	says := string(st.Kind)
	if n := claimIndex(st.Kind); n >= 0 {
		says = claims()[n].says
	}
	verb, paint := " states: ", s.th.bold
	if st.Withdraws {
		verb = " withdraws: "
	} else if withdrawn(list, i) {
		verb, paint = " stated, since withdrawn: ", s.th.muted
	}
	out.hang(prefix, paint, st.By+verb+says)
	out.field(2, "about", st.Subject)
	out.field(2, "reason", "“"+st.Reason+"”")
	out.field(2, "time", text.Instant(st.At))
}

// cannotAdd says why nothing can be added to the case; "" if it can.
func (s *session) cannotAdd() string {
	if s.data.Diagnosis == nil {
		return "There is no case yet. Press r to collect the evidence."
	}
	return s.data.ReadOnly
}

// attest opens the statement form, about a row if one is given.
func (s *session) attest(row *model.Row) tea.Cmd {
	if why := s.cannotAdd(); why != "" {
		return s.refuse(why)
	}
	kind := &field{label: "I state", chosen: claimIndex(s.likelyKind(row))}
	subject, name, reason := textField("About", "", ""), s.nameField(), textField("Reason", "", "")
	for _, c := range claims() {
		kind.options = append(kind.options, c.says)
	}
	kind.changed = func() {
		c := claims()[kind.chosen]
		subject.note, reason.note = c.subject, c.reason
		setText(&subject.text, s.likelySubject(c.kind, row))
	}
	kind.changed()
	f := &form{
		title: "Record a statement", verb: "record", fields: []*field{kind, subject, name, reason}, draft: reason.value,
		intro: "It is kept with your name and the time, and the verdict is worked out again.",
	}
	f.submit = func() tea.Cmd {
		return s.record(f, model.Statement{Kind: claims()[kind.chosen].kind, Subject: subject.value()}, name, reason)
	}
	return s.ask(f)
}

func (s *session) withdraw(st model.Statement) tea.Cmd {
	if why := s.cannotAdd(); why != "" {
		return s.refuse(why)
	}
	name, reason := s.nameField(), textField("Reason", "", "Why it no longer holds.")
	f := &form{
		title: "Withdraw a statement", verb: "withdraw", fields: []*field{name, reason}, draft: reason.value,
		intro: joined(" ", string(st.Kind), st.Subject) + " stays in the record, and no longer counts.",
	}
	st.Withdraws = true
	f.submit = func() tea.Cmd { return s.record(f, st, name, reason) }
	return s.ask(f)
}

func (s *session) nameField() *field {
	return textField("Your name", s.opts.Operator, "The change record names you as its source.")
}

func (s *session) record(f *form, st model.Statement, name, reason *field) tea.Cmd {
	st.By, st.Reason, st.At = name.value(), reason.value(), s.opts.Now().UTC().Truncate(time.Second)
	switch {
	case st.By == "":
		return f.reject(name, "A statement needs a name.")
	case st.Reason == "":
		return f.reject(reason, "A statement needs a reason, for the person who reviews it.")
	}
	return f.save(func() error { return s.service.Attest(st) }, func() tea.Cmd {
		s.opts.Operator = st.By
		s.say("Recorded at " + text.Clock(st.At) + ". The verdict takes it into account.")
		return s.load()
	})
}

// likelyKind is the option that the form starts on. It only saves a key or two.
func (s *session) likelyKind(row *model.Row) model.StatementKind {
	switch {
	case row != nil && row.Class == model.ClassAmbiguousOwner:
		return model.Ours
	case row != nil && row.Failure == nil:
		return model.Impact
	case row == nil && s.data.Locked:
		return model.JobDead
	case row == nil && s.data.counts[model.ClassAmbiguousOwner] > 0:
		return model.Ours
	}
	return model.CauseFixed
}

func (s *session) likelySubject(kind model.StatementKind, row *model.Row) string {
	switch {
	case kind == model.JobDead:
		return s.data.LockID
	case kind == model.Unlocked:
	case row != nil:
		return string(row.Address)
	case kind == model.Ours:
		if i := slices.IndexFunc(s.data.rows, func(r model.Row) bool { return r.Class == model.ClassAmbiguousOwner }); i >= 0 {
			return string(s.data.rows[i].Address)
		}
	}
	return ""
}
