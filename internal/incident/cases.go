package incident

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
)

// Last stands for the newest case of the current folder, wherever a case is named.
const Last = "last"

// CaseSummary is one of the user's cases.
type CaseSummary struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// At is when its evidence was last collected.
	At time.Time `json:"collected_at"`
	// Dir is the stack's folder.
	Dir       string        `json:"dir,omitempty"`
	Workspace string        `json:"workspace,omitempty"`
	Run       string        `json:"run,omitempty"`
	Failed    model.Address `json:"failed_address,omitempty"`
	// Last is true of the case that the name "last" stands for.
	Last bool `json:"last,omitempty"`
	// here is true where the stack is the current folder, or lies below it.
	here bool
}

// Cases lists the cases in the user's state directory, newest first.
func Cases(env []string) []CaseSummary {
	here, _ := os.Getwd() // without it, no case is this folder's
	here, _ = filepath.EvalSymlinks(here)
	cases, seen := []CaseSummary{}, false
	for _, c := range casefile.List(casefile.DefaultRoot(env)) {
		// At a monorepo's root, every stack below is this folder's.
		rel, err := filepath.Rel(here, c.Checkout.Dir)
		below := err == nil && filepath.IsLocal(rel)
		cases = append(cases, CaseSummary{
			Name: filepath.Base(c.Path), Path: c.Path, At: c.At, Dir: c.Checkout.Dir, Workspace: c.Checkout.Workspace,
			Run: cmp.Or(c.Context.RunURL, MaskText(c.Context.PipelineRun)), Failed: c.Context.FailedAddress, Last: below && !seen, here: below,
		})
		seen = seen || below
	}
	return cases
}

// Resolve returns the name of the case that "last" or a run's URL stands for. It returns any other name as it is.
func Resolve(name string, env []string) (string, error) {
	if IsRunURL(name) {
		return caseOfRun(name, env)
	}
	if _, err := os.Stat(name); err == nil || name != Last {
		return name, nil
	}
	for _, c := range Cases(env) {
		if c.Last {
			return shortName(c.Path, env), nil
		}
	}
	return "", usererr.New("run `tftriage cases` to see the cases of other folders, or `tftriage diagnose` to make one", "this folder has no case yet")
}

// shortName returns a case's bare name where that finds it, since printed commands are pasted.
func shortName(path string, env []string) string {
	if Locate(filepath.Base(path), env) == path {
		return filepath.Base(path)
	}
	return path
}

// SetApplyIn says where the recovery will be applied. A collected case remembers it.
func (in *Incident) SetApplyIn(place model.ApplyIn) error {
	if in.evidence.Context.ApplyIn == place {
		return nil
	}
	if err := in.record(func(store *casefile.Store) error { return store.AddApplyIn(place, time.Now()) }); !errors.Is(err, ErrNotRecorded) {
		return err
	}
	load := in.load
	in.load = func() (*model.Case, error) {
		c, err := load()
		if err == nil {
			c.Context.ApplyIn = place
		}
		return c, err
	}
	return in.Reload()
}
