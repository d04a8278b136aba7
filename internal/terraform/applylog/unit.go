package applylog

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog/commands"
)

// unit is one stream of Terraform's output: the whole log, a job or a Terragrunt unit.
type unit struct {
	p    *parser
	name unitName
	// folder and workspace are what Terragrunt or Atlantis says of the unit.
	folder, workspace string
	job               *commands.Job
	// preview is the latest one. sawVersion is true once -json output has begun, until its plan starts.
	preview    *preview
	sawVersion bool

	// The progress line, the JSON line and the error that are still being read.
	begun   line
	begunAs progress
	json    line
	block   *block

	boxOpen   bool // a box has begun, but its title has not been seen
	inRecord  bool // the current lines are PowerShell's error record
	inHeredoc bool // the current lines are a heredoc in a plan
	afterText bool // the last line was not blank

	attempts []*attempt
	// forgotten counts the attempts that were dropped to stay within the memory limit.
	forgotten int
	// open holds the operations that have not ended, by openKey.
	open map[string][]*operation

	expecting  bool // a new command has begun since the last event
	announced  bool // that command is an apply
	planned    bool // that command has refreshed or planned
	expectedAt time.Time
}

type operation struct {
	model.Operation
	attempt *attempt
	// joined is true if the address was put together from several lines.
	joined    bool
	explained bool
}

func newUnit(p *parser, name unitName) *unit {
	if p.jobs[name.job] == nil {
		p.jobs[name.job] = &commands.Job{}
	}
	return &unit{p: p, name: name, folder: name.dir, job: p.jobs[name.job], open: map[string][]*operation{}}
}

func (u *unit) flush() {
	u.flushJSON()
	u.flushProgress()
	u.closeBlock(false)
}

// expect notes that whatever comes next belongs to a new command.
func (u *unit) expect(l line, apply bool) {
	u.p.recap = false
	if at := parseStamp(l.stamp); apply || !u.announced {
		u.expectedAt = at
	}
	u.planned = u.planned && !apply
	u.expecting, u.announced = true, u.announced || apply
}

// record takes a progress line.
func (u *unit) record(l line, pr progress) {
	if pr.kind == addressOnly {
		return
	}
	u.p.terraform = true
	pr.Address = canonical(pr.Address)
	if u.block != nil && (u.block.bar == "" || pr.kind == started || pr.kind == reading || pr.kind == refreshing || pr.kind == importing) {
		u.closeBlock(false)
	}
	if pr.Address.IsData() {
		return
	}
	switch pr.kind {
	case reading, refreshing, importing:
		u.beginImport(pr)
		if pr.kind == refreshing {
			u.noteRefresh(l, pr)
		}
		// Terraform does not refresh in the middle of an apply. Imports come in either phase.
		if a := u.current(); a == nil || a.isOver() {
			u.planned = true
			u.expecting = true
		}
	case imported:
		u.noteImport(l, pr.Address)
	case started:
		u.start(l, pr)
	case cutVerb:
		if pr.action != "" && u.find(pr, l.joined) == nil {
			u.start(l, pr)
		}
	case provisioning:
		if o := u.find(pr, l.joined); o != nil {
			o.Provisioned = true
		}
	default:
		u.advance(u.find(pr, l.joined), l, pr)
	}
}

// openKey leaves out spaces, which wrapping can lose from a key.
func openKey(a model.Address) string { return strings.ReplaceAll(string(a), " ", "") }

// find returns the open operation that a line speaks of. Only the first line of
// a deposed object's destroy is sure to carry its key.
func (u *unit) find(pr progress, joined bool) *operation {
	var found *operation
	best := -1
	for _, o := range u.open[openKey(pr.Address)] {
		exact := o.Address == pr.Address
		if pr.action != "" && o.Action != pr.action || pr.Deposed != "" && o.Deposed != pr.Deposed || !exact && !joined && !o.joined {
			continue
		}
		score := 0
		for _, good := range []bool{exact, o.attempt == u.current(), o.Deposed == pr.Deposed} {
			if score *= 2; good {
				score++
			}
		}
		if score > best {
			found, best = o, score
		}
	}
	if found != nil && found.Address != pr.Address && found.joined && (!joined || len(pr.Address) > len(found.Address)) {
		found.Address, found.joined = model.Address(strings.Clone(string(pr.Address))), joined
	}
	return found
}

// start records an operation. A retry is not always announced, so a new attempt also begins when an operation starts after
// Terraform's errors, or starts for the second time.
func (u *unit) start(l line, pr progress) *operation {
	o := &operation{joined: l.joined, Operation: model.Operation{
		Slot:   model.Slot{Address: model.Address(strings.Clone(string(pr.Address))), Deposed: strings.Clone(pr.Deposed)},
		Action: pr.action, Outcome: model.InFlight, ID: strings.Clone(pr.id), Line: l.number,
	}}
	if at := parseStamp(l.stamp); !at.IsZero() {
		o.Start = at.Add(-pr.elapsed)
	}
	a := u.current()
	if a == nil || u.expecting || a.isOver() || a.started[o.identity()] {
		a = u.newAttempt()
	}
	u.p.recap = false
	a.add(o)
	a.saw(o.Start)

	const mostAtOneAddress = 32
	key := openKey(o.Address)
	others := slices.DeleteFunc(u.open[key], func(old *operation) bool { return old.attempt != a && old.Slot == o.Slot })
	u.open[key] = append(others[max(0, len(others)-mostAtOneAddress):], o)
	u.p.spend(o.size())
	return o
}

// advance takes a later line of an operation, whose start a cut log may lack.
func (u *unit) advance(o *operation, l line, pr progress) {
	if o == nil {
		// Standard error can overtake the last lines of standard output.
		if a := u.current(); a != nil && !u.expecting && a.started[identify(pr.Slot, pr.action, "")] {
			return
		}
		o = u.start(l, pr)
	}
	at := parseStamp(l.stamp)
	u.resume(o).saw(at)
	o.Elapsed = max(o.Elapsed, pr.elapsed)
	if pr.kind == running {
		return
	}
	if o.ID == "" && pr.id != "" {
		o.ID = strings.Clone(pr.id)
		defer u.p.spend(len(o.ID))
	}
	o.End, o.Outcome = at, model.Completed
	if pr.kind == errored {
		// It stays open for the error that says why.
		o.Outcome = model.Failed
		return
	}
	u.close(o)
}

// resume returns the attempt of an operation that has just printed progress. If a new command seemed to have begun, that
// command belonged to another unit, whose lines have no prefix.
func (u *unit) resume(o *operation) *attempt {
	u.expecting, u.announced = false, false
	if a := u.current(); o.attempt != a {
		o.attempt.mixed = true
	}
	return o.attempt
}

func (u *unit) close(o *operation) {
	key := openKey(o.Address)
	if left := slices.DeleteFunc(u.open[key], func(other *operation) bool { return other == o }); len(left) > 0 {
		u.open[key] = left
	} else {
		delete(u.open, key)
	}
}

func (u *unit) complete(l line) {
	a := u.current()
	if a == nil || u.expecting || a.failed {
		a = u.newAttempt()
	}
	a.complete, a.destroyed = true, strings.HasPrefix(l.text, "Destroy")
	a.saw(parseStamp(l.stamp))
	u.p.spend(0)
}
