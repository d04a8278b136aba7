package standin

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// Stamp says who did something, and when.
type Stamp struct {
	By          Identity
	At          time.Time
	Correlation string
}

// Resource is the stand-in's own record of an object.
type Resource struct {
	ID               string
	Body             Object
	Created, Changed Stamp
	// Hidden is true of a create that Azure has accepted and does not show yet.
	Hidden bool
	// Stopped is true once someone has stopped it. Later writes do not start it.
	Stopped bool
}

// ChangeKind is what a write did.
type ChangeKind string

// The kinds of change, as Resource Graph spells them.
const (
	Created ChangeKind = "Create"
	Updated ChangeKind = "Update"
	Deleted ChangeKind = "Delete"
)

// Change is the ground truth about one write that took effect.
type Change struct {
	Stamp
	Kind ChangeKind
	ID   string
	// Before and After are the bodies; nil where there was no object.
	Before, After Object
	// Owner created the object, and Made says when.
	Owner Identity
	Made  Stamp
	// DataLost is true where an object that held data was destroyed for good.
	DataLost bool
}

// world is everything that a snapshot keeps. The maps are keyed by lower-case ID.
type world struct {
	Resources   map[string]*Resource
	SoftDeleted map[string]*Resource
	Operations  []*operation
	Events      []event
	Changes     []Change
	Blobs       map[string]*Blob
	Secrets     map[string]*secret
	Health      map[string]availability
	Metrics     map[string][]MetricPoint
	Assignments []Assignment
	Deployments []deployment
	Directory   directory
	// Ahead is how far Azure's clock has been advanced.
	Ahead time.Duration

	// members lists the resources of each collection, and users those that refer to each ID.
	members, users index
	running        []*operation
}

type index map[string]map[string]bool

func (x index) set(key, member string, present bool) {
	switch {
	case !present:
		delete(x[key], member)
	case x[key] == nil:
		x[key] = map[string]bool{member: true}
	default:
		x[key][member] = true
	}
}

func (x index) get(key string) []string { return slices.Sorted(maps.Keys(x[strings.ToLower(key)])) }

func newWorld() *world {
	return &world{
		Resources: map[string]*Resource{}, SoftDeleted: map[string]*Resource{}, Blobs: map[string]*Blob{},
		Secrets: map[string]*secret{}, Health: map[string]availability{}, Metrics: map[string][]MetricPoint{},
		Directory: directory{}, members: index{}, users: index{},
	}
}

func (w *world) get(id string) *Resource { return w.Resources[strings.ToLower(id)] }

// visible is get, without the creates that do not show yet.
func (w *world) visible(id string) *Resource {
	if r := w.get(id); r != nil && !r.Hidden {
		return r
	}
	return nil
}

func (w *world) insert(r *Resource) {
	w.remove(r.ID)
	w.Resources[strings.ToLower(r.ID)] = r
	w.reindex(r, true)
}

func (w *world) remove(id string) {
	if r := w.get(id); r != nil {
		w.reindex(r, false)
		delete(w.Resources, strings.ToLower(id))
	}
}

func (w *world) reindex(r *Resource, present bool) {
	key := strings.ToLower(r.ID)
	collection, _ := splitLast(key)
	w.members.set(collection, key, present)
	references(r.Body["properties"], func(id string) { w.users.set(strings.ToLower(id), key, present) })
}

// where returns the resources that keep accepts, in order of ID.
func (w *world) where(keep func(*Resource) bool) []*Resource {
	var keys []string
	for key, r := range w.Resources {
		if keep(r) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return w.all(keys)
}

func (w *world) all(keys []string) []*Resource {
	found := make([]*Resource, len(keys))
	for i, key := range keys {
		found[i] = w.Resources[key]
	}
	return found
}

// Snapshot is a copy of a stand-in's world: resources, operations, history and blobs, but not
// faults, conditions or the record of requests. It can be restored into any Lab, many times.
type Snapshot []byte

// Snapshot copies the world.
func (l *Lab) Snapshot() Snapshot {
	defer l.enter()()
	return encode(l.world)
}

// Restore replaces the world with a snapshot.
func (l *Lab) Restore(s Snapshot) error {
	w := newWorld()
	if err := json.Unmarshal(s, w); err != nil {
		return err
	}
	for _, r := range w.Resources {
		w.reindex(r, true)
	}
	w.running = slices.DeleteFunc(slices.Clone(w.Operations), func(op *operation) bool { return op.Status != inProgress })
	defer l.enter()()
	l.world = w
	return nil
}

// Clone starts another stand-in with a copy of this one's world.
func (l *Lab) Clone() (*Lab, error) {
	clone, err := Start()
	if err != nil {
		return nil, err
	}
	if err := clone.Restore(l.Snapshot()); err != nil {
		clone.Close()
		return nil, err
	}
	return clone, nil
}

func (l *Lab) now() time.Time { return time.Now().Add(l.world.Ahead) }

// Advance moves Azure's clock forward, which is waiting without the wait: lagging events appear,
// and later events and Date headers carry the new time.
func (l *Lab) Advance(by time.Duration) {
	defer l.enter()()
	l.world.Ahead += by
}

// Age moves all that has happened so far into the past, so that a set-up run is not mistaken
// for a part of the incident that follows it.
func (l *Lab) Age(by time.Duration) {
	defer l.enter()()
	back := func(t *time.Time) { *t = t.Add(-by) }
	for _, resources := range []map[string]*Resource{l.world.Resources, l.world.SoftDeleted} {
		for _, r := range resources {
			back(&r.Created.At)
			back(&r.Changed.At)
		}
	}
	for i := range l.world.Events {
		back(&l.world.Events[i].At)
	}
	for i := range l.world.Changes {
		back(&l.world.Changes[i].At)
		back(&l.world.Changes[i].Made.At)
	}
	for i := range l.world.Deployments {
		back(&l.world.Deployments[i].Due)
	}
	l.world.ageDataPlanes(back)
}

// Resources lists every object as a GET would show it, in order of ID, with those not yet visible.
func (l *Lab) Resources() []Resource {
	defer l.enter()()
	var all []Resource
	for _, r := range l.world.where(func(*Resource) bool { return true }) {
		shown := *r
		shown.Body = l.view(r)
		all = append(all, shown)
	}
	return all
}

// Get returns an object as a GET would show it, or nil.
func (l *Lab) Get(id string) Object {
	defer l.enter()()
	if r := l.world.visible(id); r != nil {
		return l.view(r)
	}
	return nil
}

// Changes lists every write that took effect, oldest first.
func (l *Lab) Changes() []Change {
	defer l.enter()()
	return slices.Clone(l.world.Changes)
}
