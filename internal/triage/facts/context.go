package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// What shows that the state at hand is not the run's.
const (
	SettingDiffers Clue = "setting_differs"
	NoStateStored  Clue = "no_state_stored"
	NoObjectShared Clue = "no_object_shared"
)

// Sources of settings that are not sources of a case.
const (
	SourceCheckout     model.Source = "checkout"
	SourceStateAtStart model.Source = "state_at_start"
)

// Expected returns the stamp of the state that the run began from, and the source that says so.
func (r *Run) Expected() (model.Stamp, model.Source) {
	switch c := r.Case; {
	case r.Saved().Lineage != "":
		return r.Saved().Stamp, model.SourcePlan
	case c.Context.Lineage != "":
		return model.Stamp{Lineage: c.Context.Lineage, Serial: c.Context.Serial}, model.SourceContext
	case c.StateAtStart != nil && c.StateAtStart.Lineage != "":
		return c.StateAtStart.Stamp, SourceStateAtStart
	}
	return model.Stamp{}, ""
}

// Setting holds the values that the approved plan, the run's context and this checkout give for one setting.
type Setting struct {
	Name                    string
	Same                    func(x, y string) bool
	Plan, Context, Checkout string
}

// Disagreement returns the first two values that differ, if any do.
func (s Setting) Disagreement() Detail {
	d := Detail{Setting: s.Name}
	sources := []model.Source{model.SourcePlan, model.SourceContext, SourceCheckout}
	for i, value := range []string{s.Plan, s.Context, s.Checkout} {
		switch {
		case value == "" || value == d.Want:
		case d.Want == "":
			d.Want, d.Source = value, sources[i]
		case s.Same == nil || !s.Same(d.Want, value):
			d.Clue, d.Got, d.Against = SettingDiffers, value, sources[i]
			return d
		}
	}
	return Detail{}
}

// sameKey allows for a key that is written as its blob's name, with the container or the workspace.
func sameKey(x, y string) bool {
	x, _, _ = strings.Cut(x, "env:")
	y, _, _ = strings.Cut(y, "env:")
	return x == y || strings.HasSuffix(x, "/"+y) || strings.HasSuffix(y, "/"+x)
}

// SamePrefix reports whether one text begins with the other, as a short and a full commit do.
func SamePrefix(x, y string) bool {
	x, y = strings.ToLower(x), strings.ToLower(y)
	return strings.HasPrefix(x, y) || strings.HasPrefix(y, x)
}

func (r *Run) findWrongState() {
	ran, frozen, here := r.Saved(), r.Case.Context, r.Checkout()
	found := []Detail{r.wrongLineage()}
	for _, s := range []Setting{
		{"workspace", nil, ran.Workspace, frozen.Workspace, here.Workspace},
		{"backend", nil, ran.Backend.Type, "", here.Backend.Type},
		{"storage account", strings.EqualFold, ran.Backend.Account, "", here.Backend.Account},
		{"container", nil, ran.Backend.Container, "", here.Backend.Container},
		{"backend key", sameKey, ran.Backend.Key, frozen.BackendKey, here.Backend.Key},
	} {
		found = append(found, s.Disagreement())
	}
	r.WrongState = slices.DeleteFunc(found, func(d Detail) bool { return !d.Found() })
}

func (r *Run) wrongLineage() Detail {
	want, source := r.Expected()
	switch state := r.Case.State; {
	case state == nil:
	case state.Missing && want.Lineage != "":
		return Detail{Clue: NoStateStored, Source: source, Want: want.Lineage}
	case state.Lineage != "" && want.Lineage != "" && state.Lineage != want.Lineage:
		return Detail{Clue: SettingDiffers, Setting: "lineage", Source: source, Want: want.Lineage, Against: model.SourceState, Got: state.Lineage}
	case r.HasState() && (state.Lineage == "" || want.Lineage == ""):
		// With no lineage to go by, another stack's state shows in its IDs.
		kept := r.Where(func(o *Object) bool {
			return idBefore(o.Approved.value) != "" && !o.Action.Creates() && o.Action != model.Delete
		})
		if same, other := r.LoggedIDs(); len(kept) > 0 && !slices.ContainsFunc(kept, (*Object).keepsPlannedID) || other > 0 && same == 0 {
			return Detail{Clue: NoObjectShared}
		}
	}
	return Detail{}
}

func (o *Object) keepsPlannedID() bool {
	approved := o.Approved.value
	return approved.ImportID != "" || o.Action == model.Forget || o.InState() && strings.EqualFold(o.StateID(), idBefore(approved))
}

// RightWorkspace returns the workspace that holds the run's state, where that is known to be another.
func (r *Run) RightWorkspace() string {
	want, _ := r.Expected()
	for _, sibling := range cmp.Or(r.Case.Collection, &model.Collection{}).Siblings {
		if want.Lineage != "" && sibling.Lineage == want.Lineage {
			return sibling.Workspace
		}
	}
	if r.Workspace() == r.Checkout().Workspace {
		return ""
	}
	return r.Workspace()
}

// HasContext reports whether the case says anything of where and how the run took place.
func (r *Run) HasContext() bool {
	c := r.Case.Context
	return r.Collected() || c.Workspace != "" || c.BackendKey != "" || c.Commit != "" || c.Lineage != ""
}

// Errored returns errored.tfstate, unless it is of another state or older than the run.
func (r *Run) Errored() *model.State {
	errored := r.Case.Errored
	if want, _ := r.Expected(); errored != nil && want.Lineage != "" && (errored.Lineage != want.Lineage || errored.Serial < want.Serial) {
		return nil
	}
	return errored
}

// InErrored reports whether errored.tfstate has an entry for the object, and the stored state has no other object there.
func (r *Run) InErrored(o *Object) bool {
	return slices.ContainsFunc(cmp.Or(r.Errored(), &model.State{}).Objects, func(held model.Object) bool {
		return held.Slot == o.Slot && (!o.InState() || strings.EqualFold(held.ID, o.StateID()))
	})
}

// Pushed reports whether the state has an object from errored.tfstate, which nobody else has made again.
func (r *Run) Pushed(o *Object) bool {
	return o.InState() && r.InErrored(o) && r.RemadeByOther(o.Target.AzureID, time.Time{}) == nil
}

// Unsaved reports whether errored.tfstate is ahead of the stored state, so that it can be pushed. If someone
// has written the state since, Terraform refuses the push, and the run's objects are imported instead.
func (r *Run) Unsaved() bool {
	switch errored, state := r.Errored(), r.Case.State; {
	case errored == nil:
		return false
	case state == nil || state.Lineage == "":
		return true
	default:
		return errored.Lineage == state.Lineage && errored.Serial > state.Serial
	}
}
