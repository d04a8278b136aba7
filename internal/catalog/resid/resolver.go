package resid

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Target says where the object behind an address is, or how to find out.
type Target struct {
	// AzureID is what to GET: for a hosted resource, its host.
	AzureID string
	// ImportID is the ID as the provider spells it.
	ImportID string
	// Hosted is true of a resource that exists when its host's property says so.
	Hosted bool
	// ListPath is the collection to list, where the name is generated and not yet known.
	ListPath string
	// AmongWrites is true where the name was not found, and someone has written a member of ListPath that no address has since the run began.
	AmongWrites bool
	// Extra holds further paths to GET for the match. They may carry a query.
	Extra []string
	// APIVersion is set where the type needs a particular one.
	APIVersion string
	// DataPlane is true of an object that is written outside Resource Manager, and so leaves no event.
	DataPlane bool
	// Origin says where the ID came from.
	Origin string
	// Why says why there is no import ID, or that several fit.
	Why string
	// SubscriptionGuessed is true where the ID's subscription is only the responder's default, and
	// nothing from the run confirms it. An object that is absent there may exist elsewhere.
	SubscriptionGuessed bool

	// Lookup is true of an object in Key Vault, blob storage or Entra ID that Question can find.
	// Only Find tells whether it exists: it has no Activity Log, and AzureID is at most its host's.
	Lookup   bool
	Question model.Question
	// Check holds the words of a command that shows whether an object outside Resource Manager exists.
	Check []string
	// Note is a sentence about recovering this type, such as that it cannot be imported.
	Note string
	// Leftovers holds the IDs of what Azure makes along with the object and keeps when the object is
	// deleted: a virtual machine's OS disk. One that exists makes the next create fail.
	Leftovers []string

	subject *subject
	// knownID is the ID that the state or the log gives a looked-up object.
	knownID string
	// unmatched is true where every object seen in ListPath is surely another one.
	unmatched bool
}

// LoggedAs returns the ID under which Azure logs the create of a hosted resource,
// where that is not its host's; else "".
func (t Target) LoggedAs() string {
	if t.subject == nil || t.subject.row == nil || t.subject.row.Logged == "" || t.AzureID == "" {
		return ""
	}
	return t.AzureID + t.subject.row.Logged
}

// The origins of an ID.
const (
	OriginState   = "the state"
	OriginErrored = "errored.tfstate"
	OriginLog     = "the apply log"
	OriginPlan    = "the plan"
	OriginListing = "the only match in Azure's listing"
	OriginLookup  = "the only match that the look-up found"
	OriginEvent   = "this run's only matching event"
)

// Resolver derives IDs from one case, any source of which may be missing. It
// remembers its answers, so make a new one when the case has changed. It is not
// safe for concurrent use.
type Resolver struct {
	c *model.Case
	indexes
	planned map[model.Address]Target
	// tracing holds the values being traced, to stop at a circle of links.
	tracing  map[model.LinkPart]bool
	lookedUp *answers
}

// NewResolver returns a resolver, which indexes each source when it first needs it.
func NewResolver(c *model.Case) *Resolver {
	return &Resolver{c: c, indexes: newIndexes(c), planned: map[model.Address]Target{}, tracing: map[model.LinkPart]bool{}}
}

// Planned returns the object that the plan's create at an address makes: for a
// replace, the new one. For any other action it is the recorded object.
func (r *Resolver) Planned(addr model.Address) Target {
	if t, ok := r.planned[addr]; ok {
		return t
	}
	r.planned[addr] = Target{Why: "its ID depends on itself"}
	t := r.resolve(addr)
	r.planned[addr] = t
	return t
}

func (r *Resolver) resolve(addr model.Address) Target {
	if obj, origin := r.recordOf(addr); obj != nil {
		t := r.Recorded(*obj)
		t.Origin = origin
		return t
	}
	s := &subject{r: r, addr: addr, row: table.Lookup(addr.Type())}
	if change := r.change(addr); change != nil && !change.Action.Creates() {
		if id := change.Before.Get("id").Text(); id != "" {
			s.attrs = change.Before
			return s.complete(s.fromID(id, OriginPlan), true)
		}
	}
	if t, ok := s.fromLog(); ok {
		return s.complete(t, true)
	}
	t := s.derive()
	t.SubscriptionGuessed = s.subscriptionGuessed(t)
	return s.complete(t, false)
}

// Recorded returns the object behind a state entry.
func (r *Resolver) Recorded(obj model.Object) Target {
	s := &subject{r: r, addr: obj.Address, row: table.Lookup(obj.Address.Type()), attrs: obj.Attrs, recorded: true}
	if obj.ID == "" {
		return Target{Why: "the state holds no ID for it"}
	}
	return s.complete(s.fromID(obj.ID, OriginState), true)
}

// change returns the approved plan's change at an address or, with no approved plan, the fresh plan's.
func (r *Resolver) change(addr model.Address) *model.Change {
	if r.c.Plan != nil {
		return r.approved()[addr]
	}
	return r.fresh()[addr]
}

// recordOf returns the state's entry for the planned object, if it has one.
func (r *Resolver) recordOf(addr model.Address) (*model.Object, string) {
	if obj := r.errored()[addr]; obj != nil && r.isPlanned(obj) {
		return obj, OriginErrored
	}
	if obj := r.stored()[addr]; obj != nil && r.isPlanned(obj) {
		return obj, OriginState
	}
	return nil, ""
}

// isPlanned reports whether a state entry is the planned object, as opposed to the one that it replaces, or another
// workspace's at the same address.
func (r *Resolver) isPlanned(obj *model.Object) bool {
	change := r.change(obj.Address)
	if obj.ID == "" || change == nil {
		return obj.ID != ""
	}
	if !change.Action.Creates() {
		before := change.Before.Get("id").Text()
		return before == "" || change.Action == model.Update || strings.EqualFold(before, obj.ID)
	}
	if strings.EqualFold(obj.ID, r.oldID(obj.Address)) && !r.recreated(obj) {
		return false
	}
	return !slices.ContainsFunc(Arguments(obj.Address.Type()), func(name string) bool {
		want, have := change.After.Get(name), obj.Attrs.Get(name)
		if r.c.Plan == nil && change.AfterUnknown.Get(name).Marked() && r.logReplaces(obj) {
			return true // its successor gets a name that is drawn anew
		}
		return want.Text() != "" && have.Text() != "" && want.Normal() != have.Normal()
	})
}

// logReplaces reports whether the log shows the run destroying the object behind a state entry, or planning to replace it.
func (r *Resolver) logReplaces(obj *model.Object) bool {
	log := cmp.Or(r.c.Log, &model.ApplyLog{})
	return slices.ContainsFunc(log.Operations, func(op model.Operation) bool {
		return op.Address == obj.Address && op.Action == model.Delete && strings.EqualFold(op.ID, obj.ID)
	}) || slices.ContainsFunc(cmp.Or(log.Plan, &model.Plan{}).Changes, func(ch model.Change) bool { return ch.Slot == obj.Slot && ch.Action.Replaces() })
}

// recreated reports whether an entry with the ID of the replaced object is
// already its successor: the fresh plan has nothing left to create there.
func (r *Resolver) recreated(obj *model.Object) bool {
	again := r.fresh()[obj.Address]
	return r.c.Plan != nil && again != nil && (again.Action == model.NoOp || again.Action == model.Update)
}

// oldID returns the ID of the object that the create at an address succeeds, or "".
func (r *Resolver) oldID(addr model.Address) string {
	if change := r.change(addr); change != nil && change.Action.Replaces() {
		return change.Before.Get("id").Text()
	}
	return r.vanished()[addr]
}

// Arguments returns the names of the attributes from which a type's IDs are derived.
func Arguments(resourceType string) []string {
	if resourceType == azapiResource {
		return []string{"name", "parent_id", "type"}
	}
	row := table.Lookup(resourceType)
	if row == nil {
		return nil
	}
	names := row.Arguments()
	for i, path := range names {
		names[i], _, _ = strings.Cut(path, ".")
	}
	return names
}
