package plancheck

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Deviations returns what a later plan would do beyond what remains of the approved one.
func Deviations(approved, later *model.Plan) []model.Finding {
	return deviations(approved, later, "the approved plan")
}

// deviations names the earlier plan as standard in its reasons.
func deviations(approved, later *model.Plan, standard string) (findings []model.Finding) {
	bySlot, doomed := active(approved), map[string]bool{}
	for _, ch := range bySlot {
		if ch.Action.Destroys() {
			doomed[objectKey(ch)] = true
		}
	}
	// A plan's JSON does not list dynamic blocks, which a saved plan's HCL has.
	sameView := approved.Saved != nil || later.Saved == nil
	for ch := range changes(later) {
		was := bySlot[ch.Slot]
		switch {
		case isIdle(ch), Recurs(was, ch):
		case ch.Action == model.Delete && doomed[objectKey(ch)]:
			// An object whose destruction was approved may by now be deposed, or at another address.
		case was == nil || !remains(was, ch):
			rule, had := RuleUnapprovedAction, "left it alone"
			if ch.Action.Destroys() {
				rule = RuleUnapprovedDestroy
			}
			if was != nil && was.Action != model.NoOp {
				had = "was to " + verb(was.Action) + " it"
			}
			if was != nil && was.Action == ch.Action {
				had = "meant another object at this address"
			}
			findings = append(findings, finding(ch.Slot, rule, "the plan would %s; %s %s", deed(ch), standard, had))
		default:
			if names := unapprovedValues(was, ch, sameView); len(names) > 0 {
				findings = append(findings, finding(ch.Slot, RuleUnapprovedValue, "the plan gives %s a value that %s did not have", strings.Join(names, ", "), standard))
			}
		}
	}
	return findings
}

// isIdle is true of a change that sends nothing new: a no-op, or an update
// from null to empty or of a value's sensitivity alone.
func isIdle(ch *model.Change) bool {
	return ch.Action == model.NoOp ||
		ch.Action == model.Update && ch.Before.IsObject() && !ch.AfterUnknown.Marked() && ch.Before.Same(ch.After)
}

// Recurs reports whether a later change does nothing, or is one that every plan
// of this configuration has, as with timestamp(): all that it changes is
// unknown until the apply, and was so in the approved change, which may be nil.
func Recurs(approved, later *model.Change) bool {
	if isIdle(later) {
		return true
	}
	rebuilds := later.Action.Replaces() && !later.Address.InAzure() && len(later.ReplacePaths) > 0
	if approved == nil || later.Action != model.Update && !rebuilds || !later.AfterUnknown.Marked() {
		return false
	}
	for _, path := range later.ReplacePaths {
		if name, _, _ := strings.Cut(path, "."); !later.AfterUnknown.Get(name).Marked() {
			return false
		}
	}
	was, now := unknownIn(approved), unknownIn(later)
	return !slices.ContainsFunc(now, func(place string) bool { return !was.covers(place) }) &&
		len(leavesOf(later.Before).without(leavesOf(later.After), now)) == 0 &&
		len(leavesOf(later.After).without(leavesOf(later.Before), nil)) == 0
}

func objectKey(ch *model.Change) string {
	if id := idOf(ch); id != "" {
		return ch.Address.Type() + " " + id
	}
	return string(ch.Address)
}

// remains reports whether the later change can be what is left of an approved one.
func remains(approved, later *model.Change) bool {
	switch was := approved.Action; {
	case later.Action == model.Create:
		return was.Creates()
	case later.Action == model.Update:
		return was == model.Update || was.Creates()
	case later.Action.Replaces():
		return was.Replaces() || was == model.Create && later.Reason == reasonTainted
	case later.Action == model.Forget:
		// Keeping an object does less than deleting it.
		return was == model.Forget || was == model.Delete
	}
	return false
}

// unapprovedValues names the attributes in which the later change departs from the approved one.
func unapprovedValues(approved, later *model.Change, sameView bool) (names []string) {
	wasUnknown, isUnknown := unknownIn(approved), unknownIn(later)
	for _, name := range approved.After.Changed(later.After) {
		if name == "timeouts" {
			continue // giving an operation longer is how a timeout is fixed, and Azure never sees it
		}
		want, got := leavesAt(approved.After, name), leavesAt(later.After, name)
		// What was left to the provider is unknown too, and is no licence to set it now.
		free := wasUnknown
		if sameView && len(approved.Arguments) > 0 && slices.Contains(later.Arguments, name) && !slices.Contains(approved.Arguments, name) {
			free = nil
		}
		lacking, extra := want.without(got, isUnknown), got.without(want, free)
		if later.Action == model.Update {
			// What an update leaves as it finds it is not its doing.
			found := leavesAt(later.Before, name)
			extra = extra.without(found, nil)
			lacking = lacking.without(lacking.without(found, nil), nil)
		}
		if len(lacking)+len(extra) > 0 {
			names = append(names, name)
		}
	}
	return names
}
