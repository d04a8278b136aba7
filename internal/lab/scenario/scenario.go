// Package scenario holds the named incidents: a stack, a way for its apply to fail, and the
// right verdict. They are recorded as the project's test data, and diagnosed live by the
// end-to-end tests.
package scenario

import (
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

//go:embed stacks
var stacks embed.FS

// Scenario is one incident. Its verdict is model-labelled; its imports are checked with Terraform.
type Scenario struct {
	Name string
	// Fault says in one line what went wrong.
	Fault   string
	Verdict model.Verdict
	Safe    bool
	// BreakPoint, where set, is that of at least one row.
	BreakPoint model.BreakPoint
	// Imports maps each unrecorded address to a pattern for the last two segments of its ID.
	Imports map[model.Address]string

	stack, tool string
	workspaces  []string
	jsonLog     bool
	faults      []standin.Fault
	// before runs ahead of the plan, and after once the apply has failed.
	before, after func(*Incident) error
}

// Incident is a scenario that has been played, up to the moment when a person is called.
type Incident struct {
	Scenario
	Stack *rig.Stack
	// Apply is the last attempt; StateAtStart and Workspace are those that it began with.
	Apply        rig.Result
	StateAtStart []byte
	Workspace    string
	Commit       string
}

// Spec is the spec of the empty stack that Play needs.
func (sc Scenario) Spec() rig.Spec { return rig.Spec{Key: sc.stack + ".tfstate", Tool: sc.tool} }

// Play deploys the scenario's stack and makes its apply fail.
func (sc Scenario) Play(s *rig.Stack) (*Incident, error) {
	archive, err := stacks.ReadFile("stacks/" + sc.stack + ".txtar")
	if err != nil {
		return nil, err
	}
	in := &Incident{Scenario: sc, Stack: s, Workspace: "default"}
	if len(sc.workspaces) > 0 {
		in.Workspace = sc.workspaces[len(sc.workspaces)-1]
	}
	hook := func(f func(*Incident) error) func() error {
		if f == nil {
			return func() error { return nil }
		}
		return func() error { return f(in) }
	}
	return in, rig.InTurn(
		func() error { return s.Deploy(rig.ParseLayers(archive), sc.workspaces...) },
		hook(sc.before),
		func() error { return in.attempt(sc.faults...) },
		hook(sc.after),
	)
}

// attempt plans and applies under faults, which are lifted afterwards. The apply must fail.
func (in *Incident) attempt(faults ...standin.Fault) (err error) {
	s := in.Stack
	defer s.Lab.Lift()
	if err := s.Plan(); err != nil {
		return err
	}
	in.Commit = strings.TrimSpace(s.Shell("git rev-parse HEAD").Stdout)
	in.StateAtStart = s.State().Data
	flag := "-no-color"
	if in.jsonLog {
		flag = "-json"
	}
	if in.Apply, err = s.ApplyWith([]string{flag}, faults...); err == nil && in.Apply.Exit == 0 {
		return fmt.Errorf("the apply did not fail:\n%s", in.Apply.Output)
	}
	return err
}

// WantedImports gives the scenario's imports, in order of address, with the stand-in's own IDs.
// It leaves out what Terraform managed to record, which after a kill depends on timing.
func (in *Incident) WantedImports() ([]model.Import, error) {
	imports := []model.Import{}
	state, resources := string(in.Stack.State().Data), in.Stack.Lab.Resources()
	for _, to := range slices.Sorted(maps.Keys(in.Imports)) {
		at := slices.IndexFunc(resources, func(r standin.Resource) bool {
			matched, _ := path.Match(in.Imports[to], path.Base(path.Dir(r.ID))+"/"+path.Base(r.ID))
			return matched
		})
		if at < 0 {
			return nil, fmt.Errorf("%s was not created", to)
		}
		if id := resources[at].ID; !strings.Contains(state, `"id": "`+id+`"`) {
			imports = append(imports, model.Import{To: to, ID: id})
		}
	}
	return imports, nil
}
