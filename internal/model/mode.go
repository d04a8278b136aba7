package model

import (
	"cmp"
	"slices"
	"strings"
)

// Mode holds the flags that change which plan Terraform makes. The zero value is a normal plan.
type Mode struct {
	Destroy  bool     `json:"destroy,omitempty"`
	Targets  []string `json:"targets,omitempty" redact:"id"`
	Excludes []string `json:"excludes,omitempty" redact:"id"`
	Replaces []string `json:"replaces,omitempty" redact:"id"`
}

// Partial reports whether the plan covers only a part of the stack.
func (m Mode) Partial() bool { return len(m.Targets)+len(m.Excludes) > 0 }

// Flags returns the mode as arguments for `terraform plan`.
func (m Mode) Flags() []string {
	var flags []string
	if m.Destroy {
		flags = append(flags, "-destroy")
	}
	for _, kind := range []struct {
		flag      string
		addresses []string
	}{{"-target=", m.Targets}, {"-exclude=", m.Excludes}, {"-replace=", m.Replaces}} {
		for _, address := range kind.addresses {
			flags = append(flags, kind.flag+address)
		}
	}
	return flags
}

func (m Mode) with(other Mode) Mode {
	union := func(x, y []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(x, y)))) }
	return Mode{m.Destroy || other.Destroy, union(m.Targets, other.Targets), union(m.Excludes, other.Excludes), union(m.Replaces, other.Replaces)}
}

// Mode returns what a plan shows of the flags that it was made with. Its JSON shows only -replace.
func (p *Plan) Mode() Mode {
	if p == nil {
		return Mode{}
	}
	var requested Mode
	for i := range p.Changes {
		if p.Changes[i].Reason == "replace_by_request" {
			requested.Replaces = append(requested.Replaces, string(p.Changes[i].Address))
		}
	}
	saved := cmp.Or(p.Saved, &SavedPlan{})
	return requested.with(Mode{saved.Destroy, saved.Targets, saved.Excludes, saved.Replaces})
}

const asideSuffix = "_replaced"

// Aside returns the address that a step moves a replaced object to, so that the next plan destroys it. It keeps the instance's key.
func (a Address) Aside() Address {
	key := len(a) - len(a.Local()) + len(Address(a.Local()).Block())
	return a[:key] + asideSuffix + a[key:]
}

// Mode returns the flags that finish the failed run. They are the run's own, with a -target for each object that was moved aside.
func (c *Case) Mode() Mode {
	mode := c.runMode()
	for i := 0; len(mode.Targets) > 0 && c.State != nil && i < len(c.State.Objects); i++ {
		if address := c.State.Objects[i].Address; c.movedAside(address.Block()) {
			mode = mode.with(Mode{Targets: []string{string(address)}})
		}
	}
	return mode
}

// movedAside reports whether a block has the name that Aside gives, and is not one of the configuration's own.
func (c *Case) movedAside(block Address) bool {
	_, declared := cmp.Or(c.Config, &Config{}).Resources[block]
	return !declared && strings.HasSuffix(string(block), asideSuffix)
}

// runMode returns the flags that the failed run planned with. A saved plan knows them all.
func (c *Case) runMode() Mode {
	mode := c.Plan.Mode()
	if c.Plan != nil && c.Plan.Saved != nil {
		return mode
	}
	if c.Log != nil {
		mode = mode.with(c.Log.Mode).with(c.Log.Plan.Mode())
	}
	log := cmp.Or(c.Log, &ApplyLog{})
	if mode = mode.with(c.Context.Mode); c.Plan == nil && !mode.Partial() && (log.Plan == nil || log.Plan.Printed == PrintedJSON) {
		// No plan shows the flags, so whoever approved a new one has said how the run was made. A run that made something was no destroy.
		stated := c.Amended.Mode()
		onlyDeletes := !slices.ContainsFunc(log.Operations, func(op Operation) bool { return op.Action != Delete })
		if stated.Partial() && c.Amended.leavesOutWorkOf(log) {
			stated.Targets, stated.Excludes = nil, nil
		}
		mode = mode.with(Mode{stated.Destroy && onlyDeletes, stated.Targets, stated.Excludes, nil})
	}
	return mode
}

// leavesOutWorkOf reports whether the plan lacks an object that a log shows its run was to create or update.
func (p *Plan) leavesOutWorkOf(log *ApplyLog) bool {
	covered := map[Address]bool{}
	for i := range p.Changes {
		covered[p.Changes[i].Address] = true
	}
	return slices.ContainsFunc(log.Operations, func(op Operation) bool { return op.Action != Delete && !covered[op.Address] }) ||
		slices.ContainsFunc(cmp.Or(log.Plan, &Plan{}).Changes, func(ch Change) bool { return (ch.Action.Creates() || ch.Action == Update) && !covered[ch.Address] })
}
