package sweep

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

//go:embed stacks
var stackFiles embed.FS

// StackNames lists the stacks of the sweep.
func StackNames() []string { return []string{"first-deployment", "update", "data"} }

// prepared is a stack with its plan approved, and what an undisturbed apply of that plan does.
type prepared struct {
	Name    string
	Source  []byte
	Planned rig.Checkpoint
	Writes  []write
	// Final is what Azure holds after the undisturbed apply, and New the part that it created.
	Final []string
	New   []standin.Resource
	// Sacrificed lists the objects whose data the approved plan destroys.
	Sacrificed []string

	schemas *relay.Schemas
}

// write is one of an apply's writes, named so that it can be found again in another run.
type write struct {
	Method string
	// Match is the end of the resource's ID, or Type its type where the name is generated.
	Match, Type string
	// Skip counts the earlier writes that look the same.
	Skip int
}

const roleAssignments = "Microsoft.Authorization/roleAssignments"

// prepare loads the stack from dir, or makes it there.
func prepare(ctx context.Context, name, dir string) (*prepared, error) {
	source, err := stackFiles.ReadFile("stacks/" + name + ".txtar")
	if err != nil {
		return nil, err
	}
	cache := filepath.Join(dir, "prepared.json")
	p := &prepared{schemas: relay.SchemasFor(string(source))}
	if data, err := os.ReadFile(cache); err == nil && json.Unmarshal(data, p) == nil && bytes.Equal(p.Source, source) {
		return p, nil
	}
	p = &prepared{Name: name, Source: source, schemas: p.schemas}
	if err := p.rehearse(ctx, dir); err != nil {
		return nil, err
	}
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return p, os.WriteFile(cache, data, 0o600)
}

func (p *prepared) rehearse(ctx context.Context, dir string) error {
	s, done, err := newStack(ctx, dir, "")
	if err != nil {
		return err
	}
	defer done()
	var writes, changes int
	err = rig.InTurn(
		func() error { return s.Deploy(rig.ParseLayers(p.Source)) },
		func() error { return s.Plan() },
		func() (err error) {
			writes, changes = len(s.Lab.Writes()), len(s.Lab.Changes())
			p.Planned, err = s.Save(filepath.Join(dir, "planned"))
			return err
		},
		func() error { return s.KeepProvider(p.schemas) },
		func() error { return s.Terraform("apply", "-no-color", rig.PlanFile).Err() },
		s.Converged,
	)
	if err != nil {
		return err
	}
	p.noteWrites(s.Lab.Writes()[writes:])
	p.noteOutcome(s.Lab.Resources(), s.Lab.Changes()[changes:])
	return nil
}

func (p *prepared) noteWrites(requests []standin.Request) {
	for _, r := range requests {
		if r.API != standin.APIResources {
			continue
		}
		w := write{Method: r.Method, Match: lastTwo(r.Path)}
		if strings.Contains(r.Path, roleAssignments) {
			w.Match, w.Type = "", roleAssignments
		}
		for slices.Contains(p.Writes, w) {
			w.Skip++
		}
		p.Writes = append(p.Writes, w)
	}
}

func lastTwo(id string) string { return "/" + path.Base(path.Dir(id)) + "/" + path.Base(id) }

func (p *prepared) noteOutcome(resources []standin.Resource, changes []standin.Change) {
	first := map[string]standin.ChangeKind{}
	for _, c := range slices.Backward(changes) {
		first[c.ID] = c.Kind
		if c.DataLost {
			p.Sacrificed = append(p.Sacrificed, c.ID)
		}
	}
	for _, r := range resources {
		p.Final = append(p.Final, identify(r.ID))
		if first[r.ID] == standin.Created {
			p.New = append(p.New, r)
		}
	}
}

// identify is the form in which two runs' objects are compared: a generated name is left out.
func identify(id string) string {
	if strings.Contains(id, roleAssignments) {
		id = path.Dir(id)
	}
	return strings.ToLower(id)
}

// newStack starts a stand-in with an empty stack in dir. done ends both.
func newStack(ctx context.Context, dir, product string) (s *rig.Stack, done func(), err error) {
	if err := emptyFolder(dir); err != nil {
		return nil, nil, err
	}
	l, err := standin.Start()
	if err != nil {
		return nil, nil, err
	}
	if s, err = rig.NewStack(l, dir, rig.Spec{Product: product}); err != nil {
		l.Close()
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, s.Abort)
	return s, func() { stop(); s.Close(); l.Close() }, nil
}
