package safety

import (
	"cmp"
	"maps"
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
)

// What a verification finds of the objects.
const (
	StillInState    facts.Clue = "still_in_state"
	MissingInState  facts.Clue = "missing_in_state"
	StillHarmful    facts.Clue = "still_harmful"
	Seized          facts.Clue = "seized"
	OtherID         facts.Clue = "other_id"
	StillTainted    facts.Clue = "still_tainted"
	AzureNotAsked   facts.Clue = "azure_not_asked"
	AllAsDecided    facts.Clue = "all_as_decided"
	Unmanaged       facts.Clue = "unmanaged"
	MayBeUnmanaged  facts.Clue = "may_be_unmanaged"
	NoneIsUnmanaged facts.Clue = "none_is_unmanaged"
)

// addresses asks whether the state holds the decided objects where the change was, and no others.
func (v *verifier) addresses() (entries result) {
	if !v.after.HasState() {
		return unread(StateNotRead)
	}
	changed := map[model.Address]bool{}
	for _, o := range v.Objects {
		if ch := v.decided(o); ch != nil {
			changed[o.Address] = changed[o.Address] || ch.Action.Writes()
			if why := v.misplaced(o, ch); o.Deposed == "" && why.Found() {
				entries = append(entries, about(o, fails(why))...)
			}
		}
	}
	for _, o := range v.after.Objects {
		if o.InState() && changed[o.Address] {
			entries = append(entries, about(o, v.soundness(o))...)
		}
	}
	return append(entries, shown(facts.Detail{Clue: AllAsDecided, Count: len(v.after.Case.State.Objects)})...)
}

// misplaced says how the state departs from the decision at one address.
func (v *verifier) misplaced(o *facts.Object, ch *model.Change) facts.Detail {
	now, leaves := v.now(o.Slot), ch.Action == model.Delete || ch.Action == model.Forget
	if v.Undoing() {
		now, leaves = cmp.Or(now, v.now(model.Slot{Address: ch.MovedFrom})), ch.Action == model.Create
	}
	switch {
	case leaves && now != nil:
		return clue(StillInState)
	case leaves, now == nil && v.kept[o.Address]:
	case now == nil:
		return clue(MissingInState)
	case v.Undoing() && o.Harmful() && ch.Action != model.Delete && plancheck.Stands(ch, now.Recorded.Get().Attrs):
		return clue(StillHarmful)
	case !o.Address.InAzure():
	case o.Is(facts.OwnerNotShown) && sameID(now.StateID(), o.ImportID()) && v.Verdict == model.VerdictEscalate:
		return facts.Detail{Clue: Seized, Got: o.ImportID()}
	default:
		if want := v.decidedID(o, ch); want != "" && !sameID(now.StateID(), want) && !sameID(now.StateID(), o.Target.AzureID) {
			return facts.Detail{Clue: OtherID, Want: want, Got: now.StateID()}
		}
	}
	return facts.Detail{}
}

// decidedID returns the ID of the object that was to stay at an address, where there was one.
func (v *verifier) decidedID(o *facts.Object, ch *model.Change) string {
	id := ""
	switch {
	case ch.Action == model.NoOp || ch.Action == model.Update:
		id = ch.Before.Get("id").Text()
	case v.Undoing(), v.MustGo(o), ch == o.Amended && o.InState():
	case o.Is(facts.Orphan) && o.Condition() == model.RealityHealthy:
		id = o.ImportID()
	case o.Done():
		id = o.StateID()
	}
	// Any other kind of ID may change with a version, as a secret's does.
	if _, ok := resid.Parse(id); !ok {
		return ""
	}
	return id
}

func sameID(a, b string) bool { return a != "" && resid.Key(a) == resid.Key(b) }

// soundness looks at a recorded object of the change. The fresh plan shows one that is gone.
func (v *verifier) soundness(o *facts.Object) result {
	switch {
	case o.Deposed != "":
		return fails(clue(StillInState))
	case o.Tainted():
		return fails(clue(StillTainted))
	case o.Address.InAzure() && v.after.Case.Reality == nil:
		return unread(AzureNotAsked)
	case o.Condition() == model.RealityFailed:
		return fails(v.after.Seen(o))
	case o.Resource() != nil && o.Remote.Get().How == facts.ReadWithState:
		return open(rules.Step, rules.LookAgain, v.after.Seen(o))
	}
	return nil
}

// suspect is an object that may be in Azure with nothing managing it.
type suspect struct {
	*facts.Object
	target resid.Target
	// existed is true where the run is known to have made it or left it.
	existed bool
}

// suspects returns what the run made or set out to make, and what it was to destroy.
func suspects(r *facts.Run) (list []suspect) {
	for _, o := range r.Where(func(o *facts.Object) bool { return o.Address.InAzure() }) {
		if o.Deposed == "" && o.Action.Creates() && !o.Is(facts.OwnerNotShown) {
			list = append(list, suspect{o, r.Planned(o.Address), o.Is(facts.Orphan) || o.Done()})
		}
		// What someone else has made under the name of a deleted object is theirs.
		remade := o.Action == model.Delete && o.Finished() && r.LastEdit(o) != nil ||
			o.OldDestroyed && !o.KeepsID() && r.RemadeByOther(o.Old.AzureID, r.Start) != nil
		if o.Action.Destroys() && !remade && (o.Before().Get("id").Text() != "" || o.Started() && o.Old.AzureID != "") {
			list = append(list, suspect{o, *o.Old, true})
		}
	}
	strays := r.Strays()
	for _, id := range slices.Sorted(maps.Keys(strays)) {
		list = append(list, suspect{strays[id], resid.Target{AzureID: id}, true})
	}
	return list
}

// VerifyScope returns what the collection for a verification must ask Azure about.
func VerifyScope(r *facts.Run) (addresses []model.Address, azureIDs []string) {
	for _, o := range r.Where(func(o *facts.Object) bool { return o.Action.Writes() }) {
		addresses = append(addresses, o.Address)
	}
	for _, s := range suspects(r) {
		if s.target.AzureID != "" && !s.target.DataPlane {
			azureIDs = append(azureIDs, s.target.AzureID)
		}
	}
	slices.Sort(azureIDs)
	return addresses, slices.Compact(azureIDs)
}

func (v *verifier) orphans() (entries result) {
	if !v.after.HasState() {
		return unread(StateNotRead)
	}
	// An association has its host's ID, so the type tells the two apart.
	managed := map[string]bool{}
	for _, o := range v.after.Case.State.Objects {
		managed[o.Address.Type()+" "+resid.Key(o.ID)], managed[resid.Key(o.ID)] = true, true
	}
	all := suspects(v.Run)
	for _, s := range all {
		if v.kept[s.Address] || v.isManaged(s, managed) {
			continue
		}
		id := facts.Detail{Got: cmp.Or(s.target.ImportID, s.target.AzureID)}
		switch condition := v.after.Look(s.target).Condition; {
		case condition.Exists():
			id.Clue = Unmanaged
			entries = append(entries, about(s.Object, fails(id))...)
		case condition != model.RealityUnknown:
		case s.target.DataPlane && !s.Is(facts.Orphan):
			// Resource Manager cannot see it, and Terraform had it in hand.
		case s.existed || s.target.AzureID != "" && !s.target.DataPlane:
			id.Clue = MayBeUnmanaged
			entries = append(entries, about(s.Object, open(rules.Step, rules.LookAt, id))...)
		}
	}
	return append(entries, shown(facts.Detail{Clue: NoneIsUnmanaged, Count: len(all)})...)
}

func (v *verifier) isManaged(s suspect, managed map[string]bool) bool {
	t := s.target
	if managed[s.Address.Type()+" "+resid.Key(t.ImportID)] || !t.Hosted && !t.DataPlane && t.AzureID != "" && managed[resid.Key(t.AzureID)] {
		return true
	}
	// The provider may record another spelling than it imports, or add a version to it.
	now := v.now(model.Slot{Address: s.Address})
	return now != nil && (t.AzureID == "" || t.DataPlane || sameID(now.Target.AzureID, t.AzureID))
}
