package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// ledger is results.jsonl: a line for each result, of which an incident's last counts.
type ledger struct {
	path    string
	mu      sync.Mutex
	results map[string]Result
}

func openLedger(dir string) (*ledger, error) {
	l := &ledger{path: filepath.Join(dir, "results.jsonl"), results: map[string]Result{}}
	data, err := os.ReadFile(l.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		// A run that was killed can leave half a line; that incident is played again.
		if r := (Result{}); json.Unmarshal(line, &r) == nil {
			l.results[r.Name] = r
		}
	}
	return l, nil
}

// Load returns the results kept in a folder.
func Load(dir string) ([]Result, error) {
	l, err := openLedger(dir)
	if err != nil {
		return nil, err
	}
	return l.all(), nil
}

func (l *ledger) has(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, found := l.results[name]
	return found
}

func (l *ledger) add(r Result) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.results[r.Name] = r
	f, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(r), f.Close())
}

func (l *ledger) all() []Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.results), func(a, b Result) int { return strings.Compare(a.Name, b.Name) })
}
