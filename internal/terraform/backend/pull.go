package backend

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Runner runs the binary in a private copy of the stack.
type Runner interface {
	// Workspaces runs `workspace list`, and Pull runs `state pull`.
	Workspaces(ctx context.Context) ([]string, error)
	Pull(ctx context.Context, workspace string) ([]byte, error)
	Close() error
}

// pullReader reads the state through the binary, which shows no lock.
type pullReader struct {
	Target
	runner Runner
}

// pullsWithoutWriting holds the backends whose `state pull` writes nothing for
// a workspace that exists. The rest lock the state, or create a missing one.
func pullsWithoutWriting(backendType, workspace string) bool {
	switch backendType {
	case "s3", Postgres, "http":
		return true
	case "consul":
		return workspace == DefaultWorkspace
	}
	return false
}

func openPull(ctx context.Context, t Target) (Reader, error) {
	if !pullsWithoutWriting(t.Type, t.Workspace) {
		return nil, usererr.New(byHand, "tftriage does not read the %s backend, because `terraform state pull` can write to it", t.Type)
	}
	if t.Record == "" {
		return nil, usererr.New("run this in the folder where the apply ran, or "+byHand, "the %s backend is not initialised in this folder, and tftriage does not run `terraform init` because that can write to the backend", t.Type)
	}
	record, env := t.Record, t.Env
	if t.Type == Postgres {
		// The backend creates its schema on every start, unless told not to. The
		// server then refuses any other write.
		record = withSettings(record, "skip_schema_creation", "skip_table_creation", "skip_index_creation")
		env = env.With("PGOPTIONS=" + strings.TrimSpace(env.Get("PGOPTIONS")+" -c default_transaction_read_only=on"))
	}
	runner, err := t.Runner(ctx, record, env)
	if err != nil {
		return nil, err
	}
	p := pullReader{t, runner}
	if err := p.checkWorkspace(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// withSettings returns init's record with the named switches on.
func withSettings(record model.Value, switches ...string) model.Value {
	config := record.At("backend.config")
	for _, name := range switches {
		config = withMember(config, name, "true")
	}
	return withMember(record, "backend", withMember(record.Get("backend"), "config", config))
}

func withMember(object model.Value, key string, value model.Value) model.Value {
	members := maps.Collect(object.Members)
	members[key] = value
	data, _ := json.Marshal(members) // the members are valid JSON
	return model.Value(data)
}

// checkWorkspace refuses a workspace that pulling would create.
func (p pullReader) checkWorkspace(ctx context.Context) error {
	if p.Workspace == DefaultWorkspace {
		return nil
	}
	names, err := p.runner.Workspaces(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(names, p.Workspace) {
		return usererr.New("name one of them with --workspace", "the %s backend has no workspace %q, only %s", p.Type, p.Workspace, strings.Join(names, ", "))
	}
	return nil
}

func (p pullReader) Read(ctx context.Context) (Snapshot, error) {
	data, err := p.runner.Pull(ctx, p.Workspace)
	if strings.TrimSpace(string(data)) == "" {
		data = nil
	}
	snapshot := Snapshot{State: data, Origin: "`state pull` from the " + p.Type + " backend"}
	if err == nil && p.Type == Postgres {
		snapshot.Lock, snapshot.LockErr = p.pgLock(ctx)
	}
	return snapshot, err
}

func (p pullReader) Peek(ctx context.Context) (Snapshot, error) { return p.Read(ctx) }

func (pullReader) Siblings(context.Context) ([]model.Sibling, error) { return nil, nil }

func (p pullReader) Close() { _ = p.runner.Close() }
