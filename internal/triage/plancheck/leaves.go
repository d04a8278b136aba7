package plancheck

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// leaf is a scalar that is set. Its place is its path with each list index
// blanked, since a set's order changes as its members become known.
type leaf struct {
	place, text string
	// among is the name of the block that holds the leaf, if it has one. Without it, two security rules could swap their
	// values unnoticed.
	among string
}

type leaves []leaf

func leavesOf(v model.Value) leaves { return leaves(nil).add("", "", v) }

func leavesAt(v model.Value, name string) leaves { return leaves(nil).add(name+"/", "", v.Get(name)) }

func (l leaves) add(place, among string, v model.Value) leaves {
	if !v.IsCollection() {
		// A provider writes these for an argument that was not set.
		if v.IsEmpty() || v == "false" || v == "0" {
			return l
		}
		text := v.Text()
		if strings.HasPrefix(strings.ToLower(text), "/subscriptions/") {
			text = strings.ToLower(text)
		}
		return append(l, leaf{place, text, among})
	}
	if v.IsObject() && strings.HasSuffix(place, "#/") {
		among = v.Get("name").Text()
	}
	for key, member := range v.Members {
		l = l.add(place+step(v, key), among, member)
	}
	return l
}

func step(in model.Value, key string) string {
	if in.IsArray() {
		return "#/"
	}
	return key + "/"
}

// without returns the leaves that other lacks, except those at an excused place.
func (l leaves) without(other leaves, excused places) (rest leaves) {
	named := !slices.ContainsFunc(excused, func(place string) bool { return strings.HasSuffix(place, "#/name/") })
	key := func(x leaf) leaf {
		if !named {
			x.among = ""
		}
		return x
	}
	have := make(map[leaf]int, len(other))
	for _, x := range other {
		have[key(x)]++
	}
	for _, x := range l {
		if have[key(x)]--; have[key(x)] < 0 && !excused.covers(x.place) {
			rest = append(rest, x)
		}
	}
	return rest
}

// places holds where a change is unknown.
type places []string

func unknownIn(ch *model.Change) places {
	found := places(nil).add("", ch.AfterUnknown)
	slices.Sort(found)
	return slices.Compact(found)
}

func (p places) add(place string, mask model.Value) places {
	if mask.IsTrue() {
		return append(p, place)
	}
	for key, member := range mask.Members {
		p = p.add(place+step(mask, key), member)
	}
	return p
}

func (p places) covers(place string) bool {
	return slices.ContainsFunc(p, func(unknown string) bool { return strings.HasPrefix(place, unknown) })
}

// within returns the leaves that other has too.
func (l leaves) within(other leaves) leaves { return l.without(l.without(other, nil), nil) }

// at returns the leaves at a place where other has one too. notAt returns the rest.
func (l leaves) at(other leaves) leaves { return l.without(l.notAt(other), nil) }

func (l leaves) notAt(other leaves) leaves {
	return slices.DeleteFunc(slices.Clone(l), func(x leaf) bool {
		return slices.ContainsFunc(other, func(y leaf) bool { return x.place == y.place && x.among == y.among })
	})
}
