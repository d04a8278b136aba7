package resid

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/resid/table"
)

// searches holds the indexes that finding generated names needs.
type searches struct {
	// byValue holds a collection's members by the value that a type's first test reads.
	byValue map[string]map[string][]*model.Resource
	// written holds, by collection, the names that this run's events wrote.
	written map[string]set
	unnamed []*subject
	roles   *roles
}

// fit is whether an object is the one that a resource plans.
type fit int

const (
	no fit = iota
	perhaps
	yes
)

// search looks for the generated name in a collection, and sets s.name if exactly one object fits.
func (s *subject) search(t *Target, collection string) {
	t.ListPath = collection
	if s.row.Type == roleAssignment {
		t.Extra = s.roleQueries(collection)
	}
	key := Key(collection)
	var sure, possible []string
	for _, res := range s.candidates(key) {
		_, name := split(res.ID)
		switch s.fits(res) {
		case yes:
			sure = append(sure, name)
		case perhaps:
			possible = append(possible, name)
		}
	}
	switch {
	case len(sure) == 1:
		s.name, t.Origin = sure[0], OriginListing
	case len(sure) > 1:
		t.Why = fmt.Sprintf("its name is generated, and %d objects fit: %s", len(sure), strings.Join(sure, ", "))
	default:
		s.name, t.Origin = s.writtenByRun(key, possible), OriginEvent
	}
	switch {
	case s.name != "":
		t.ListPath, t.Extra = "", nil
	case t.Why != "":
	case len(possible) > 0:
		t.Why = fmt.Sprintf("its name is generated, and the case cannot tell whether it is %s", strings.Join(possible, " or "))
	default:
		t.Why, t.unmatched = "its name is generated, and no object seen in Azure fits", true
	}
}

// candidates returns the members of a collection that may fit, and that no address has.
func (s *subject) candidates(collection string) []*model.Resource {
	all := s.r.members()[collection]
	if len(s.row.Match) > 0 {
		if want, err := s.row.Match[0].Want.Fill(s.value); err == nil {
			byValue := s.r.membersByValue(collection, s.row.Match[0])
			all = slices.Concat(byValue[Key(model.StringValue(want).Normal())], byValue[""])
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(res *model.Resource) bool { return s.taken(Key(res.ID)) })
}

func (s *subject) taken(key string) bool {
	owner, owned := s.r.owners()[key]
	return owned && owner != s.addr || key == Key(s.r.oldID(s.addr))
}

func (r *Resolver) membersByValue(collection string, test table.Test) map[string][]*model.Resource {
	key := collection + " " + strings.Join(test.Path, ".")
	if r.searches.byValue == nil {
		r.searches.byValue = map[string]map[string][]*model.Resource{}
	}
	byValue, ok := r.searches.byValue[key]
	if !ok {
		byValue = map[string][]*model.Resource{}
		for _, res := range r.members()[collection] {
			value := Key(property(res.Body, test.Path).Normal())
			byValue[value] = append(byValue[value], res)
		}
		r.searches.byValue[key] = byValue
	}
	return byValue
}

func (s *subject) fits(res *model.Resource) fit {
	result := yes
	if len(s.row.Match) == 0 {
		result = perhaps
	}
	for _, test := range s.row.Match {
		have := property(res.Body, test.Path)
		want, err := test.Want.Fill(s.value)
		if err != nil || have.Text() == "" {
			result = perhaps
		} else if !same(have, model.StringValue(want)) {
			return no
		}
	}
	if s.row.Type == roleAssignment {
		return min(result, s.roleFits(res))
	}
	return result
}

// writtenByRun returns the one name that this run wrote in a collection and that
// nothing rules out, provided that no other address looks for a name there.
func (s *subject) writtenByRun(collection string, possible []string) string {
	var names []string
	for _, name := range s.r.written()[collection] {
		key := collection + "/" + name
		listed := s.r.resources()[key] != nil
		if !s.taken(key) && (!listed || slices.ContainsFunc(possible, func(p string) bool { return strings.EqualFold(p, name) })) {
			if names = append(names, name); len(names) > 1 {
				return ""
			}
		}
	}
	if len(names) == 0 || s.rivals(collection, s.r.resources()[collection+"/"+names[0]]) {
		return ""
	}
	return names[0]
}

// rivals reports whether another planned create could have made an object, which is nil if only its event was seen.
func (s *subject) rivals(collection string, res *model.Resource) bool {
	for _, other := range s.r.unnamed() {
		if other.addr == s.addr {
			continue
		}
		prefix, err := other.fill(other.row.Reads())
		sameType := other.row == s.row
		if (Key(prefix) == collection || prefix == "" && err != nil && sameType) && (res == nil || other.fits(res) != no) {
			return true
		}
	}
	return false
}

// unnamed returns the planned creates whose names may be generated, and that neither the state nor the log names.
func (r *Resolver) unnamed() []*subject {
	if r.searches.unnamed != nil {
		return r.searches.unnamed
	}
	started := map[model.Address]bool{}
	if r.c.Log != nil {
		for _, op := range r.c.Log.Operations {
			started[op.Address] = true
		}
	}
	all := []*subject{}
	for _, change := range r.changes() {
		row := table.Lookup(change.Address.Type())
		if !change.Action.Creates() || row == nil || !row.NeedsLookup() || len(r.logged()[change.Address]) > 0 {
			continue
		}
		if obj, _ := r.recordOf(change.Address); obj == nil && (started[change.Address] || r.c.Log == nil || !r.c.Log.Ended) {
			all = append(all, &subject{r: r, addr: change.Address, row: row})
		}
	}
	r.searches.unnamed = all
	return all
}

// The clocks of the runner and of Azure differ, and an event follows its request.
const (
	skewAtStart = 5 * time.Second
	graceAtEnd  = time.Minute
)

func (r *Resolver) written() map[string]set {
	if r.searches.written != nil || r.c.Activity == nil {
		return r.searches.written
	}
	last := map[string]model.EventStatus{}
	var keys []string
	for i := range r.c.Activity.Events {
		if e := &r.c.Activity.Events[i]; e.Verb == model.VerbWrite && byRun(&r.c.Context, e) {
			key := Key(e.ResourceID)
			if _, seen := last[key]; !seen {
				keys = append(keys, key)
			}
			last[key] = e.Status
		}
	}
	r.searches.written = map[string]set{}
	for _, key := range keys {
		if collection, name := split(key); last[key] != model.EventFailed {
			r.searches.written[collection] = append(r.searches.written[collection], name)
		}
	}
	return r.searches.written
}

// byRun reports whether an event may be the run's. It only proposes a name: ownership is judged elsewhere.
func byRun(run *model.Context, e *model.Event) bool {
	if run.CorrelationID != "" && e.CorrelationID != "" {
		return strings.EqualFold(run.CorrelationID, e.CorrelationID)
	}
	if run.Identity == "" || run.StartedAt.IsZero() || e.At.Before(run.StartedAt.Add(-skewAtStart)) {
		return false
	}
	if !run.FailedAt.IsZero() && e.At.After(run.FailedAt.Add(graceAtEnd)) {
		return false
	}
	return slices.ContainsFunc([]string{e.Caller, e.ObjectID, e.AppID}, func(id string) bool { return strings.EqualFold(id, run.Identity) })
}
