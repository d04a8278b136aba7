package gitinfo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
)

// The modes of a tree's entries that are not plain files.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// Tree checks out parts of one commit, as git would, in a private repository.
// That repository borrows the checkout's objects and line-ending settings and
// nothing else, so no filter or hook runs and the checkout is not written to.
type Tree struct {
	// Commit is the commit's full name.
	Commit string

	checkout, private *Repo
	fetch             bool
	entries           []entry
	submodules        map[string]*Tree
}

type entry struct{ mode, object, path string }

// File is a file or a symbolic link of a commit.
type File struct {
	// Path is where a checkout has it.
	Path string
	// Content names a file with its content. It is "" for a link, whose target is in Link.
	Content, Link string
}

// Tree prepares to check out a revision in dir, a new folder that the caller removes.
// With fetch, a commit that the checkout lacks is downloaded from origin into dir.
func (r *Repo) Tree(ctx context.Context, revision, dir string, fetch bool) (*Tree, error) {
	commit, missing := r.Resolve(ctx, revision)
	if missing != nil {
		if commit = strings.ToLower(revision); !fetch || !fullName.MatchString(commit) {
			return nil, missing
		}
	}
	private, err := r.privateRepo(ctx, dir, commit)
	if err != nil {
		return nil, err
	}
	if missing != nil {
		err = r.fetchInto(ctx, private, commit)
	} else {
		err = r.lendObjects(ctx, private)
	}
	if err != nil {
		return nil, err
	}
	if _, err := private.git(ctx, "read-tree", commit); err != nil {
		return nil, usererr.New("check that git is version 2.32 or later, and that `git fsck` passes", "reading the commit %.12s: %w", commit, err)
	}
	t := &Tree{Commit: commit, checkout: r, private: private, fetch: fetch, submodules: map[string]*Tree{}}
	t.entries, err = private.index(ctx)
	return t, err
}

func (r *Repo) index(ctx context.Context) (entries []entry, err error) {
	lines, err := r.list(ctx, "", "ls-files", "-z", "--stage", "--full-name", "--", r.Top)
	for _, line := range lines {
		head, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(head); len(fields) == 3 {
			entries = append(entries, entry{fields[0], fields[1], name})
		}
	}
	return entries, err
}

// Files checks out what the commit has at or under an absolute path of the checkout,
// submodules included. If the path leads through a link, that link is the result.
func (t *Tree) Files(ctx context.Context, at string) ([]File, error) {
	rel, err := filepath.Rel(t.checkout.Top, at)
	if err != nil || !filepath.IsLocal(rel) {
		return nil, nil
	}
	rel = filepath.ToSlash(rel)
	var own []entry
	var files []File
	for _, e := range t.entries {
		switch {
		case !Overlap(rel, e.path):
		case e.mode != modeSubmodule:
			own = append(own, e)
		default:
			inner, err := t.submoduleFiles(ctx, e, rel)
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	more, err := t.checkOut(ctx, own)
	return append(files, more...), err
}

// Overlap reports whether two clean relative paths are equal, or one lies under the other.
func Overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == "." || b == "." || a == b || strings.HasPrefix(b, a) && b[len(a)] == '/'
}

func (t *Tree) checkOut(ctx context.Context, entries []entry) (files []File, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var names []string
	for _, e := range entries {
		names = append(names, e.path)
	}
	if _, err := t.private.list(ctx, strings.Join(names, "\x00"), "checkout-index", "--force", "-z", "--stdin"); err != nil {
		return nil, usererr.New("if this is a partial clone, check out that commit once so that git downloads its files, then collect again", "%w", err)
	}
	filtered, err := t.private.filtered(ctx, names)
	if err != nil {
		return nil, err
	}
	if err := t.requireUnchanged(ctx, entries, filtered); err != nil {
		return nil, err
	}
	for _, e := range entries {
		f := File{Path: filepath.Join(t.checkout.Top, filepath.FromSlash(e.path)), Content: filepath.Join(t.private.Top, filepath.FromSlash(e.path))}
		if e.mode == modeLink {
			target, err := os.ReadFile(f.Content) // core.symlinks is off
			if err != nil {
				return nil, err
			}
			f.Content, f.Link = "", string(target)
		} else if filtered[e.path] {
			f.Content = f.Path
		}
		files = append(files, f)
	}
	return files, nil
}

// requireUnchanged checks that the checkout has this commit's version of each file that
// a filter such as Git LFS or git-crypt makes, since only the filter could give another.
func (t *Tree) requireUnchanged(ctx context.Context, entries []entry, filtered map[string]bool) error {
	if len(filtered) == 0 {
		return nil
	}
	index, err := t.checkout.index(ctx)
	if err != nil {
		return err
	}
	present := map[entry]bool{}
	for _, e := range index {
		present[e] = true
	}
	for _, e := range entries {
		if filtered[e.path] && !present[e] {
			return usererr.New("check out that commit, then collect again",
				"%s is different at commit %.12s, and needs a git filter (such as Git LFS), which tftriage does not run", e.path, t.Commit)
		}
	}
	return nil
}

// submoduleFiles is Files for the part of rel that lies in a submodule.
func (t *Tree) submoduleFiles(ctx context.Context, e entry, rel string) ([]File, error) {
	dir := filepath.Join(t.checkout.Top, filepath.FromSlash(e.path))
	inside, named := strings.CutPrefix(rel+"/", e.path+"/")
	if !named {
		inside = ""
	}
	if t.submodules[e.path] == nil {
		repo, err := Open(ctx, dir, t.checkout.env)
		if errors.Is(err, ErrOtherOwner) {
			return nil, err
		}
		if err != nil || repo.Prefix != "" {
			if !named {
				return nil, nil // git leaves it empty too
			}
			return nil, usererr.New("run `git submodule update --init --recursive`, then collect again", "the submodule %s is not checked out", e.path)
		}
		private := fmt.Sprintf("%s.%d", t.private.Top, len(t.submodules))
		if t.submodules[e.path], err = repo.Tree(ctx, e.object, private, t.fetch); err != nil {
			return nil, fmt.Errorf("in the submodule %s: %w", e.path, err)
		}
	}
	return t.submodules[e.path].Files(ctx, filepath.Join(dir, filepath.FromSlash(path.Clean("./"+inside))))
}

// Differences lists the files and submodules that are not the same in two commits, relative to the checkout's root.
func (t *Tree) Differences(other *Tree) (paths []string) {
	count := map[entry]int{}
	for _, e := range slices.Concat(t.entries, other.entries) {
		count[e]++
	}
	for e, n := range count {
		if n == 1 {
			paths = append(paths, e.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
