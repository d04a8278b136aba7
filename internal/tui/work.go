package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// work runs one slow job that only reads, and then opens a page with its result. If the user is typing by then, it only says
// that the job has ended.
func work[T any](s *session, doing string, job func(context.Context) (T, error), show func(T) tea.Cmd) tea.Cmd {
	switch why := s.cannotAdd(); {
	case why != "":
		return s.refuse(why)
	case s.working != "":
		return nil
	case s.collect.busy():
		return s.refuse(stillCollecting)
	}
	s.working = doing
	return tea.Batch(s.spinner.Tick, s.tasks.start(func() result {
		found, err := job(s.tasks.ctx)
		return func() tea.Cmd {
			s.working = ""
			switch {
			case err != nil:
				return s.refuse(explain(err))
			case s.typist() != nil:
				return tea.Batch(s.say("Finished: "+doing), s.load())
			}
			s.show(s.tab)
			return tea.Batch(show(found), s.load())
		}
	}))
}

func (s *session) rehearse() tea.Cmd {
	return work(s, "Rehearsing the imports in a scratch copy.", s.service.Rehearse, func(r *model.Rehearsal) tea.Cmd {
		var keys []binding
		if s.steps.rehearsed = r.Error == ""; s.steps.rehearsed {
			keys = append(keys, bind("enter", "write the import blocks", func() tea.Cmd { return s.write(incident.ImportBlocks) }, "d"))
		}
		return s.openDoc(func(out *doc) { s.addRehearsal(out, r) }, keys...)
	})
}

func (s *session) preview() tea.Cmd {
	return work(s, "Planning your checkout in a scratch copy.", s.service.Preview, func(plan *incident.PlanView) tea.Cmd {
		return s.openDoc(func(out *doc) { s.addPlan(out, plan) },
			bind("a", "approve this plan", func() tea.Cmd { return s.askStatement(model.Approved, plan.File, nil) }))
	})
}

func (s *session) check(plan string) tea.Cmd {
	by := s.opts.Operator
	job := func(ctx context.Context) (*model.Check, error) { return s.service.Check(ctx, plan, by) }
	return work(s, "Checking the plan against the state and Azure.", job, func(check *model.Check) tea.Cmd {
		return s.openDoc(func(out *doc) { s.addCheck(out, check) })
	})
}

func (s *session) verify() tea.Cmd {
	by := s.opts.Operator
	job := func(ctx context.Context) (*model.Verification, error) { return s.service.Verify(ctx, by) }
	return work(s, "Verifying the recovery.", job, func(v *model.Verification) tea.Cmd {
		if v.Passed {
			return tea.Batch(s.show(tabVerdict), s.say(v.Headline))
		}
		return s.openDoc(func(out *doc) { s.addVerification(out, v) }, bind("v", "verify again", s.verify))
	})
}

func (s *session) addRehearsal(out *doc, r *model.Rehearsal) {
	out.heading("The rehearsal, on a copy of the state")
	if r.Error != "" {
		out.problem("The plan failed: " + r.Error)
	}
	for _, imported := range r.Imports {
		status := map[model.ImportResult]model.Status{
			model.ImportClean: model.Pass, model.ImportReplaces: model.Fail, model.ImportFails: model.Fail,
		}[imported.Result]
		sign, paint := s.th.status(status)
		out.hang(paint(sign+" "), s.th.plain, string(imported.To)+": "+incident.ImportOutcome(imported))
	}
}

func (s *session) addCheck(out *doc, check *model.Check) {
	out.heading("The check of " + check.Plan)
	out.text(pick(check.Passed, s.th.good, s.th.bad), check.Headline)
	s.addFindings(out, s.th.bad("✗ "), check.Findings)
	s.addFindings(out, s.th.warn("! "), check.Warnings)
	out.bullets("Not checked", s.th.plain, check.Unchecked)
	out.bullets("Next", s.th.plain, check.Next)
}

func (s *session) addFindings(out *doc, sign string, findings []model.Finding) {
	for _, f := range findings {
		out.hang(sign, s.th.plain, joined(": ", f.Label(), f.Reason))
	}
}

func (s *session) addVerification(out *doc, v *model.Verification) {
	out.heading("The verification")
	out.text(s.th.bad, v.Headline)
	if s.data.Diagnosis != nil {
		s.addGateEvidence(out, v.Gates)
		s.addGaps(out, "Could not be collected", v.Gaps)
	}
}
