package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// cannotAdd says why nothing can be added to the case; "" if it can.
func (s *session) cannotAdd() string {
	if s.data.Diagnosis == nil {
		return "There is no case yet. Press r to collect the evidence."
	}
	return s.data.ReadOnly
}

// attest opens the statement form, about a row if one is given.
func (s *session) attest(row *model.Row) tea.Cmd { return s.askStatement(s.likelyKind(row), "", row) }

// askStatement opens the form on a kind and, unless it is "", a subject.
func (s *session) askStatement(first model.StatementKind, about string, row *model.Row) tea.Cmd {
	if why := s.cannotAdd(); why != "" {
		return s.refuse(why)
	}
	kind := &field{label: "I state", chosen: max(claimIndex(first), 0)}
	subject, name, reason := textField("About", "", ""), s.nameField(), textField("Reason", "", "")
	for _, c := range claims() {
		kind.options = append(kind.options, says(c.kind))
	}
	kind.changed = func() {
		c := claims()[kind.chosen]
		subject.note, reason.note = c.subject, c.reason
		setText(&subject.text, s.likelySubject(c.kind, row))
	}
	kind.changed()
	if about != "" {
		setText(&subject.text, about)
	}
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
	if st.Kind == model.Approved && !st.Withdraws {
		return s.confirmApproval(f, st)
	}
	return f.save(func() error { return s.service.Attest(st, "") }, func() tea.Cmd { return s.recorded(st) })
}

func (s *session) recorded(st model.Statement) tea.Cmd {
	s.opts.Operator = st.By
	if st.Kind == model.Approved {
		s.show(s.tab) // a check that was made before the approval is out of date
	}
	s.say("Recorded at " + text.Clock(st.At) + ". The verdict takes it into account.")
	return s.load()
}

// confirmApproval shows how the plan differs from the approved one, and records the approval only after that.
// The form's subject is the plan's file.
func (s *session) confirmApproval(f *form, st model.Statement) tea.Cmd {
	plan := st.Subject
	st.Subject = ""
	var differences []model.Finding
	approve := func() tea.Cmd {
		s.back()
		s.push(f) // the form shows the error, if there is one
		return f.save(func() error { return s.service.Attest(st, plan) }, func() tea.Cmd { return s.recorded(st) })
	}
	return f.save(func() (err error) {
		differences, err = s.service.Difference(plan)
		return err
	}, func() tea.Cmd {
		return s.openDoc(func(out *doc) {
			out.heading("What you are about to approve")
			out.text(s.th.plain, pick(len(differences) == 0, "The plan does nothing beyond what the run's plan approved.", "The plan differs from the one that was approved for the run:"))
			s.addFindings(out, s.th.warn("~ "), differences)
		}, bind("enter", "approve it", approve))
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
	case kind == model.Approved:
		return s.savedPlan()
	case kind == model.Unlocked, kind == model.Waived:
	case row != nil:
		return string(row.Address)
	case kind == model.Ours:
		if i := slices.IndexFunc(s.data.rows, func(r model.Row) bool { return r.Class == model.ClassAmbiguousOwner }); i >= 0 {
			return string(s.data.rows[i].Address)
		}
	}
	return ""
}
