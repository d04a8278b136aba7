package applylog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// settled is an attempt whose errors have been turned into failures.
type settled struct {
	*attempt
	failures []model.Failure
	// strays are errors that may be another tool's.
	strays []model.Failure
	ended  bool
}

// finish puts the log together.
func (p *parser) finish() (*model.ApplyLog, error) {
	p.flushLine()
	for _, u := range p.units {
		u.flush()
	}
	var applies []*oneApply
	for _, u := range p.units {
		attempts := u.settle()
		for _, s := range attempts {
			p.terraform = p.terraform || slices.ContainsFunc(s.errors, (*diagnostic).isTerraforms) ||
				slices.ContainsFunc(s.failures, func(f model.Failure) bool { return f.Cause != model.CauseInterrupted })
		}
		applies = append(applies, u.applies(attempts)...)
	}
	if !p.terraform && (p.tool == "" || len(applies) == 0) {
		return nil, ErrNotALog
	}
	log := p.logOf(applies...)
	if len(applies) > 1 {
		slices.SortStableFunc(applies, func(a, b *oneApply) int { return cmp.Compare(a.attempts[0].line, b.attempts[0].line) })
		for _, ap := range applies {
			log.Applies = append(log.Applies, p.logOf(ap))
		}
	}
	return log, nil
}

func (p *parser) logOf(applies ...*oneApply) *model.ApplyLog {
	log := &model.ApplyLog{Tool: p.tool, Version: p.version, Omitted: p.memory.omitted}
	log.Ended, log.Succeeded = len(applies) > 0 && log.Omitted == 0, len(applies) > 0
	operations := 0
	for _, ap := range applies {
		for _, s := range ap.attempts {
			operations += len(s.ops)
		}
	}
	log.Operations = slices.Grow(log.Operations, operations)
	switch len(applies) {
	case 0:
		p.describePlanJob(log)
	case 1:
		applies[0].report(log, "")
		applies[0].describe(log)
	default:
		for _, ap := range applies {
			ap.report(log, ap.name)
		}
	}
	slices.SortStableFunc(log.Operations, func(a, b model.Operation) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(log.Failures, func(a, b model.Failure) int { return cmp.Compare(a.Line, b.Line) })
	return log
}

// settle returns the unit's attempts, without those that hold only other tools' errors.
func (u *unit) settle() []settled {
	u.dropEcho()
	u.open = nil
	var all []settled
	var strays []model.Failure
	for _, a := range u.attempts {
		s := a.settle()
		strays = s.strays
		if len(a.ops)+len(a.imported)+len(a.invocations)+len(s.failures) > 0 || a.complete || a.announced {
			all = append(all, s)
		}
		for _, d := range a.errors {
			if strings.Contains(d.text, "OpenTofu") || strings.Contains(d.text, "tofu state push") {
				u.p.tool = "tofu"
			}
		}
	}
	if n := len(all); n > 0 && u.boxOpen && !all[n-1].complete {
		all[n-1].ended = false
	}
	// An apply that was announced and printed nothing more may have done anything.
	if u.announced && len(all) > 0 {
		return append(all, settled{attempt: &attempt{line: u.p.number, command: u.job.Applying()}})
	}
	if len(all) == 0 && len(strays) > 0 && u.p.terraform && len(u.p.units) == 1 {
		all = append(all, settled{attempt: u.current()})
	}
	if n := len(all) - 1; n >= 0 && len(all[n].failures) == 0 && !all[n].complete {
		all[n].failures = strays
	}
	return all
}

func (ap *oneApply) report(log *model.ApplyLog, name string) {
	attempts := ap.attempts
	log.Imported = append(log.Imported, lastImports(attempts)...)
	for i, s := range attempts {
		number := ap.forgotten + i + 1
		log.Invocations = append(log.Invocations, s.invocations...)
		for _, o := range s.ops {
			o.Attempt, o.Unit = number, name
			log.Operations = append(log.Operations, o.Operation)
		}
		for _, f := range s.failures {
			f.Attempt, f.Unit = number, name
			log.Failures = append(log.Failures, f)
		}
		log.Attempts = max(log.Attempts, number)
		widen(log, s.start, s.end)
		if !s.ended {
			log.Unfinished++
		}
		if i == len(attempts)-1 || s.mixed {
			log.Ended = log.Ended && s.ended
			log.Succeeded = log.Succeeded && s.ended && len(s.failures) == 0
		}
	}
}

func widen(log *model.ApplyLog, start, end time.Time) {
	if !start.IsZero() && (log.Start.IsZero() || start.Before(log.Start)) {
		log.Start = start
	}
	if end.After(log.End) {
		log.End = end
	}
}

// settle gives each error its resource, cause and stage, and decides whether the attempt ended.
func (a *attempt) settle() settled {
	s := settled{attempt: a}
	var reports []*report
	var markers []*diagnostic
	inScript := false
	for _, d := range a.errors {
		if d.marker != noMarker {
			markers = append(markers, d)
			continue
		}
		r := newReport(d)
		// A line of a script's output that starts with "Error:" looks like a new error, until the script's box has closed.
		r.afterScript = inScript && !d.sourced
		inScript = (r.afterScript || cause.HidesScriptOutput(d.text)) && (!d.framed || d.cut)
		if d.isTerraforms() || r.isRunLevel() {
			reports = append(reports, r)
		} else {
			s.strays = append(s.strays, r.failure())
		}
	}
	a.blameDroppedCalls(reports)
	s.ended = a.complete || len(reports) > 0
	// An error that was cut off before its resource and its cause explains no operation, so they all stay in flight.
	if n := len(reports) - 1; n >= 0 && len(a.ops) > 0 && reports[n].saysNothing() {
		reports, s.ended = reports[:n], false
	}
	for _, r := range attribute(reports, a.ops) {
		s.ended = s.ended && !r.isCut() && !strings.HasPrefix(r.own, "operationcanceled")
		s.add(r.failure())
		a.saw(r.at)
	}
	for _, o := range a.ops {
		if o.Outcome == model.Failed && !o.explained {
			s.add(model.Failure{Slot: o.Slot, Cause: model.CauseUnknown, ID: o.ID, At: o.End, Line: o.Line,
				Message: "The operation failed, and the log does not hold its error."})
		}
		s.ended = s.ended && (o.Outcome == model.Completed || o.explained)
	}
	s.ended = s.ended && !slices.ContainsFunc(a.invocations, func(i model.Invocation) bool { return i.Outcome == model.InFlight })
	for _, d := range markers {
		s.addMarker(d)
	}
	return s
}

// blameDroppedCalls finds the calls that a dying provider dropped. Terraform
// reports them as cancelled, just as it does after an interrupt.
func (a *attempt) blameDroppedCalls(reports []*report) {
	dropped := func(r *report) bool { return r.startsWith("requestcancelled", "rpcerror:code=canceled") }
	crashed := slices.Contains(a.markers, crash) || slices.ContainsFunc(reports, func(r *report) bool { return r.cause == model.CauseProviderCrash })
	stopped := len(a.markers) > 0 || slices.ContainsFunc(reports, func(r *report) bool { return r.cause == model.CauseInterrupted && !dropped(r) })
	for _, r := range reports {
		if dropped(r) && (crashed || !stopped) {
			r.cause = model.CauseProviderCrash
		}
	}
}

// addMarker records an interrupt, a kill or a crash as a failure, unless it came after Terraform had ended.
func (s *settled) addMarker(d *diagnostic) {
	if s.ended && (d.marker == kill || s.complete) {
		return
	}
	c := model.CauseInterrupted
	if d.marker == crash {
		c = model.CauseProviderCrash
	}
	s.saw(d.at)
	s.add(model.Failure{Cause: c, Message: strings.ToValidUTF8(d.text, ""), At: d.at, Line: d.line})
}

// add keeps one failure for each known cause of the whole run. A lock that
// could not be released is a part of the failure to save the state.
func (s *settled) add(f model.Failure) {
	const lookBack = 64
	for i := len(s.failures) - 1; f.Address == "" && i >= max(0, len(s.failures)-lookBack); i-- {
		switch first := &s.failures[i]; {
		case first.Address != "":
		case first.Cause == model.CauseStateNotSaved && strings.HasPrefix(cause.Fold(f.Message), "errorreleasing"):
			first.Message += "\nThe state lock was not released either."
			return
		case first.Cause == f.Cause && (!f.Cause.OfResource() || first.Message == f.Message):
			first.AzureCode = cmp.Or(first.AzureCode, f.AzureCode)
			return
		}
	}
	s.failures = append(s.failures, f)
}
