package plancheck

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Deviations returns what a later plan would do beyond what remains of the approved one, which may be nil.
func Deviations(approved, later *model.Plan) []model.Finding {
	if approved == nil {
		return deviations(&model.Plan{}, later, "")
	}
	return deviations(approved, later, "the approved plan")
}

// deviations compares two plans. name is what the reasons call the earlier plan, or "" if there was none.
func deviations(earlier, later *model.Plan, name string) (findings []model.Finding) {
	standard := NewStandard(earlier)
	for ch := range changes(later) {
		switch j := standard.Judge(later, ch); j.Fit {
		case OtherAction:
			rule, had := RuleUnapprovedAction, "left it alone"
			if ch.Action.Destroys() {
				rule = RuleUnapprovedDestroy
			}
			if j.Was != nil && j.Was.Action == ch.Action {
				had = "was about another object at this address"
			} else if j.Was != nil && j.Was.Action != model.NoOp {
				had = "was to " + verb(j.Was.Action) + " it"
			}
			found := finding(ch.Slot, rule, "the plan would %s", deed(ch))
			if name != "" {
				found.Reason += "; " + name + " " + had
			}
			findings = append(findings, found)
		case OtherValue, OtherStart, Unvouched:
			findings = append(findings, finding(ch.Slot, RuleUnapprovedValue, "the plan changes %s in a way that %s does not show", strings.Join(j.Names, ", "), name))
		default:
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

// Recurs reports whether a later change does nothing, or is one that every plan of this configuration has, as with
// timestamp(). Such a change sets only values that are unknown until the apply, and that were unknown in the approved change
// too. approved may be nil.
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
	case later.Action == model.ForgetThenCreate:
		return was == model.ForgetThenCreate
	case later.Action == model.Forget:
		// Keeping an object does less than deleting it.
		return was == model.Forget || was == model.Delete
	}
	return false
}
