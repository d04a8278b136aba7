package collect

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// fewInstances is how many instances a block may have for all to count as a
// dependency. Of a larger one, only those that a change refers to by ID do.
const fewInstances = 3

// subject is one object to ask Azure about.
type subject struct {
	resid.Target
	address model.Address
	// touched is false of a mere dependency.
	touched bool
	// recorded is true of an object that the state has.
	recorded bool
	// started is true where the log shows that the run began to change it, or there is no log.
	started bool
	// doomed is true of an object that a plan deletes or replaces.
	doomed bool
	kind   *restype.Info
	// location is the region that the plan or the state gives.
	location string
}

// touched returns the addresses that the run, or a later plan, changes.
func touched(c *model.Case, more []model.Address) []model.Address {
	addresses := append(slices.Clone(more), c.Context.FailedAddress)
	for _, p := range []*model.Plan{c.Plan, cmp.Or(c.Log, &model.ApplyLog{}).Plan, c.Replan} {
		for _, change := range changesOf(p) {
			if change.Action != model.NoOp || change.Importing || change.MovedFrom != "" {
				addresses = append(addresses, change.Address, change.MovedFrom)
			}
		}
	}
	for _, p := range []*model.Plan{c.Refresh, c.Replan} {
		if p != nil {
			for _, drift := range p.Drift {
				// Most drift is a refresh's null to empty, which is no change.
				if !drift.Before.Same(drift.After) {
					addresses = append(addresses, drift.Address)
				}
			}
		}
	}
	if c.Log != nil {
		for _, op := range c.Log.Operations {
			addresses = append(addresses, op.Address)
		}
		for _, failure := range c.Log.Failures {
			addresses = append(addresses, failure.Address)
		}
	}
	slices.Sort(addresses)
	return slices.DeleteFunc(slices.Compact(addresses), func(a model.Address) bool {
		return a.IsData() || !a.InAzure() && restype.Of(a, "").Place != restype.Directory
	})
}

func changesOf(p *model.Plan) []model.Change {
	if p == nil {
		return nil
	}
	return p.Changes
}

// scope indexes what is recorded and planned at each address.
type scope struct {
	objects map[model.Address][]*model.Object
	blocks  map[model.Address][]*model.Object
	ids     map[string]*model.Object
	changes map[model.Address][]*model.Change
	// started is nil where no log says which operations began.
	started map[model.Address]bool
}

func newScope(c *model.Case) *scope {
	s := &scope{
		objects: map[model.Address][]*model.Object{}, blocks: map[model.Address][]*model.Object{},
		ids: map[string]*model.Object{}, changes: map[model.Address][]*model.Change{},
	}
	for _, state := range []*model.State{c.Errored, c.State} {
		if state == nil {
			continue
		}
		for i := range state.Objects {
			obj := &state.Objects[i]
			s.objects[obj.Address] = append(s.objects[obj.Address], obj)
			if state == c.State {
				s.blocks[obj.Address.Block()] = append(s.blocks[obj.Address.Block()], obj)
				s.ids[resid.Key(obj.ID)] = obj
			}
		}
	}
	for _, changes := range [][]model.Change{changesOf(c.Plan), changesOf(c.Replan)} {
		for i := range changes {
			s.changes[changes[i].Address] = append(s.changes[changes[i].Address], &changes[i])
		}
	}
	if c.Log != nil {
		s.started = map[model.Address]bool{}
		for _, op := range c.Log.Operations {
			s.started[op.Address] = true
		}
		for _, failure := range c.Log.Failures {
			s.started[failure.Address] = true
		}
	}
	return s
}

// subjects returns the objects behind the addresses, planned, recorded and
// replaced alike, and then their dependencies, as far as the evidence resolves them.
func (s *scope) subjects(resolver *resid.Resolver, addresses []model.Address) []subject {
	var all []subject
	add := func(address model.Address, t resid.Target, attrs model.Value, touched bool) {
		all = append(all, subject{
			Target: t, address: address, touched: touched, recorded: t.AzureID != "" && s.ids[resid.Key(t.AzureID)] != nil,
			started: s.started == nil || s.started[address], kind: restype.Of(address, attrs), location: attrs.Get("location").Normal(),
		})
	}
	for _, address := range addresses {
		add(address, resolver.Planned(address), resolver.Wanted(address), true)
		for _, obj := range s.objects[address] {
			add(address, resolver.Recorded(*obj), obj.Attrs, true)
		}
		for _, change := range s.changes[address] {
			if t, ok := asCreated(change); ok {
				add(address, t, change.After, true)
			}
			if id := change.Before.Get("id").Text(); id != "" {
				add(address, resolver.Recorded(model.Object{Slot: change.Slot, ID: id, Attrs: change.Before}), change.Before, true)
				all[len(all)-1].doomed = change.Action.Destroys()
			}
		}
	}
	seen := map[*model.Object]bool{}
	for _, address := range addresses {
		for _, obj := range s.dependencies(address) {
			if !seen[obj] && obj.Address.InAzure() {
				seen[obj] = true
				add(obj.Address, resolver.Recorded(*obj), obj.Attrs, false)
			}
		}
	}
	return all
}

// asCreated returns how an imported directory object is looked up by its name. The import gives its
// ID, but whose it is shows only beside the others of that name.
func asCreated(change *model.Change) (resid.Target, bool) {
	if !change.Importing || resid.LookupOf(change.Address.Type()) == "" {
		return resid.Target{}, false
	}
	create := model.Change{Slot: change.Slot, Action: model.Create, After: change.After}
	t := resid.NewResolver(&model.Case{Plan: &model.Plan{Changes: []model.Change{create}}}).Planned(change.Address)
	return t, t.Lookup
}

func (s *scope) dependencies(address model.Address) []*model.Object {
	var found []*model.Object
	for _, change := range s.changes[address] {
		for _, block := range change.DependsOn {
			if instances := s.blocks[block]; len(instances) <= fewInstances {
				found = append(found, instances...)
			}
		}
		for _, leaf := range change.After.Leaves {
			if strings.HasPrefix(string(leaf), `"/`) && s.ids[resid.Key(leaf.Text())] != nil {
				found = append(found, s.ids[resid.Key(leaf.Text())])
			}
		}
	}
	return found
}

// asksMore reports whether some subject raises a question that none of the earlier ones did. A fresh
// plan can add an address, give an ID that was unknown, or delete what the approved plan kept.
func asksMore(subjects, earlier []subject) bool {
	type need struct {
		path            string
		question        model.Question
		touched, doomed bool
	}
	needOf := func(s subject) need { return need{resid.Key(s.AzureID + s.ListPath), s.Question, s.touched, s.doomed} }
	asked := map[need]bool{}
	for _, s := range earlier {
		asked[needOf(s)] = true
	}
	return slices.ContainsFunc(subjects, func(s subject) bool { return !asked[needOf(s)] })
}
