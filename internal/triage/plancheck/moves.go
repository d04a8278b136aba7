package plancheck

import (
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// mostAlike bounds the pairs that are compared among objects that have no name.
const mostAlike = 10_000

// moves holds the deletes and creates that are one object under two addresses.
type moves struct {
	pairs    [][2]*model.Change
	involved map[model.Address]bool
}

// findMoves pairs a delete with a create only where neither fits another.
func findMoves(p *model.Plan) moves {
	creates, deletes := map[string][]*model.Change{}, map[string][]*model.Change{}
	var keys []string
	for ch := range changes(p) {
		switch {
		case ch.Action == model.Create:
			key := likeness(ch, ch.After)
			creates[key] = append(creates[key], ch)
		case ch.Action == model.Delete && ch.Deposed == "":
			key := likeness(ch, ch.Before)
			if deletes[key] = append(deletes[key], ch); len(deletes[key]) == 1 {
				keys = append(keys, key)
			}
		}
	}
	m := moves{involved: map[model.Address]bool{}}
	for _, key := range keys {
		if len(deletes[key])*len(creates[key]) <= mostAlike {
			m.pair(deletes[key], creates[key])
		}
	}
	return m
}

func (m *moves) pair(deletes, creates []*model.Change) {
	fits, claims := map[*model.Change][]*model.Change{}, map[*model.Change]int{}
	for _, from := range deletes {
		for _, to := range creates {
			if sameObject(from, to) {
				fits[from] = append(fits[from], to)
				claims[to]++
			}
		}
	}
	for _, from := range deletes {
		if to := fits[from]; len(to) == 1 && claims[to[0]] == 1 {
			m.pairs = append(m.pairs, [2]*model.Change{from, to[0]})
			m.involved[from.Address], m.involved[to[0].Address] = true, true
		}
	}
}

// likeness returns the key under which deletes and creates are compared: the type and the name. A GUID is left out, since a
// generated name is not known before the create.
func likeness(ch *model.Change, attrs model.Value) string {
	name := attrs.Get("name").Normal()
	if len(name) == len("00000000-0000-0000-0000-000000000000") && strings.Count(name, "-") == 4 {
		name = ""
	}
	return ch.Address.Type() + " " + name
}

// sameObject reports whether a delete and a create are of the same object. For a named Azure object it compares the arguments
// that make up the ID. For any other it compares every known value.
func sameObject(from, to *model.Change) bool {
	if identity := resid.Arguments(to.Address.Type()); len(identity) > 0 && !to.After.Get("name").IsEmpty() {
		return from.Before.Get("name").Normal() == to.After.Get("name").Normal() && !slices.ContainsFunc(identity, func(name string) bool {
			wanted := to.After.Get(name)
			return !wanted.IsEmpty() && wanted.Normal() != from.Before.Get(name).Normal()
		})
	}
	wanted := leavesOf(to.After)
	// With nothing known, only the same name in the configuration suggests the same object.
	if len(wanted) == 0 && model.Address(from.Address.Local()).Block() != model.Address(to.Address.Local()).Block() {
		return false
	}
	return len(wanted.without(leavesOf(from.Before), nil)) == 0
}

func (m moves) holds(address model.Address) bool { return m.involved[address] }

// except drops the findings about objects that should be moved. Each of those gets a finding about the move instead.
func (m moves) except(findings []model.Finding) []model.Finding {
	return slices.DeleteFunc(findings, func(f model.Finding) bool { return m.holds(f.Address) })
}

func (m moves) findings() (findings []model.Finding) {
	for _, pair := range m.pairs {
		lost := ""
		if holdsData(pair[0]) {
			lost = ", with its data,"
		}
		findings = append(findings, finding(pair[0].Slot, RuleShouldMove,
			"the plan would delete it%s and create the same object as %s; a moved block keeps it", lost, pair[1].Address))
	}
	return findings
}

func (m moves) blocks() string {
	var b strings.Builder
	for _, pair := range m.pairs {
		fmt.Fprintf(&b, "\nmoved {\n  from = %s\n  to   = %s\n}\n", pair[0].Address, pair[1].Address)
	}
	return b.String()
}
