package restype

import (
	_ "embed"
	"iter"
	"strings"
	"sync"

	"tftriage/internal/catalog/resid/table"
)

// The tables. Each file's first lines explain its fields.
var (
	//go:embed terraform.txt
	terraformTable string
	//go:embed provider.txt
	providerTable string
	//go:embed azure.txt
	azureTable string
)

// terraformFacts is keyed by Terraform's type, and azureFacts by Azure's type in lower case.
var (
	terraformFacts = sync.OnceValue(func() map[string]facts { return parseFacts(terraformTable + providerTable) })
	azureFacts     = sync.OnceValue(func() map[string]facts { return parseFacts(azureTable) })
)

func azureFactsOf(azureID string) facts { return azureFacts()[strings.ToLower(table.TypeOf(azureID))] }

// facts is what the tables say of one type.
type facts struct {
	place                                             Place
	data, oneCall, repeats, script, byValue, protects bool
	children, unreadable, mirrors, identity           []string
	guards, builtIn, ready, busy                      []string
	stateField                                        string
}

// parseFacts reads lines of a type and its fields. A type may have several lines.
func parseFacts(text string) map[string]facts {
	all := map[string]facts{}
	for fields := range rows(text) {
		name := strings.ToLower(fields[0])
		f := all[name]
		for _, field := range fields[1:] {
			f.set(field)
		}
		all[name] = f
	}
	return all
}

// rows yields the words of each line that is neither empty nor a comment.
func rows(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(text) {
			if fields := strings.Fields(line); len(fields) > 0 && line[0] != '#' && !yield(fields) {
				return
			}
		}
	}
}

func (f *facts) set(field string) {
	name, value, _ := strings.Cut(field, "=")
	list := strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	switch name {
	case "stateonly":
		f.place = StateOnly
	case "dataplane":
		f.place = DataPlane
	case "data":
		f.data = true
	case "onecall":
		f.oneCall = true
	case "repeats":
		f.repeats = true
	case "builtin":
		f.builtIn = list
	case "script":
		f.script = true
	case "byvalue":
		f.byValue = true
	case "protects":
		f.protects, f.guards = true, list
	case "state":
		f.stateField = value
	case "ready":
		f.ready = list
	case "busy":
		f.busy = list
	case "children":
		f.children = append(f.children, list...)
	case "unreadable":
		f.unreadable = append(f.unreadable, list...)
	case "mirrors":
		f.mirrors = append(f.mirrors, list...)
	case "identity":
		f.identity = append(f.identity, list...)
	default:
		panic("restype: unknown field " + field) // the tables are embedded, so every test would show this
	}
}
