// Package janitor cleans up after this process even if it is killed, when no
// deferred call runs. On Unix a small shell waits on a pipe from this process,
// and does the cleaning when the pipe closes. Windows has no such helper.
package janitor

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// abandonedAfter is far longer than any command uses a temporary folder.
const abandonedAfter = 24 * time.Hour

// TempDir makes a private folder in parent, or in the system's temporary folder if parent is "". The folder is deleted when
// remove is called, or when this process dies. TempDir also deletes folders with the same prefix that are over a day old, as a
// power cut can leave.
func TempDir(parent, prefix string) (dir string, remove func() error, err error) {
	if dir, err = os.MkdirTemp(parent, prefix); err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", nil, err
	}
	// The second try is for a child process that was still writing there.
	cancel := onDeath(`rm -rf -- "$1"; sleep 1; rm -rf -- "$1"`, dir)
	removeAbandoned(filepath.Dir(dir), prefix)
	return dir, func() error {
		defer cancel()
		return os.RemoveAll(dir)
	}, nil
}

func removeAbandoned(parent, prefix string) {
	entries, _ := os.ReadDir(parent) // a folder that cannot be listed can still be used
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // it may be another user's
		}
	}
}

// Run runs a command that was made with a context. If the context ends, the
// command fails, or this process dies, every process that the command started is stopped too.
func Run(cmd *exec.Cmd) error { return run(cmd) }
