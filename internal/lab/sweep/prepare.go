package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// The files with which the provisioner part's script is made to fail, and counts its runs.
const (
	scriptFails = ".terraform/script-fails"
	scriptRan   = ".terraform/script-ran"
)

// prepared is a recipe with its plan approved, and what an undisturbed apply of that plan does.
type prepared struct {
	Planned rig.Checkpoint
	// Flags are the plan's, Printed is its output, and Approved lists its changes.
	Flags    []string
	Printed  string
	Approved []planned
	Calls    []Call
	Took     time.Duration
	// Final is what Azure holds after the undisturbed apply, and Changes is how it got there.
	Final      []standin.Resource
	Changes    []standin.Change
	ScriptRuns int

	schemas *relay.Schemas
}

// planned is one change of a plan.
type planned struct {
	Address, Type string
	// ID is the object's before the change.
	ID                        string
	Creates, Updates, Deletes bool
}

func readPlan(planJSON string) (changes []planned) {
	for _, rc := range gjson.Get(planJSON, `resource_changes.#(mode=="managed")#`).Array() {
		does := func(action string) bool { return strings.Contains(rc.Get("change.actions").Raw, action) }
		if !does("no-op") {
			changes = append(changes, planned{rc.Get("address").Str, rc.Get("type").Str, rc.Get("change.before.id").Str, does("create"), does("update"), does("delete")})
		}
	}
	return changes
}

// Call is one of an apply's requests, named so that it can be found again in another run.
type Call struct {
	Method string `json:"method"`
	// Match is the end of the path, or Type the resource's type where its name is generated.
	Match string `json:"match,omitempty"`
	Type  string `json:"type,omitempty"`
	// Skip counts the earlier requests that look the same.
	Skip int  `json:"skip,omitempty"`
	Read bool `json:"read,omitempty"`
}

func (c Call) String() string {
	return fmt.Sprintf("%s %d of %s", c.Method, c.Skip+1, path.Base(cmp.Or(c.Match, c.Type)))
}

// errUnusable marks a recipe whose undisturbed apply does not work, or does nothing in Azure.
var errUnusable = errors.New("its change cannot be applied even without a fault")

// prepare loads a recipe from below dir, or makes it there.
func prepare(ctx context.Context, r Recipe, dir string) (*prepared, error) {
	layers, err := r.layers()
	if err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, "stacks", r.key(layers))
	// Other people's branches add route tables.
	source := strings.Join(slices.Concat(slices.Collect(maps.Values(layers.Base)), slices.Collect(maps.Values(layers.Change))), "") + `"azurerm_route_table"`
	p, cache := &prepared{schemas: relay.SchemasFor(source)}, filepath.Join(dir, "prepared.json")
	if data, err := os.ReadFile(cache); err == nil && json.Unmarshal(data, p) == nil {
		return p, nil
	}
	s, done, err := newStack(ctx, dir, "")
	if err != nil {
		return nil, err
	}
	defer done()
	s.Patience = 8 * time.Minute
	if err := p.deploy(s, r, layers); err != nil {
		return nil, err
	}
	if err := p.rehearse(s, r, source); err != nil {
		return nil, errors.Join(errUnusable, err)
	}
	data, err := json.Marshal(p)
	return p, errors.Join(err, os.WriteFile(cache, data, 0o600))
}

// deploy applies the old configuration as a run of two days ago, and leaves the new one in the checkout.
func (p *prepared) deploy(s *rig.Stack, r Recipe, layers rig.Layers) error {
	for _, subscription := range []string{standin.Subscription, standin.SecondSubscription} {
		if err := s.Lab.Put(standin.Platform, "/subscriptions/"+subscription+"/resourceGroups/"+appGroup, `{"location":"westeurope"}`); err != nil {
			return err
		}
	}
	s.Lab.Age(30 * 24 * time.Hour)
	if r.Policies {
		s.Lab.Assign(
			standin.Assignment{Type: "Microsoft.Network/applicationSecurityGroups", Modify: `{"tags":{"CostCenter":"central"}}`},
			standin.Assignment{Deploy: "providers/Microsoft.Insights/diagnosticSettings/setByPolicy", Delay: 2 * time.Second},
		)
	}
	if err := s.KeepProvider(p.schemas); err != nil {
		return err
	}
	if len(layers.Base) > 0 {
		if err := rig.InTurn(func() error { return s.WriteAll(layers.Base) }, s.Init, func() error { return s.Baseline() }); err != nil {
			return err
		}
	}
	return rig.InTurn(func() error { return errors.Join(os.RemoveAll(s.Path(scriptRan)), s.WriteAll(layers.Change)) },
		func() error { return s.Terraform("init", "-no-color").Err() })
}

func (p *prepared) rehearse(s *rig.Stack, r Recipe, source string) error {
	var requests, changes int
	var known string
	err := rig.InTurn(
		func() error { return p.chooseFlags(s, r) },
		func() (err error) { p.Printed, err = plan(s, p.Flags); return err },
		func() (err error) {
			shown := s.Terraform("show", "-json", rig.PlanFile)
			p.Approved, known = readPlan(shown.Stdout), source+shown.Stdout
			requests, changes = len(s.Lab.Requests()), len(s.Lab.Changes())
			p.Planned, err = s.Save(s.Outside("planned"))
			return errors.Join(err, shown.Err())
		},
		func() error {
			s.NewProvider()
			apply := s.Terraform("apply", "-no-color", rig.PlanFile)
			p.Took = apply.End.Sub(apply.Start)
			p.noteCalls(s.Lab.Requests()[requests:], known)
			return apply.Err()
		},
		func() error { return p.converged(s) },
	)
	p.Final, p.Changes, p.ScriptRuns = declared(s.Lab), s.Lab.Changes()[changes:], scriptRuns(s)
	if err == nil && len(p.Calls) == 0 {
		return errors.New("it writes nothing to Azure")
	}
	return err
}

func (p *prepared) chooseFlags(s *rig.Stack, r Recipe) error {
	var addresses []string
	switch r.Mode {
	case Destroy:
		p.Flags = []string{string(Destroy)}
	case Replace:
		addresses = strings.Fields(s.Terraform("state", "list").Stdout)
	case Target:
		if _, err := plan(s, nil); err != nil {
			return err
		}
		for _, change := range readPlan(s.Terraform("show", "-json", rig.PlanFile).Stdout) {
			addresses = append(addresses, change.Address)
		}
	}
	// The provider refuses to delete a group that holds anything.
	addresses = slices.DeleteFunc(addresses, func(a string) bool {
		return !strings.Contains(a, "azurerm_") || strings.Contains(a, "data.") || strings.Contains(a, "azurerm_resource_group.")
	})
	if len(addresses) > 0 {
		p.Flags = []string{string(r.Mode) + "=" + addresses[r.Pick%len(addresses)]}
	}
	return nil
}

// plan commits the checkout, saves its plan, and returns what the plan printed.
func plan(s *rig.Stack, flags []string) (string, error) {
	if _, err := s.Commit("Change the stack"); err != nil {
		return "", err
	}
	r := s.Terraform(append([]string{"plan", "-no-color", "-out=" + rig.PlanFile}, flags...)...)
	return r.Output, r.Err()
}

// converged returns nil if nothing of the approved change is left to do.
func (p *prepared) converged(s *rig.Stack) error {
	flags := slices.DeleteFunc(slices.Clone(p.Flags), func(flag string) bool { return strings.HasPrefix(flag, string(Replace)) })
	return s.Terraform(append([]string{"plan", "-no-color", "-detailed-exitcode"}, flags...)...).Err()
}

// noteCalls lists every write, and the first two reads of each kind that follow a write to the
// same object. A name that is not in known was generated.
func (p *prepared) noteCalls(requests []standin.Request, known string) {
	seen, listed := map[Call]int{}, map[Call]int{}
	var written []string
	for _, r := range requests {
		if r.API != standin.APIResources {
			continue
		}
		like := Call{Method: r.Method, Type: standin.TypeOf(r.Path), Read: !r.IsWrite()}
		if name := path.Base(r.Path); strings.Contains(known, name+`"`) {
			like.Match = "/" + path.Base(path.Dir(r.Path)) + "/" + name
		}
		call := like
		call.Skip = seen[like]
		seen[like]++
		if r.IsWrite() {
			written = append(written, r.Path)
		} else if listed[like] == 2 || !slices.ContainsFunc(written, func(id string) bool { return id == r.Path || id == path.Dir(r.Path) }) {
			continue
		}
		listed[like]++
		p.Calls = append(p.Calls, call)
	}
	slices.SortFunc(p.Calls, func(a, b Call) int { return strings.Compare(fmt.Sprint(a.Type, a), fmt.Sprint(b.Type, b)) })
}

func scriptRuns(s *rig.Stack) int {
	lines, _ := os.ReadFile(s.Path(scriptRan)) // no file means no run
	return len(lines)
}

// oneThread keeps each of the many programs that run side by side from spinning on a second core.
const oneThread = "GOMAXPROCS=1"

// newStack starts a stand-in with an empty stack in dir. done ends both.
func newStack(ctx context.Context, dir, product string) (s *rig.Stack, done func(), err error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, nil, err
	}
	l, err := standin.Start()
	if err != nil {
		return nil, nil, err
	}
	if s, err = rig.NewStack(l, dir, rig.Spec{Product: product, Env: []string{oneThread}}); err != nil {
		l.Close()
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, s.Abort)
	return s, func() { stop(); s.Close(); l.Close() }, nil
}
