package plancheck

import (
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

func isProtector(ch *model.Change) bool { return typeOf(ch).Protects }

// lostProtection returns the locks, backups and safeguards that a plan takes away.
func lostProtection(p *model.Plan) (findings []model.Finding) {
	var byID map[string]*model.Change
	for ch := range changes(p) {
		if ch.Action == model.Update {
			if names := weakened(ch); len(names) > 0 {
				findings = append(findings, finding(ch.Slot, RuleProtectionRemoved, "the plan turns off or shortens %s", strings.Join(names, ", ")))
			}
		}
		// A successor that is made first leaves no gap.
		if !isProtector(ch) || ch.Action != model.Delete && ch.Action != model.Replace {
			continue
		}
		if byID == nil {
			byID = protectable(p)
		}
		findings = append(findings, finding(ch.Slot, RuleProtectionRemoved, "the plan would %s%s", deed(ch), exposure(ch, byID)))
	}
	return findings
}

// protectable indexes the objects that a lock or a backup may protect, by ID. The ID of a group or an account leads to any
// data inside it that the plan destroys.
func protectable(p *model.Plan) map[string]*model.Change {
	byID := map[string]*model.Change{}
	for ch := range changes(p) {
		id := idOf(ch)
		if id == "" || isProtector(ch) {
			continue
		}
		if byID[id] == nil {
			byID[id] = ch
		}
		for ; ch.Action.Destroys() && holdsData(ch) && strings.Contains(id, "/"); id = id[:strings.LastIndex(id, "/")] {
			byID[id] = ch
		}
	}
	return byID
}

func exposure(protector *model.Change, byID map[string]*model.Change) string {
	name := "what it protects"
	for _, argument := range typeOf(protector).Guards {
		protected := byID[strings.ToLower(protector.Before.Get(argument).Text())]
		if protected != nil && protected.Action.Destroys() {
			return " before it destroys " + protected.Label() + ", which it protects; an apply that stops between the two leaves that unprotected"
		} else if protected != nil {
			name = protected.Label()
			break
		}
	}
	if protector.Action == model.Replace {
		return ", and " + name + " is unprotected until the new one exists"
	}
	return ", which leaves " + name + " unprotected"
}

// weakened names the safeguards that an update turns off, and the retention that it shortens.
func weakened(ch *model.Change) (names []string) {
	for path, before := range ch.Before.Leaves {
		steps := slices.DeleteFunc(strings.Split(path, "."), func(step string) bool { return step == "0" })
		if len(steps) == 0 || steps[0] == "tags" || ch.AfterUnknown.Get(steps[0]).IsTrue() || ch.AfterUnknown.At(path).IsTrue() {
			continue
		}
		after := ch.After.At(path)
		was, _ := strconv.Atoi(string(before)) // anything but a number counts as none
		now, _ := strconv.Atoi(string(after))
		off := restype.IsSafeguard(steps[len(steps)-1]) && before.IsTrue() && !after.IsTrue()
		shorter := strings.Contains(path, "retention") && was > now && now >= 0 && (holdsData(ch) || isProtector(ch))
		if off || shorter {
			names = append(names, strings.Join(steps, "."))
		}
	}
	return names
}
