package backend

import (
	"context"
	"fmt"
	"io"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/model"
	"tftriage/internal/terraform/state"
)

const (
	stateLimit = 1 << 30
	// headSize covers the lineage and serial, which Terraform writes first.
	headSize = 4096
	// siblingLimit bounds the other workspaces whose stamps are read.
	siblingLimit = 50
)

// Snapshot is a state and its lock at one moment.
type Snapshot struct {
	// State is the state as it is stored; empty where none exists.
	State []byte
	// Lock is Terraform's lock info: null if the lock is free, {"leased":true}
	// if it is held with no record, and "" if it cannot be read.
	Lock model.Value
	// LockErr says why a lock that can usually be read was not.
	LockErr error
	// Origin says where the state is, with no credential.
	Origin string
}

const (
	lockFree     model.Value = "null"
	lockNoRecord model.Value = `{"leased":true}`
)

// Stamp returns the state's lineage and serial, without parsing all of it where it can.
func (s Snapshot) Stamp() (model.Stamp, error) {
	if stamp, ok := state.ParseStamp(string(s.State[:min(len(s.State), headSize)])); ok {
		return stamp, nil
	}
	parsed, err := state.Parse(string(s.State))
	if err != nil {
		return model.Stamp{}, err
	}
	return parsed.Stamp, nil
}

// Reader reads one workspace of one backend.
type Reader interface {
	// Read returns the whole state and its lock.
	Read(ctx context.Context) (Snapshot, error)
	// Peek is Read for the stamp and the lock alone: the state may be cut short.
	Peek(ctx context.Context) (Snapshot, error)
	// Siblings returns the other workspaces' stamps, where they can be listed.
	Siblings(ctx context.Context) ([]model.Sibling, error)
	Close()
}

// Target says which state to read, and how.
type Target struct {
	Config
	// Dir is the folder that the binary runs in.
	Dir, Workspace string
	Env            environ.Env
	// TryTimeout bounds each try of a request.
	TryTimeout time.Duration
	// Runner gives a copy of the stack that keeps its backend, with the record
	// given in place of init's. Only the backends that are read through the binary call it.
	Runner func(ctx context.Context, record model.Value, env environ.Env) (Runner, error)
}

// Open returns the reader for a target.
func Open(ctx context.Context, t Target) (Reader, error) {
	switch t.Type {
	case AzureRM:
		return openBlob(ctx, t)
	case Local:
		return localReader{t}, nil
	case "cloud", "remote":
		return openHCP(t)
	}
	if t.Type == "http" && t.Record == "" {
		return openHTTP(t)
	}
	return openPull(ctx, t)
}

func readLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, stateLimit+1))
	if len(data) > stateLimit {
		return nil, fmt.Errorf("the state is larger than the limit of %d GiB", stateLimit>>30)
	}
	return data, err
}

// byHand is the next step wherever the state cannot be read from here.
const byHand = "download the state yourself, and give it with --state FILE"
