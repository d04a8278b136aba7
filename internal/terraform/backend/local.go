package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

type localReader struct{ Target }

func (l localReader) workspaces() string {
	return source.Within(l.Dir, cmp.Or(l.Settings["workspace_dir"], "terraform.tfstate.d"))
}

func (l localReader) path(workspace string) string {
	if workspace == DefaultWorkspace {
		return source.Within(l.Dir, cmp.Or(l.Settings["path"], "terraform.tfstate"))
	}
	return filepath.Join(l.workspaces(), workspace, "terraform.tfstate")
}

// ReadFile reads a state from a file, which says nothing of the lock.
func ReadFile(path string) (Snapshot, error) {
	f, err := os.Open(path)
	if err != nil {
		return Snapshot{}, usererr.New("check the path and its permissions", "reading the state: %w", err)
	}
	defer f.Close()
	data, err := textio.ReadAll(f, stateLimit)
	if err != nil {
		return Snapshot{}, fmt.Errorf("reading the state in %s: %w", path, err)
	}
	return Snapshot{State: data, Origin: path}, nil
}

func (l localReader) Read(context.Context) (Snapshot, error) {
	path := l.path(l.Workspace)
	snapshot, err := ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return snapshot, err
	}
	snapshot.Origin = path
	// A run writes this file while it holds the lock, and a killed one leaves it.
	info, err := os.ReadFile(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock.info"))
	if errors.Is(err, fs.ErrNotExist) {
		snapshot.Lock = lockFree
	} else if err == nil {
		snapshot.Lock = lockInfo(info)
	}
	return snapshot, nil
}

// lockInfo returns the record of a lock that is known to be held.
func lockInfo(data []byte) model.Value {
	text, err := textio.JSON(data)
	if err != nil || model.Value(text).Get("ID").Text() == "" {
		return lockNoRecord
	}
	return model.Value(text)
}

func (l localReader) Peek(ctx context.Context) (Snapshot, error) { return l.Read(ctx) }

func (l localReader) Siblings(context.Context) ([]model.Sibling, error) {
	names := []string{DefaultWorkspace}
	entries, _ := os.ReadDir(l.workspaces()) // there is no such folder until a second workspace is made
	for _, entry := range entries[:min(len(entries), siblingLimit)] {
		names = append(names, entry.Name())
	}
	var siblings []model.Sibling
	for _, name := range names {
		if name == l.Workspace {
			continue
		}
		snapshot, _ := ReadFile(l.path(name)) // one that cannot be read has no stamp
		if stamp, _ := snapshot.Stamp(); stamp.Lineage != "" {
			siblings = append(siblings, model.Sibling{Workspace: name, Stamp: stamp})
		}
	}
	return siblings, nil
}

func (localReader) Close() {}
