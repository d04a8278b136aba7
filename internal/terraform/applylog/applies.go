package applylog

import (
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

// oneApply is an apply of one stack, with its retries.
type oneApply struct {
	unit     *unit
	attempts []settled
	// forgotten counts the earlier attempts that were dropped to stay within the memory limit.
	forgotten int
	// name distinguishes this apply from the others in the log.
	name string
}

// applies sorts a unit's attempts into applies. An attempt is a retry of the
// latest apply that did not complete, unless the log shows that it is on another state.
func (u *unit) applies(attempts []settled) []*oneApply {
	const lookBack = 16
	var all []*oneApply
	for _, s := range attempts {
		u.p.findPreview(u, s.attempt)
		var retried *oneApply
		for _, ap := range all[max(0, len(all)-lookBack):] {
			if last := ap.attempts[len(ap.attempts)-1]; !last.complete && !areOnOtherStates(last.attempt, s.attempt) {
				retried = ap
			}
		}
		if retried == nil {
			retried = &oneApply{unit: u, name: strings.Trim(u.name.job+" "+u.name.dir, " ")}
			all = append(all, retried)
		}
		retried.attempts = append(retried.attempts, s)
	}
	for i, ap := range all {
		if i == 0 {
			ap.forgotten = u.forgotten
		}
		if len(all) > 1 {
			ap.name = strings.TrimLeft(ap.name+" apply "+strconv.Itoa(i+1), " ")
		}
	}
	return all
}

func areOnOtherStates(a, b *attempt) bool {
	if a.command != nil && b.command != nil && a.command.Verb != "" && b.command.Verb != "" {
		// The retry of a saved plan shows no variables of its own.
		if setUpDiffers(a.settings(), b.settings()) && setUpDiffers(a.command.Settings, b.command.Settings) {
			return true
		}
	}
	if b.preview == nil {
		return false
	}
	earlier, later := a.objects(), b.objects()
	shared := false
	for address, now := range later {
		then, known := earlier[address]
		shared = shared || known
		if !then.changed && then.id != "" && (now.found && now.id != "" && !strings.EqualFold(now.id, then.id) || then.found && now.new) {
			return true
		}
	}
	return !shared && a.preview != nil && len(earlier) > 0 && len(later) > 0
}

func setUpDiffers(a, b model.RunSettings) bool {
	files := func(s model.RunSettings) []model.Setting {
		return slices.DeleteFunc(slices.Clone(s.Variables), func(v model.Setting) bool { return v.File == "" })
	}
	return a.Dir != b.Dir || a.Workspace != b.Workspace || !slices.Equal(a.BackendConfig, b.BackendConfig) || !slices.Equal(files(a), files(b))
}

// sighting is what one attempt shows of an address.
type sighting struct {
	id      string
	found   bool // the state held it
	new     bool // the state did not hold it, and the plan creates it
	changed bool // an update or a delete started
}

func (a *attempt) objects() map[model.Address]sighting {
	all := map[model.Address]sighting{}
	if v := a.preview; v != nil {
		if v.plan != nil {
			for i := range v.plan.Changes {
				all[v.plan.Changes[i].Address] = sighting{new: v.plan.Changes[i].Action == model.Create}
			}
		}
		for _, o := range v.refreshed {
			if o.Deposed == "" {
				all[o.Address] = sighting{id: o.ID, found: true}
			}
		}
	}
	for _, o := range a.ops {
		s := all[o.Address]
		// An update can change an ID too, as a new version of a Key Vault secret does.
		if s.changed = s.changed || o.Action != model.Create; !s.found {
			s.id = o.ID
		}
		all[o.Address] = s
	}
	return all
}
