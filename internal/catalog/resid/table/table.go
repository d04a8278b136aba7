// Package table holds, for each azurerm resource type, how its IDs are made and
// how its object is recognised. `make ids` generates azurerm.tsv from the
// provider itself and from the rules in lab/gen/ids/rules.
//
// A line is a resource type and its fields, separated by tabs:
//
//	id=TEMPLATE     the import ID; the first that can be filled in counts
//	v3=TEMPLATE     the same from arguments that only azurerm 3 has
//	v5=TEMPLATE     the same from arguments that came with azurerm 5, or with a late release of 4
//	before=V,T      the import ID's template for a provider older than version V
//	get=TEMPLATE    the Azure ID to read, where it is not the import ID
//	get5=TEMPLATE   the same from the arguments of v5
//	hosted          the Azure ID is a host's, so its presence proves nothing
//	has=TEST        what shows, on the host, that the resource exists
//	shows=TEST      the same, where its failing does not show the opposite
//	match=TEST      what picks the object from a listing, for a name written {?}
//	is=TEST         what the object must be, where kinds share an Azure type
//	not=TEST        what it must not be
//	logged=PATH     where, under the host, Azure logs the create
//	dataplane       it is written outside Resource Manager, and leaves no event
//	api=VERSION     the api-version, where Azure does not list the type
//	new=A,B         the arguments that force a replace
//	none=REASON     why no ID can be derived
package table

import (
	"cmp"
	_ "embed"
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"
)

//go:embed azurerm.tsv
var azurerm string

// lines is sorted by type. Only the rows that a case uses are ever parsed.
var lines = sync.OnceValue(func() []string {
	return slices.DeleteFunc(strings.Split(azurerm, "\n"), func(l string) bool { return l == "" || l[0] == '#' })
})

var parsed = sync.OnceValue(func() []func() *Row {
	rows := make([]func() *Row, len(lines()))
	for i, line := range lines() {
		rows[i] = sync.OnceValue(func() *Row { return ParseRow(line) })
	}
	return rows
})

// Row is what is known of one resource type.
type Row struct {
	Type              string
	IDs, Gets         []*Template
	Has               []Test
	Match, Is, Not    []Test
	Hosted, DataPlane bool
	// NeverAbsent is true where the tests in Has can only show that the resource exists.
	NeverAbsent bool
	APIVersion  string
	ForceNew    []string
	None        string
	// Logged is the path under the host at which Azure logs the create.
	Logged string
	// Older is the import ID for a provider before the version Until.
	Older *Template
	Until string
}

// Lookup returns the row of a resource type, or nil. The row is shared, and must not be changed.
func Lookup(resourceType string) *Row {
	all := lines()
	i, found := sort.Find(len(all), func(i int) int {
		name, _, _ := strings.Cut(all[i], "\t")
		return strings.Compare(resourceType, name)
	})
	if !found {
		return nil
	}
	return parsed()[i]()
}

// All yields every row, in the order of their types.
func All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for _, row := range parsed() {
			if !yield(row()) {
				return
			}
		}
	}
}

// ParseRow reads one line of the table.
func ParseRow(line string) *Row {
	fields := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
	row := &Row{Type: fields[0]}
	for _, field := range fields[1:] {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "id", "v3", "v5":
			row.IDs = append(row.IDs, parseForm(key, value))
		case "before":
			row.Until, value, _ = strings.Cut(value, ",")
			row.Older = ParseTemplate(value)
		case "get", "get5":
			row.Gets = append(row.Gets, parseForm(key, value))
		case "has":
			row.Has, row.Hosted = append(row.Has, parseTest(value)), true
		case "shows":
			row.Has, row.Hosted, row.NeverAbsent = append(row.Has, parseTest(value)), true, true
		case "match":
			row.Match = append(row.Match, parseTest(value))
		case "is":
			row.Is = append(row.Is, parseTest(value))
		case "not":
			row.Not = append(row.Not, parseTest(value))
		case "hosted":
			row.Hosted = true
		case "dataplane":
			row.DataPlane = true
		case "logged":
			row.Logged = value
		case "api":
			row.APIVersion = value
		case "new":
			row.ForceNew = strings.Split(value, ",")
		case "none":
			row.None = value
		}
	}
	return row
}

func parseForm(key, text string) *Template {
	t := ParseTemplate(text)
	t.Major = cmp.Or(map[string]int{"v3": 3, "v5": 5, "get5": 5}[key], 4)
	return t
}

// OfMajor returns those of the templates that were written for a major version of azurerm.
func OfMajor(templates []*Template, major int) []*Template {
	return slices.DeleteFunc(slices.Clone(templates), func(t *Template) bool { return t.Major != major })
}

// Reads returns the templates of the Azure ID.
func (r *Row) Reads() []*Template {
	if len(r.Gets) > 0 || r.DataPlane {
		return r.Gets
	}
	return r.IDs
}

// NeedsLookup reports whether a plan that leaves the name to the provider or to
// Azure does not give the import ID.
func (r *Row) NeedsLookup() bool {
	return slices.ContainsFunc(r.IDs, func(t *Template) bool {
		return slices.ContainsFunc(t.Parts, func(p Part) bool { return p.Kind == Generated || p.Kind == Body })
	})
}

// Arguments returns the dotted paths of the arguments that go into an ID.
func (r *Row) Arguments() []string { return argumentsOf(slices.Concat(r.IDs, r.Gets)) }

// CurrentArguments returns the dotted paths of all that the row reads of an
// azurerm 4 resource, for its IDs and its tests.
func (r *Row) CurrentArguments() []string {
	templates := OfMajor(slices.Concat(r.IDs, r.Gets), 4)
	for _, test := range slices.Concat(r.Has, r.Match) {
		templates = append(templates, ParseTemplate(strings.Join(test.Path, ".")))
		if test.Want != nil {
			templates = append(templates, test.Want)
		}
	}
	return argumentsOf(templates)
}

func argumentsOf(templates []*Template) []string {
	var paths []string
	for _, t := range templates {
		for _, p := range t.Parts {
			if (p.Kind == Argument || p.Kind == Unset) && !slices.Contains(paths, p.Text) {
				paths = append(paths, p.Text)
			}
		}
	}
	return paths
}

// Test looks at one property of an object. It is written PATH or PATH==WANT.
// The path is dotted; * stands for every member of a list, and a placeholder
// for the member of that name.
type Test struct {
	Path []string
	// Want is nil where any value will do. A literal one lists words, separated by commas.
	Want *Template
}

func parseTest(text string) Test {
	path, want, compared := strings.Cut(text, "==")
	t := Test{Path: strings.Split(path, ".")}
	if compared {
		t.Want = ParseTemplate(want)
	}
	return t
}
