// Package environ reads settings from an environment that is passed in, never
// from the process's own, so that one process can serve several stacks.
package environ

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Env is a list of KEY=value. Of two entries with one key, the later wins.
type Env []string

// Get returns the value of the first of the keys that has one.
func (e Env) Get(keys ...string) string {
	for _, key := range keys {
		if value := e.lookup(key); value != "" {
			return value
		}
	}
	return ""
}

func (e Env) lookup(key string) string {
	for _, entry := range slices.Backward(e) {
		name, value, _ := strings.Cut(entry, "=")
		if name == key || runtime.GOOS == "windows" && strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

// IsTrue reports whether text spells true, as Terraform's providers read it.
func IsTrue(text string) bool {
	b, _ := strconv.ParseBool(text)
	return b
}

// With returns a copy with the entries added.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }

// Without returns a copy without the keys that begin with any of the prefixes.
func (e Env) Without(prefixes ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		entry = strings.ToUpper(entry)
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(entry, p) })
	})
}

// LookPath finds a program on this environment's PATH, and returns its absolute
// path. Relative entries are skipped, so a checkout cannot supply the program.
func (e Env) LookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("%s does not exist, or is not executable", name)
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH", name)
}

// Command prepares a program to run in dir with this environment alone.
func (e Env) Command(ctx context.Context, dir, name string, args ...string) (*exec.Cmd, error) {
	path, err := e.LookPath(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{}, e...) // nil would inherit the process's
	cmd.WaitDelay = 5 * time.Second
	return cmd, nil
}
