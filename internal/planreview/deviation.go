// Package planreview judges plans: the risks in any plan, and a recovery plan
// against the plan that was approved. It does no I/O.
package planreview

import (
	"fmt"
	"strings"

	"tftriage/internal/model"
)

// The rules of Deviations.
const (
	RuleUnapprovedAction  = "unapproved_action"
	RuleUnapprovedDestroy = "unapproved_destroy"
	RuleUnapprovedValue   = "unapproved_value"
)

// Deviations returns what a later plan would do beyond what remains of the approved one.
func Deviations(approved, later *model.Plan) []model.Finding {
	bySlot := map[model.Slot]*model.Change{}
	doomed := map[string]bool{}
	for i := range approved.Changes {
		if ch := &approved.Changes[i]; ch.Action != model.NoOp {
			bySlot[ch.Slot] = ch
			if ch.Action.Destroys() {
				doomed[objectKey(ch)] = true
			}
		}
	}
	var findings []model.Finding
	for i := range later.Changes {
		ch := &later.Changes[i]
		// An object whose destruction was approved may by now be deposed, or at another address.
		if ch.Action == model.NoOp || ch.Action == model.Delete && doomed[objectKey(ch)] {
			continue
		}
		if rule, reason := deviation(bySlot[ch.Slot], ch); rule != "" {
			findings = append(findings, model.Finding{Slot: ch.Slot, Rule: rule, Reason: reason})
		}
	}
	return findings
}

func objectKey(ch *model.Change) string {
	if id := ch.Before.Get("id").Text(); id != "" {
		return ch.Address.Type() + " " + strings.ToLower(id)
	}
	return string(ch.Address)
}

func deviation(approved, later *model.Change) (rule, reason string) {
	if approved == nil || !remains(approved.Action, later) {
		had := "left it alone"
		if approved != nil {
			had = "was to " + string(approved.Action) + " it"
		}
		rule = RuleUnapprovedAction
		if later.Action.Destroys() {
			rule = RuleUnapprovedDestroy
		}
		return rule, fmt.Sprintf("the plan would %s it; the approved plan %s", later.Action, had)
	}
	if names := unapprovedValues(approved, later); len(names) > 0 {
		return RuleUnapprovedValue, "the plan gives " + strings.Join(names, ", ") + " a value that the approved plan did not have"
	}
	return "", ""
}

// remains reports whether the later change can be what is left of an approved action.
func remains(approved model.Action, later *model.Change) bool {
	switch {
	case later.Action == model.Create:
		return approved.Creates()
	case later.Action == model.Update:
		return approved == model.Update || approved.Creates()
	case later.Action.Replaces():
		return approved.Replaces() || approved == model.Create && later.Reason == "replace_because_tainted"
	}
	return later.Action == approved && later.Action != model.Delete
}

func unapprovedValues(approved, later *model.Change) []string {
	var names []string
	for _, name := range approved.After.Changed(later.After) {
		want, got := approved.After.Get(name), later.After.Get(name)
		switch {
		case later.Action == model.Update && later.Before.Get(name).Same(got):
			// The plan leaves this attribute as it finds it.
		case approved.AfterUnknown.Get(name).IsTrue() || later.AfterUnknown.Get(name).IsTrue():
		case approved.AfterUnknown.Get(name).Marked():
			if !later.AfterUnknown.Get(name).Marked() && !holdsLeaves(got, want) {
				names = append(names, name)
			}
		case later.AfterUnknown.Get(name).Marked():
			if !holdsLeaves(want, got) {
				names = append(names, name)
			}
		case !isZero(want) || !isZero(got):
			if !want.IsCollection() || !holdsLeaves(got, want) || !holdsLeaves(want, got) {
				names = append(names, name)
			}
		}
	}
	return names
}

// isZero is true of what a provider writes for an argument that was not set.
func isZero(v model.Value) bool { return v.IsEmpty() || v == "false" || v == "0" }

// holdsLeaves reports whether every set leaf of part is in whole under the same
// names. It ignores indexes: a set's order changes as its members become known.
func holdsLeaves(whole, part model.Value) bool {
	have := map[string]int{}
	for path, leaf := range whole.Leaves {
		have[leafKey(path, leaf)]++
	}
	for path, leaf := range part.Leaves {
		if key := leafKey(path, leaf); !isZero(leaf) {
			if have[key]--; have[key] < 0 {
				return false
			}
		}
	}
	return true
}

func leafKey(path string, leaf model.Value) string {
	var key strings.Builder
	for step := range strings.SplitSeq(path, ".") {
		if strings.Trim(step, "0123456789") != "" {
			key.WriteString(step + ".")
		}
	}
	return key.String() + "=" + leaf.Text()
}
