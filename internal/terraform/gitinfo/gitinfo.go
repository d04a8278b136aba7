// Package gitinfo reads a checkout through git, without touching its index or
// the network.
package gitinfo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

// Repo is a folder inside a git checkout.
type Repo struct {
	// Top is the checkout's root, and Prefix the folder below it, with forward slashes.
	Top, Prefix string
	// Head is the commit that is checked out.
	Head string

	dir string
	env environ.Env
}

// Open returns the checkout that holds dir. It fails where there is no git, no
// repository or no commit.
func Open(ctx context.Context, dir string, env environ.Env) (*Repo, error) {
	// Without GIT_OPTIONAL_LOCKS=0, git status rewrites the index.
	r := &Repo{dir: dir, env: env.With("GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_LITERAL_PATHSPECS=1", "GIT_TERMINAL_PROMPT=0")}
	out, err := r.git(ctx, "rev-parse", "--show-toplevel", "--show-prefix", "HEAD")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return nil, errors.New("git rev-parse gave an unexpected answer")
	}
	r.Top, r.Prefix, r.Head = lines[0], strings.TrimSuffix(lines[1], "/"), lines[2]
	return r, nil
}

func (r *Repo) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	return r.env.Command(ctx, r.dir, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
}

func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	cmd, err := r.command(ctx, args...)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		first, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("git %s: %s (%w)", args[0], first, err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Resolve returns the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", usererr.New("run `git fetch` (with --unshallow in a pipeline's clone), then collect again",
			"this checkout does not have the commit %s", revision)
	}
	return commit, nil
}

// Change is a file that differs from HEAD.
type Change struct {
	// Path is relative to the checkout's root.
	Path      string
	Untracked bool
}

// Changes lists what differs from HEAD under the paths, which are relative to the folder.
func (r *Repo) Changes(ctx context.Context, paths ...string) ([]Change, error) {
	out, err := r.git(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > 3 {
			changes = append(changes, Change{Path: entry[3:], Untracked: entry[0] == '?'})
		}
	}
	return changes, nil
}

// Upstream says how HEAD stands to the branch that it tracks, as last fetched.
type Upstream struct {
	// Name is empty where the checkout knows no remote branch to compare with.
	Name          string
	Ahead, Behind int
}

// Upstream compares HEAD with its upstream, or else with the remote's default branch.
func (r *Repo) Upstream(ctx context.Context) Upstream {
	for _, ref := range []string{"@{upstream}", "origin/HEAD"} {
		out, err := r.git(ctx, "rev-list", "--left-right", "--count", "HEAD..."+ref, "--")
		if err != nil {
			continue
		}
		left, right, _ := strings.Cut(out, "\t")
		u := Upstream{Name: ref}
		u.Ahead, _ = strconv.Atoi(left)
		u.Behind, _ = strconv.Atoi(right)
		if name, err := r.git(ctx, "rev-parse", "--abbrev-ref", ref); err == nil {
			u.Name = name
		}
		return u
	}
	return Upstream{}
}

// Previous returns the commit from just before the last change to the paths, up
// to the given commit; "" if there is none.
func (r *Repo) Previous(ctx context.Context, commit string, paths ...string) string {
	parents, err := r.git(ctx, append([]string{"log", "-1", "--first-parent", "--format=%P", "--end-of-options", commit, "--"}, paths...)...)
	if err != nil {
		return ""
	}
	first, _, _ := strings.Cut(parents, " ")
	return first
}

// Ignored lists what git ignores under the folder, relative to it. An ignored folder ends in a slash.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
