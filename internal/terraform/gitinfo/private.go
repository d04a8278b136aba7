package gitinfo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

// fullName matches a commit's whole SHA-1 or SHA-256. A server cannot be asked for an abbreviated one.
var fullName = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// privateRepo makes an empty repository that reads no configuration but the checkout's line-ending settings.
func (r *Repo) privateRepo(ctx context.Context, dir, commit string) (*Repo, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	env := r.env.Without("GIT_CONFIG", "GIT_TEMPLATE_DIR=").With("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	private := &Repo{Top: dir, dir: dir, env: configured(env, append(r.settings(ctx, `^core\.(autocrlf|eol)$`), "core.symlinks\nfalse", "core.longpaths\ntrue"))}
	format := "sha1"
	if len(commit) == 64 {
		format = "sha256"
	}
	_, err := private.git(ctx, "init", "--quiet", "--template=", "--object-format="+format)
	return private, err
}

// LocationVariables point git at a repository other than the one that it runs in.
var LocationVariables = []string{
	"GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY=", "GIT_ALTERNATE_OBJECT_DIRECTORIES=",
}

// settings returns the checkout's settings whose names match, each as "name\nvalue".
func (r *Repo) settings(ctx context.Context, pattern string) []string {
	found, _ := r.list(ctx, "", "config", "-z", "--get-regexp", pattern) // git fails when none matches
	return found
}

// configured adds settings through the environment, where no other user can read a credential among them.
func configured(env environ.Env, settings []string) environ.Env {
	n, _ := strconv.Atoi(env.Get("GIT_CONFIG_COUNT"))
	for _, setting := range settings {
		name, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		env = env.With(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
		n++
	}
	return env.With(fmt.Sprint("GIT_CONFIG_COUNT=", n))
}

func (r *Repo) lendObjects(ctx context.Context, private *Repo) error {
	objects, err := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(private.Top, ".git", "objects", "info", "alternates"), []byte(objects+"\n"), 0o600)
}

// fetchInto downloads one commit from the checkout's origin, signing in as the checkout would.
func (r *Repo) fetchInto(ctx context.Context, private *Repo, commit string) error {
	access := r.settings(ctx, `^((http|credential|url|ssh|protocol|safe)\.|core\.(sshcommand|askpass)$|remote\.origin\.(url|proxy)$)`)
	online := &Repo{dir: private.dir, env: configured(private.env, access)}
	if _, err := online.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "origin", commit); err != nil {
		// git's own message can quote the remote's address, with a token in it.
		return usererr.New("run `git fetch origin "+commit+"` to see why, then collect again",
			"this checkout does not have the commit %.12s, and it could not be fetched from origin", commit)
	}
	return nil
}

// filtered returns those of the files, named from the root, that have a filter attribute.
func (r *Repo) filtered(ctx context.Context, names []string) (map[string]bool, error) {
	top := &Repo{dir: r.Top, env: r.env}
	fields, err := top.list(ctx, strings.Join(names, "\x00"), "check-attr", "--cached", "-z", "--stdin", "filter")
	found := map[string]bool{}
	for answer := range slices.Chunk(fields, 3) {
		if len(answer) == 3 && answer[2] != "unspecified" && answer[2] != "unset" {
			found[answer[0]] = true
		}
	}
	return found, err
}

// withoutFilters returns the same checkout with every filter's program switched off.
func (r *Repo) withoutFilters(ctx context.Context) (plain *Repo, hasFilters bool) {
	var off []string
	for _, setting := range r.settings(ctx, `^filter\..*\.(clean|smudge|process|required)$`) {
		name, _, _ := strings.Cut(setting, "\n")
		off = append(off, name+"\n")
	}
	return &Repo{Top: r.Top, dir: r.dir, env: configured(r.env, off)}, len(off) > 0
}
