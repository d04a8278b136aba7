package applylog

import (
	"cmp"
	"hash/fnv"
	"slices"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog/commands"
)

// attempt is one run of apply in one unit.
type attempt struct {
	ops         []*operation
	errors      []*diagnostic
	imported    []doneImport
	markers     []marker
	invocations []model.Invocation
	// line is where it starts. preview is nil where the log lacks its plan.
	line    int
	command *commands.Command
	preview *preview
	// started and byKey index ops and errors while the attempt is the current one.
	started map[uint64]bool
	byKey   map[uint64]*diagnostic

	start, end time.Time
	announced  bool // the log shows its command
	planned    bool // it stopped while planning
	complete   bool // it printed "Apply complete!" or "Destroy complete!"
	destroyed  bool // it printed "Destroy complete!"
	failed     bool // it printed errors of Terraform's own
	mixed      bool // its lines are interleaved with the next attempt's, as when several units share one log
}

func (u *unit) current() *attempt {
	if len(u.attempts) == 0 {
		return nil
	}
	return u.attempts[len(u.attempts)-1]
}

func (u *unit) newAttempt() *attempt {
	u.dropEcho()
	if last := u.current(); last != nil {
		last.started, last.byKey = nil, nil
	}
	a := &attempt{announced: u.announced, start: cmp.Or(u.expectedAt, u.p.stepStart), line: u.p.number, command: u.job.Applying()}
	a.preview = u.claimPreview(a.command)
	u.expecting, u.announced, u.planned, u.expectedAt = false, false, false, time.Time{}
	u.attempts = append(u.attempts, a)
	u.p.memory.used += attemptSize
	return a
}

// dropEcho removes the current attempt if it is a wrapper's copy of the one
// before. A real retry does not complete the same things in the same times.
func (u *unit) dropEcho() {
	n := len(u.attempts)
	if n < 2 {
		return
	}
	first, second := u.attempts[n-2], u.attempts[n-1]
	completed := func(o *operation) bool { return o.Outcome == model.Completed }
	same := slices.EqualFunc(first.ops, second.ops, func(a, b *operation) bool {
		return a.Slot == b.Slot && a.Action == b.Action && a.ID == b.ID && a.Elapsed == b.Elapsed && completed(a) == completed(b)
	})
	if !same || second.announced || second.complete != first.complete || !slices.ContainsFunc(second.ops, completed) {
		return
	}
	printed := map[uint64]bool{}
	for _, d := range first.errors {
		printed[d.key] = true
	}
	if slices.ContainsFunc(second.errors, func(d *diagnostic) bool { return !printed[d.key] }) {
		return
	}
	u.release(second)
	u.attempts[n-1] = nil
	u.attempts = u.attempts[:n-1]
}

// isOver reports whether Terraform has completed, failed or been killed. It starts no operation after that.
func (a *attempt) isOver() bool { return a.complete || a.failed || slices.Contains(a.markers, kill) }

func (a *attempt) saw(t time.Time) {
	if t.IsZero() {
		return
	}
	if t.After(a.end) {
		a.end = t
	}
	if a.start.IsZero() || t.Before(a.start) {
		a.start = t
	}
}

func (a *attempt) add(o *operation) {
	if a.started == nil {
		a.started = map[uint64]bool{}
	}
	o.attempt = a
	a.ops = append(a.ops, o)
	a.started[o.identity()] = true
}

func (a *attempt) addError(d *diagnostic) {
	if a.byKey == nil {
		a.byKey = map[uint64]*diagnostic{}
	}
	a.errors = append(a.errors, d)
	a.byKey[d.key] = d
	if d.isTerraforms() {
		a.failed = true
		a.saw(d.at)
	}
}

// absorbs reports whether d repeats an error of this attempt, and counts it if so. Once a new command has begun, only an
// operation's error is taken for a repeat, since that command has started no operation that could have failed.
func (a *attempt) absorbs(d *diagnostic, newCommand bool) bool {
	first := a.byKey[d.key]
	if first == nil || newCommand && first.op == nil {
		return false
	}
	first.copies++
	return true
}

// identity tells operations apart. Two objects at one address can be destroyed under the same label.
func (o *operation) identity() uint64 {
	if o.Action == model.Delete {
		return identify(o.Slot, o.Action, o.ID)
	}
	return identify(o.Slot, o.Action, "")
}

func identify(slot model.Slot, action model.Action, id string) uint64 {
	return hash(string(slot.Address), slot.Deposed, string(action), id)
}

func hash(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write([]byte(part))
		h.Write([]byte{0})
	}
	return h.Sum64()
}
