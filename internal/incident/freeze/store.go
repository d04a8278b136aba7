package freeze

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
	"tftriage/internal/terraform/gitinfo"
)

const (
	// SameChange is how long before a run an attempt at the same commit still counts as that run's.
	SameChange = 24 * time.Hour
	// KeepFor is how long the frozen contexts of a stack stay in the state directory.
	KeepFor = 30 * 24 * time.Hour
)

// folder returns where a stack's frozen contexts are kept, or "" if the environment names no home.
func folder(env []string, dir string) string {
	cases := casefile.DefaultRoot(env)
	dir, err := filepath.Abs(cmp.Or(dir, "."))
	if cases == "" || err != nil {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(filepath.Dir(cases), "frozen", hex.EncodeToString(sum[:8]))
}

// Save writes a frozen context to path or, with none, to the user's state
// directory, where Locate looks. It returns the absolute path, and never overwrites.
func Save(c model.Context, path string, env []string, dir string) (string, error) {
	if path == "" {
		root := folder(env, dir)
		if root == "" {
			return "", usererr.New("name a file with -o", "there is no home folder to keep the frozen context in")
		}
		if err := os.MkdirAll(root, 0o700); err != nil {
			return "", usererr.New("name a file with -o", "cannot keep the frozen context: %w", err)
		}
		for _, old := range stored(root) {
			if c.FrozenAt.Sub(old.FrozenAt) > KeepFor {
				_ = os.Remove(old.path) // it is tried again next time
			}
		}
		id := sha256.Sum256(runcontext.Marshal(c))
		path = filepath.Join(root, c.FrozenAt.Format("20060102T150405Z-")+hex.EncodeToString(id[:4])+".yaml")
	}
	if err := safefile.Create(path, 0o600, safefile.Bytes(runcontext.Marshal(c))); err != nil {
		return "", usererr.New("give -o a file that does not exist yet: each attempt needs its own", "cannot write the frozen context: %w", err)
	}
	return filepath.Abs(path)
}

type kept struct {
	model.Context
	path string
}

// stored returns a folder's contexts, oldest first.
func stored(root string) []kept {
	entries, _ := os.ReadDir(root) // a stack that was never frozen has none
	var all []kept
	for _, entry := range entries {
		path := filepath.Join(root, entry.Name())
		data, err := os.ReadFile(path)
		if err != nil || safefile.IsPartial(entry.Name()) {
			continue
		}
		if c, err := runcontext.Parse(string(data)); err == nil {
			all = append(all, kept{c, path})
		}
	}
	return all
}

// Locate returns the files of the context that was frozen for a run, after those of earlier
// attempts at the same commit. With no plan named, the one that the context names is looked
// for in the stack's folder. The plan's hash ties a context to a run, so that an old one is
// never taken for today's. A context without a plan counts only while it is the newest, and Recent.
func Locate(ctx context.Context, env []string, dir, plan string, now time.Time) []string {
	all := stored(folder(env, dir))
	hashes := map[string]string{}
	for i, last := range slices.Backward(all) {
		path := cmp.Or(plan, filepath.Join(dir, last.PlanArtifact))
		if _, ok := hashes[path]; !ok {
			hashes[path], _ = hashFile(path) // no plan matches no context
		}
		found := last.PlanHash != "" && hashes[path] == last.PlanHash
		if last.PlanHash == "" && i == len(all)-1 {
			found = Recent(ctx, env, dir, last.Context, now)
		}
		if !found {
			continue
		}
		var files []string
		for _, c := range all[:i] {
			if c.Commit != "" && c.Commit == last.Commit && c.Workspace == last.Workspace && c.Lineage == last.Lineage && last.FrozenAt.Sub(c.FrozenAt) < SameChange {
				files = append(files, c.path)
			}
		}
		return append(files, last.path)
	}
	return nil
}

// Recent reports whether a context was frozen in the last day, for the folder and the commit that are checked out in dir.
func Recent(ctx context.Context, env []string, dir string, c model.Context, now time.Time) bool {
	if now.Sub(c.FrozenAt) >= SameChange {
		return false
	}
	repo, err := gitinfo.Open(ctx, cmp.Or(dir, "."), env)
	return err != nil || repo.Head == c.Commit && repo.Prefix == c.Folder
}
