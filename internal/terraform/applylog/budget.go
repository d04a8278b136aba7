package applylog

import (
	"slices"

	"tftriage/internal/model"
)

// budget bounds what is kept of a log, in estimated bytes.
type budget struct {
	limit, used, omitted int
	// context counts the plans, refreshes and commands, which have a share of their own.
	context int
}

// spendOnContext reports whether there is still room for plans, refreshes and commands.
func (p *parser) spendOnContext(bytes int) bool {
	p.memory.context += bytes
	return p.memory.context <= p.memory.limit/4
}

// The fixed cost of each record, with its share of the indexes. An error's
// includes what it grows to once it is taken apart and explained.
const (
	attemptSize    = 700
	operationSize  = 300
	diagnosticSize = 2500
)

func (o *operation) size() int { return operationSize + len(o.Address) + len(o.Deposed) + len(o.ID) }
func (d *diagnostic) size() int {
	return diagnosticSize + 2*len(d.text) + len(d.address) + len(d.block) + len(d.importID)
}

func importSize(address model.Address) int { return 32 + len(address) }

// spend accounts for a record. Past the limit it frees half of the memory, dropping what matters least first: earlier
// attempts, then completed operations, then the oldest of the rest.
func (p *parser) spend(bytes int) {
	m := &p.memory
	if m.used += bytes; m.used <= m.limit {
		return
	}
	over := func() bool { return m.used > m.limit/2 }
	for _, u := range p.units {
		n := 0
		for ; n < len(u.attempts)-1 && over(); n++ {
			m.omitted += u.release(u.attempts[n])
		}
		u.attempts = slices.Clone(u.attempts[n:])
		u.forgotten += n
	}
	for _, all := range []bool{false, true} {
		for _, u := range p.units {
			if a := u.current(); a != nil && over() {
				m.omitted += u.thin(a, over, all)
			}
		}
	}
}

// release frees an attempt, and returns how many records it held.
func (u *unit) release(a *attempt) int {
	u.p.memory.used -= attemptSize
	return max(1, u.thin(a, func() bool { return true }, true))
}

// thin drops an attempt's oldest records while more returns true, and returns how many it dropped. Unless all is set, it keeps
// errors and unfinished operations.
func (u *unit) thin(a *attempt, more func() bool, all bool) int {
	m, before := &u.p.memory, len(a.ops)+len(a.errors)+len(a.imported)
	for _, i := range a.imported {
		m.used -= importSize(i.address)
	}
	a.imported = nil
	a.ops = slices.Clone(slices.DeleteFunc(a.ops, func(o *operation) bool {
		if !more() || !all && o.Outcome != model.Completed {
			return false
		}
		m.used -= o.size()
		if o.Outcome != model.Completed {
			u.close(o)
		}
		return true
	}))
	a.errors = slices.Clone(slices.DeleteFunc(a.errors, func(d *diagnostic) bool {
		if !more() || !all {
			return false
		}
		m.used -= d.size()
		return true
	}))
	dropped := before - len(a.ops) - len(a.errors)
	if dropped == 0 || a.started == nil && a.byKey == nil {
		return dropped
	}
	// A map does not shrink when entries are deleted, so the indexes are rebuilt.
	a.started, a.byKey = make(map[uint64]bool, len(a.ops)), make(map[uint64]*diagnostic, len(a.errors))
	for _, o := range a.ops {
		a.started[o.identity()] = true
	}
	for _, d := range a.errors {
		a.byKey[d.key] = d
	}
	return dropped
}
