// Package gitinfo reads a checkout through git. It never writes to the checkout or its repository.
package gitinfo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

// ErrOtherOwner is the cause when git will not read a checkout, as in a container job that runs as root.
var ErrOtherOwner = errors.New("git refuses to read this checkout, because it belongs to another user")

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
	r := &Repo{dir: dir, env: env.Without(LocationVariables...).With("GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_LITERAL_PATHSPECS=1", "GIT_TERMINAL_PROMPT=0")}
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

func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list runs a command whose output is separated by zero bytes.
func (r *Repo) list(ctx context.Context, input string, args ...string) ([]string, error) {
	out, err := r.run(ctx, input, args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), err
}

func (r *Repo) run(ctx context.Context, input string, args ...string) (string, error) {
	cmd, err := r.env.Command(ctx, r.dir, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	if err != nil {
		return "", err
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err == nil {
		return string(out), nil
	}
	// In any language, git's refusal ends with the command that lifts it.
	if _, dir, refused := strings.Cut(stderr.String(), "git config --global --add safe.directory "); refused {
		dir, _, _ = strings.Cut(dir, "\n")
		return "", usererr.New("if you trust it, run `git config --global --add safe.directory "+dir+"`, then try again", "%w", ErrOtherOwner)
	}
	first, _, _ := strings.Cut(stderr.String(), "\n")
	return "", fmt.Errorf("git %s: %s (%w)", args[0], first, err)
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
// It misses an unstaged edit of a file with a filter, such as Git LFS's: only the filter could compare it.
func (r *Repo) Changes(ctx context.Context, paths ...string) ([]Change, error) {
	plain, hasFilters := r.withoutFilters(ctx)
	lines, err := plain.list(ctx, "", append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"}, paths...)...)
	var edited []string
	for _, line := range lines {
		if name, ok := strings.CutPrefix(line, " M "); ok {
			edited = append(edited, name)
		}
	}
	var unknown map[string]bool
	if err == nil && hasFilters && len(edited) > 0 {
		unknown, err = r.filtered(ctx, edited)
	}
	var changes []Change
	for _, line := range lines {
		if len(line) > 3 && !unknown[line[3:]] {
			changes = append(changes, Change{Path: line[3:], Untracked: line[0] == '?'})
		}
	}
	return changes, err
}

// Upstream says how far HEAD is from the branch that it tracks, as last fetched.
type Upstream struct {
	// Name is empty where the checkout knows no remote branch to compare with.
	Name          string
	Ahead, Behind int
}

// Upstream compares HEAD with its upstream, or else with the remote's default branch.
func (r *Repo) Upstream(ctx context.Context) Upstream {
	for _, ref := range []string{"@{upstream}", "origin/HEAD"} {
		ahead, behind, err := r.distance(ctx, ref)
		if err != nil {
			continue
		}
		u := Upstream{Name: ref, Ahead: ahead, Behind: behind}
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
	return r.list(ctx, "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}
