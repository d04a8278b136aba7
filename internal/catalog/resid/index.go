package resid

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/model"
)

// indexes holds the views of a case that the resolver needs, each built on first use.
type indexes struct {
	approved, fresh       func() map[model.Address]*model.Change
	stored, errored, data func() map[model.Address]*model.Object
	// vanished holds the IDs of the objects that the plan's refresh found deleted.
	vanished func() map[model.Address]string
	// logged holds the IDs that the log gives for each address's create, the best first.
	logged func() map[model.Address][]loggedID
	// started holds the addresses of the log's operations.
	started func() map[model.Address]bool
	// resources is keyed by Key(ID); members, by the key of the collection.
	resources func() map[string]*model.Resource
	members   func() map[string][]*model.Resource
	// listed holds the keys of the collections that were listed to their end.
	listed func() map[string]bool
	// owners holds the address that records or completed each ID, by its key.
	owners func() map[string]model.Address

	subscriptions *subscriptions
	named         map[string][]string
	searches      searches
}

type loggedID struct {
	id string
	// certain is true of the ID in a completion line or an exists error, which is the provider's own.
	certain bool
	// completed is true of the ID in a completion line, which is exactly the ID that the state would hold.
	completed bool
}

func newIndexes(c *model.Case) indexes {
	x := indexes{
		approved: sync.OnceValue(func() map[model.Address]*model.Change { return changesOf(c.Plan) }),
		fresh:    sync.OnceValue(func() map[model.Address]*model.Change { return changesOf(c.Replan) }),
		stored:   sync.OnceValue(func() map[model.Address]*model.Object { return byAddress(ownState(c, c.State).Objects) }),
		errored:  sync.OnceValue(func() map[model.Address]*model.Object { return byAddress(ownState(c, c.Errored).Objects) }),
		data:     sync.OnceValue(func() map[model.Address]*model.Object { return byAddress(dataSources(c)) }),
		vanished: sync.OnceValue(func() map[model.Address]string { return vanishedIn(c.Plan) }),
		logged:   sync.OnceValue(func() map[model.Address][]loggedID { return loggedIDs(c.Log) }),
		owners:   sync.OnceValue(func() map[string]model.Address { return ownersIn(c) }),
	}
	x.started = sync.OnceValue(func() map[model.Address]bool {
		all := map[model.Address]bool{}
		for _, op := range c.Log.Operations {
			all[op.Address] = true
		}
		return all
	})
	reality := cmp.Or(c.Reality, &model.Reality{})
	x.resources = sync.OnceValue(func() map[string]*model.Resource {
		all := make(map[string]*model.Resource, len(reality.Resources))
		for i := range reality.Resources {
			all[Key(reality.Resources[i].ID)] = &reality.Resources[i]
		}
		return all
	})
	x.members = sync.OnceValue(func() map[string][]*model.Resource {
		all := map[string][]*model.Resource{}
		for i := range reality.Resources {
			collection, _ := split(Key(reality.Resources[i].ID))
			all[collection] = append(all[collection], &reality.Resources[i])
		}
		return all
	})
	x.listed = sync.OnceValue(func() map[string]bool {
		all := map[string]bool{}
		for _, l := range reality.Listings {
			if l.Complete && l.Path != "" && l.Via != model.ViaGraph {
				all[Key(l.Path)] = true
			}
		}
		return all
	})
	return x
}

// ownState returns a state, or an empty one if it is missing or not the one that the plan was made on.
func ownState(c *model.Case, s *model.State) *model.State {
	if s == nil {
		return &model.State{}
	}
	if c.Plan != nil && c.Plan.Saved != nil && c.Plan.Saved.Lineage != "" && s.Lineage != "" && s.Lineage != c.Plan.Saved.Lineage {
		return &model.State{}
	}
	return s
}

// dataSources returns what the data sources held. Of two at one address, the later is nearer to the apply.
func dataSources(c *model.Case) []model.Object {
	var all []model.Object
	if c.Replan != nil {
		all = c.Replan.DataSources
	}
	all = slices.Concat(all, ownState(c, c.State).DataSources)
	if c.Plan != nil {
		all = append(all, c.Plan.DataSources...)
	}
	return all
}

func changesOf(p *model.Plan) map[model.Address]*model.Change {
	if p == nil {
		return nil
	}
	all := make(map[model.Address]*model.Change, len(p.Changes))
	for i := range p.Changes {
		if change := &p.Changes[i]; change.Deposed == "" {
			all[change.Address] = change
		}
	}
	return all
}

func byAddress(objects []model.Object) map[model.Address]*model.Object {
	all := make(map[model.Address]*model.Object, len(objects))
	for i := range objects {
		if obj := &objects[i]; obj.Deposed == "" {
			all[obj.Address] = obj
		}
	}
	return all
}

func vanishedIn(p *model.Plan) map[model.Address]string {
	all := map[model.Address]string{}
	if p != nil {
		for _, drift := range p.Drift {
			if drift.Action == model.Delete {
				all[drift.Address] = drift.Before.Get("id").Text()
			}
		}
	}
	return all
}

func loggedIDs(log *model.ApplyLog) map[model.Address][]loggedID {
	all := map[model.Address][]loggedID{}
	if log == nil {
		return all
	}
	add := func(slot model.Slot, entry loggedID) {
		// A pipeline masks a subscription ID that it holds as a secret, and Terraform cuts long IDs short.
		if id := entry.id; id != "" && slot.Deposed == "" && !strings.Contains(id, "***") && !strings.Contains(id, "...") {
			all[slot.Address] = append([]loggedID{entry}, all[slot.Address]...)
		}
	}
	for _, certain := range []bool{false, true} {
		for _, f := range log.Failures {
			if (f.Cause == model.CauseAlreadyExists) == certain {
				add(f.Slot, loggedID{id: f.ID, certain: certain})
			}
		}
	}
	for _, op := range log.Operations {
		if op.Action == model.Create && op.Outcome == model.Completed {
			add(op.Slot, loggedID{id: op.ID, certain: true, completed: true})
		}
	}
	return all
}

func ownersIn(c *model.Case) map[string]model.Address {
	all := map[string]model.Address{}
	if c.Log != nil {
		for _, op := range c.Log.Operations {
			if op.ID != "" && op.Outcome == model.Completed {
				all[Key(op.ID)] = op.Address
			}
		}
	}
	for _, s := range []*model.State{c.State, c.Errored} {
		for _, obj := range ownState(c, s).Objects {
			all[Key(obj.ID)] = obj.Address
		}
	}
	return all
}
