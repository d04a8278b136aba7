package casefile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
)

// Summary is what can be told of a collected case without reading its evidence.
type Summary struct {
	Path string
	// At is when its newest round began.
	At       time.Time
	Context  model.Context
	Checkout model.Checkout
	// Logs holds the SHA-256 of every log that was stored in it.
	Logs []string
}

// List returns the collected cases in a folder, newest first. It passes over whatever is no such case.
func List(root string) []Summary {
	var cases []Summary
	entries, _ := os.ReadDir(root) // there is no folder before the first case
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		if m, err := ReadManifest(os.DirFS(dir)); err == nil && len(m.Rounds) > 0 {
			cases = append(cases, summarise(dir, m))
		}
	}
	slices.SortStableFunc(cases, func(a, b Summary) int { return b.At.Compare(a.At) })
	return cases
}

// summarise skips any file that is damaged. The damage is reported when the case is opened.
func summarise(dir string, m *Manifest) Summary {
	s := Summary{Path: dir, At: m.Rounds[len(m.Rounds)-1].StartedAt}
	for _, f := range m.files() {
		if usualRole(f.Name) == RoleLog {
			s.Logs = append(s.Logs, f.SHA256)
		}
	}
	data, _ := readFile(os.DirFS(dir), m.Newest(ContextFile))
	s.Context, _ = runcontext.Parse(string(data))
	var collection model.Collection
	data, _ = readFile(os.DirFS(dir), m.Newest(CollectionFile))
	_ = json.Unmarshal(data, &collection)
	s.Checkout = collection.Checkout
	return s
}

// Newest returns the path of the last file that a round stored under a name, or "".
func (m *Manifest) Newest(name string) string {
	for _, f := range slices.Backward(m.files()) {
		if f.Name == name {
			return f.Path
		}
	}
	return ""
}
