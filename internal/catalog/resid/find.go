package resid

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Match is what Azure was seen to hold of a target.
type Match struct {
	Presence model.Presence
	// Resource is the object or, for a hosted resource, its host.
	Resource *model.Resource
	// Mismatch says why an object that is present is not the planned one.
	Mismatch string
	// AtDefault is true of a setting that its host always has, where nothing shows that it was ever set.
	// The provider's create would then find nothing in its way.
	AtDefault bool

	// The rest is set only for a target with Lookup.

	// SoftDeleted is a deleted object that still holds the name of an absent one.
	SoftDeleted *model.SoftDeleted
	// Recover holds the words of the command that brings the deleted object back.
	Recover []string
	// Twins lists, oldest first, the unrecorded objects that fit a name that need not be unique.
	// A create succeeds beside them, and makes one more.
	Twins []model.Found
	// Problem says why the look-up has no answer, and Next what would give one.
	Problem, Next string
}

// Find looks for a target in what the case read from Azure. It reports absence only if the target's host was read and lacks
// it, or a complete listing has no match. The caller judges what a 404 or an export proves.
func (r *Resolver) Find(t Target) Match {
	if t.Lookup {
		return r.findLookedUp(t)
	}
	if t.AzureID == "" {
		if t.unmatched && r.listed()[Key(t.ListPath)] {
			return Match{Presence: model.Absent}
		}
		return Match{Presence: model.PresenceUnknown}
	}
	res := r.resources()[Key(t.AzureID)]
	switch {
	case res == nil:
		return Match{Presence: model.PresenceUnknown}
	case t.subject == nil || t.subject.row == nil:
		if t.Hosted {
			return Match{Presence: model.PresenceUnknown, Resource: res}
		}
		return Match{Presence: model.Present, Resource: res}
	case t.Hosted:
		return t.subject.onHost(res)
	}
	return Match{Presence: model.Present, Resource: res, Mismatch: t.subject.otherKind(res)}
}

// onHost judges a hosted resource by its host's properties. Any one test may show it.
func (s *subject) onHost(host *model.Resource) Match {
	m := Match{Presence: model.PresenceUnknown, Resource: host}
	absent := len(s.row.Has) > 0 && whole(host)
	for _, test := range s.row.Has {
		presence, mismatch := s.holds(host.Body, test)
		if presence == model.Present {
			m.Presence, m.Mismatch = presence, mismatch
			return m
		}
		absent = absent && presence == model.Absent
	}
	if m.AtDefault = absent && s.row.NeverAbsent; absent && !m.AtDefault {
		m.Presence = model.Absent
	}
	return m
}

func (s *subject) holds(body model.Value, test table.Test) (presence model.Presence, mismatch string) {
	found, err := s.valuesAt(body, test.Path)
	switch {
	case err != nil:
		return model.PresenceUnknown, ""
	case len(found) == 0:
		return model.Absent, ""
	case test.Want == nil:
		return model.Present, ""
	case test.Want.Parts[0].Kind == table.Literal:
		if slices.ContainsFunc(found, func(v model.Value) bool { return hasWord(v.Normal(), test) }) {
			return model.Present, ""
		}
		return model.Absent, ""
	}
	want, err := test.Want.Fill(s.value)
	switch {
	case err != nil:
		return model.PresenceUnknown, ""
	case slices.ContainsFunc(found, func(v model.Value) bool { return same(v, model.StringValue(want)) }):
		return model.Present, ""
	case slices.Contains(test.Path, "*"):
		return model.Absent, ""
	}
	// The provider imports whatever is attached, so another target is no absence.
	return model.Present, fmt.Sprintf("its host has another %s: %s", test.Want.Parts[0].Text, found[0].Text())
}

// valuesAt is like properties, but its path may have placeholders. {argument} picks the members of a list whose name equals
// that argument's value. {argument=key} compares the field key instead of the name. {argument=#} picks the member of an object
// whose key is that value.
func (s *subject) valuesAt(v model.Value, path []string) ([]model.Value, error) {
	i := slices.IndexFunc(path, func(key string) bool { return strings.HasPrefix(key, "{") })
	if i < 0 {
		return properties(v, path), nil
	}
	argument, key, keyed := strings.Cut(strings.Trim(path[i], "{}"), "=")
	if !keyed {
		key = "name"
	}
	want, known := s.argument(argument)
	if !known {
		return nil, fmt.Errorf("%s is not known", argument)
	}
	var all []model.Value
	if key == "#" {
		return properties(property(v, path[:i]).Get(want.Text()), path[i+1:]), nil
	}
	members := properties(v, append(path[:i:i], "*"))
	if i == 0 {
		// A second placeholder narrows the choice of the first.
		members = []model.Value{v}
	}
	for _, m := range members {
		if same(member(m, key), want) {
			found, err := s.valuesAt(m, path[i+1:])
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

// otherKind says why an object belongs to another Terraform type with the same ID, or returns "".
func (s *subject) otherKind(res *model.Resource) string {
	for i, test := range slices.Concat(s.row.Is, s.row.Not) {
		v := property(res.Body, test.Path)
		if test.Path[0] == "kind" && res.Kind != "" {
			v = model.StringValue(res.Kind)
		}
		if v.Text() != "" && hasWord(v.Normal(), test) != (i < len(s.row.Is)) {
			return fmt.Sprintf("the object in Azure is not an %s: its %s differs", s.row.Type, test.Path[len(test.Path)-1])
		}
	}
	return ""
}

// hasWord reports whether a value, which may be a list such as "app,linux", holds one of a test's words.
func hasWord(value string, test table.Test) bool {
	words := strings.Split(strings.ToLower(test.Want.Text), ",")
	return slices.ContainsFunc(strings.Split(value, ","), func(word string) bool { return slices.Contains(words, word) })
}

var keywords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{"true": true, "false": true, "0": true}
	for _, name := range builtInRoles() {
		words[name] = true
	}
	for row := range table.All() {
		for _, test := range slices.Concat(row.Is, row.Not, row.Has) {
			if test.Want != nil && test.Want.Parts[0].Kind == table.Literal {
				for word := range strings.SplitSeq(strings.ToLower(test.Want.Text), ",") {
					words[word] = true
				}
			}
		}
	}
	return words
})

// IsKeyword reports whether a leaf is one of Azure's own words whose meaning
// the resolver reads, such as Linux or true. A redacted case must keep these.
func IsKeyword(leaf model.Value) bool { return keywords()[leaf.Normal()] }
