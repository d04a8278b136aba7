package resid

import (
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// searches holds the indexes that finding generated names needs.
type searches struct {
	// byValue holds a collection's members by the value that a type's first test reads.
	byValue map[string]map[string][]*model.Resource
	// written holds, by collection, the names that this run's events wrote.
	written map[string]set
	// accepted holds, by collection, the keys of the objects that anyone has written since the run began.
	accepted map[string][]string
	// seekers is keyed by resource type.
	seekers map[string]*seekers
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
	case len(sure) == 1 && s.hasRival(key, s.r.resources()[key+"/"+strings.ToLower(sure[0])], yes):
		t.Why = fmt.Sprintf("its name is generated, and %s fits another address too", sure[0])
	case len(sure) == 1:
		s.name, t.Origin = sure[0], OriginListing
	case len(sure) > 1:
		t.Why = fmt.Sprintf("its name is generated, and %d objects fit: %s", len(sure), some(sure))
	default:
		s.name, t.Origin = s.writtenByRun(key, possible), OriginEvent
		t.AmongWrites = s.name == "" && slices.ContainsFunc(s.r.accepted()[key], func(id string) bool { return !s.taken(id) })
	}
	switch {
	case s.name != "":
		t.ListPath, t.Extra = "", nil
	case t.Why != "":
	case len(possible) > 0:
		t.Why = fmt.Sprintf("its name is generated, and the case cannot tell whether it is one of: %s", some(possible))
	default:
		t.Why, t.unmatched = "its name is generated, and no object seen in Azure fits", true
	}
}

// candidates returns the members of a collection that may fit, and that no address has.
func (s *subject) candidates(collection string) []*model.Resource {
	all := s.r.members()[collection]
	if want := s.sought(); want != "" {
		byValue := s.r.membersByValue(collection, s.row.Match[0])
		all = slices.Concat(byValue[want], byValue[""])
	}
	return slices.DeleteFunc(slices.Clone(all), func(res *model.Resource) bool { return s.taken(Key(res.ID)) })
}

// sought returns the value that a type's first test wants, in the form of an index key; "" if it is not known.
func (s *subject) sought() string {
	if len(s.row.Match) == 0 {
		return ""
	}
	want, err := s.row.Match[0].Want.Fill(s.value)
	if err != nil {
		return ""
	}
	return Key(model.StringValue(want).Normal())
}

func some(names []string) string { return strings.Join(text.First(names, 3), ", ") }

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
	if !s.r.mayHaveRun(s.addr) {
		return ""
	}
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
	if len(names) == 0 || s.hasRival(collection, s.r.resources()[collection+"/"+names[0]], perhaps) {
		return ""
	}
	return names[0]
}
