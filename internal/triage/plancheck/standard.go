package plancheck

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Standard is an approved plan, indexed so that a later plan can be compared with it.
type Standard struct {
	plan   *model.Plan
	bySlot map[model.Slot]*model.Change
	// doomed holds the objects that the plan destroys, by objectKey.
	doomed map[string]*model.Change
}

// NewStandard indexes an approved plan.
func NewStandard(approved *model.Plan) *Standard {
	s := &Standard{approved, active(approved), map[string]*model.Change{}}
	for _, ch := range s.bySlot {
		if ch.Action.Destroys() {
			s.doomed[objectKey(ch)] = ch
		}
	}
	return s
}

// Fit says how a later change relates to the approved plan.
type Fit int

const (
	// OtherAction is an action that the approved plan does not have at that address.
	OtherAction Fit = iota
	// OtherValue gives an attribute a value that was not approved.
	OtherValue
	// OtherStart changes an attribute from a value that the approved plan did not start from.
	OtherStart
	// Unvouched changes an attribute that a plan printed in a log does not show.
	Unvouched
	// Remains is what is left of an approved change.
	Remains
	// Recurring changes nothing, or is a change that every plan of the configuration has.
	Recurring
)

// Judgement is the result of comparing one change with the approved plan.
type Judgement struct {
	Fit Fit
	// Was is the approved change, or nil.
	Was *model.Change
	// Names holds the attributes that do not fit.
	Names []string
}

// Judge compares a change of the later plan with the approved plan, value by value.
func (s *Standard) Judge(later *model.Plan, ch *model.Change) Judgement {
	was := s.bySlot[ch.Slot]
	switch {
	case Recurs(was, ch):
		return Judgement{Fit: Recurring, Was: was}
	case ch.Action == model.Delete:
		// An object whose destruction was approved may by now be deposed, or at another address.
		for _, key := range []string{objectKey(ch), string(ch.Address)} {
			if s.doomed[key] != nil {
				return Judgement{Fit: Remains, Was: s.doomed[key]}
			}
		}
		return Judgement{Fit: OtherAction, Was: was}
	case was == nil || !remains(was, ch):
		return Judgement{Fit: OtherAction, Was: was}
	}
	worst := Judgement{Fit: Remains, Was: was}
	// A plan's JSON does not list dynamic blocks, which a saved plan's HCL has.
	sameView := s.plan.Saved != nil || later.Saved == nil
	for _, name := range attributesToJudge(was, ch) {
		if fit := s.judgeAttribute(was, ch, name, sameView); fit < worst.Fit {
			worst.Fit, worst.Names = fit, []string{name}
		} else if fit == worst.Fit && fit != Remains {
			worst.Names = append(worst.Names, name)
		}
	}
	return worst
}

func attributesToJudge(was, ch *model.Change) []string {
	names := was.After.Changed(ch.After)
	if ch.Action == model.Update {
		names = Changes(ch)
	}
	// Giving an operation longer is how a timeout is fixed, and Azure never sees it.
	return slices.DeleteFunc(names, func(name string) bool { return name == "timeouts" })
}

// Changes names the attributes that a change sets to another value, or to one that is not known yet.
func Changes(ch *model.Change) []string {
	names := ch.Before.Changed(ch.After)
	for name, mask := range ch.AfterUnknown.Members {
		if mask.Marked() && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Standard) judgeAttribute(was, ch *model.Change, name string, sameView bool) Fit {
	under := func(path string) bool { return path == name || strings.HasPrefix(path, name+".") }
	hidden := s.plan.Printed == model.PrintedJSON || slices.ContainsFunc(was.Unread, under)
	switch {
	case hidden && ch.Action == model.Update && was.Action == model.Update:
		return Unvouched
	case hidden:
		return Remains
	case ch.Action == model.Update && was.Action == model.Update && s.plan.Printed == "" && onlyChangedInAzure(was, ch, name):
		return OtherStart
	case ch.Action == model.Update && was.Action == model.Update:
		fit := judgeUpdate(was, ch, name, sameView)
		if fit != Remains && slices.ContainsFunc(was.Abridged, under) {
			return Unvouched
		}
		return fit
	}
	want, got := leavesAt(was.After, name), leavesAt(ch.After, name)
	lacking, extra := want.without(got, unknownIn(ch)), got.without(want, leftOpen(was, ch, name, sameView))
	if ch.Action == model.Update {
		// A value that the update leaves unchanged does not count against it.
		found := leavesAt(ch.Before, name)
		extra, lacking = extra.without(found, nil), lacking.within(found)
	}
	if s.plan.Printed != "" && (was.Action != model.Create || ch.AfterSensitive.Get(name).Marked()) {
		extra = nil // the log shows only the values that a replace changes, and no sensitive one
	}
	if len(lacking)+len(extra) > 0 {
		return OtherValue
	}
	return Remains
}

// onlyChangedInAzure reports whether the approved update left an attribute alone, and the later one
// finds another value there. This also sees a list in another order, which judgeUpdate does not.
func onlyChangedInAzure(was, ch *model.Change, name string) bool {
	return !slices.Contains(Changes(was), name) && !ch.AfterUnknown.Get(name).Marked() && !was.Before.Get(name).Same(ch.Before.Get(name))
}

// judgeUpdate requires that each value which the later update changes goes to the approved
// value, from the value that the approved update started from.
func judgeUpdate(was, ch *model.Change, name string, sameView bool) Fit {
	from, to := leavesAt(was.Before, name), leavesAt(was.After, name)
	found, wanted := leavesAt(ch.Before, name), leavesAt(ch.After, name)
	open, unknown := leftOpen(was, ch, name, sameView), unknownIn(ch)
	added, removed := wanted.without(found, nil), found.without(wanted, nil)
	toAdd, toRemove := to.without(from, nil), from.without(to, nil)

	// Where both plans leave a value to the apply, whatever is there now is no one's edit.
	bothOpen := slices.DeleteFunc(slices.Clone(unknown), func(place string) bool { return !open.covers(place) })
	// A value that the approved plan was to replace, and that has since been cleared.
	cleared := toRemove.without(found, nil).at(added).notAt(removed)
	switch {
	case len(found.without(from, nil).without(to, nil))+len(from.without(found, nil).within(to))+len(cleared) == 0:
		// Nothing has changed under the approved plan, so any difference is in what the later one wants.
		if len(removed.without(toRemove, bothOpen))+len(added.without(toAdd, open)) == 0 {
			return Remains
		}
		return OtherValue
	case len(removed.without(toRemove, bothOpen))+len(added.without(toAdd, open))+len(cleared) > 0:
		return OtherStart
	}
	return Remains
}

// leftOpen returns the places at which the approved change accepts any value: those that were unknown. An argument that the
// approved configuration did not set is unknown too, but that does not allow setting it now.
func leftOpen(was, ch *model.Change, name string, sameView bool) places {
	if sameView && len(was.Arguments) > 0 && slices.Contains(ch.Arguments, name) && !slices.Contains(was.Arguments, name) {
		return nil
	}
	return unknownIn(was)
}
