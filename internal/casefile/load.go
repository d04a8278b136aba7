package casefile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/plan"
)

// Load reads the case in a folder. Evidence that cannot be used becomes a gap
// and costs nothing else; an error means that there is no case to read.
func Load(dir string) (*model.Case, error) {
	if err := checkFolder(dir); err != nil {
		return nil, err
	}
	return LoadFS(os.DirFS(dir), dir)
}

// LoadFS is Load for a file system. Name is what printed commands call the case.
func LoadFS(fsys fs.FS, name string) (*model.Case, error) {
	l := &loader{fsys: fsys, c: &model.Case{Name: name}, attempts: map[model.Source]*RoundEntry{}}
	if err := l.load(); err != nil {
		return nil, fmt.Errorf("cannot open the case %s: %w", name, err)
	}
	return l.c, nil
}

type loader struct {
	fsys fs.FS
	c    *model.Case
	// manifest is nil for a hand-made case.
	manifest *Manifest
	// attempts holds the newest round that tried each source.
	attempts map[model.Source]*RoundEntry
	files    []*file
	// logs holds every log, oldest first, with the applies of other stacks still in them.
	logs []*model.ApplyLog
	// planConfig is the configuration inside the approved plan.
	planConfig fs.FS
}

func (l *loader) load() error {
	if err := l.survey(); err != nil {
		return err
	}
	configDir := l.claimConfig()
	l.readAll()
	l.addContexts()
	for _, f := range l.files {
		if f.err != nil {
			l.unusable(f, f.err)
		}
	}
	// Each step may use what the earlier ones settled to tell a file's role.
	l.addLogs()
	l.addPlans()
	l.addStates()
	l.addConfig(configDir)
	l.keepOwnLog()
	l.addLock()
	l.addActivity()
	l.addReality()
	l.addRest()
	l.addFailures()
	for _, f := range l.files {
		l.c.Files = append(l.c.Files, f.File)
	}
	return l.hasEvidence()
}

// hasEvidence returns an error for a folder with no evidence. A collected case may be empty, since its first round may have
// only just begun.
func (l *loader) hasEvidence() error {
	usable := func(f *file) bool {
		return f.Role != "" && f.Role != RoleUnusable && f.Role != RoleConfig || f.context != nil
	}
	switch {
	case l.manifest != nil || slices.ContainsFunc(l.files, usable):
		return nil
	case len(l.c.Gaps) > 0:
		return usererr.New(l.c.Gaps[0].Next, "it holds no usable evidence: %s", l.c.Gaps[0].Cause)
	}
	return usererr.New("add the apply log, the state and the plan to it, or run this in the stack's folder: tftriage collect",
		"it holds no evidence: no log, state, plan, context or export from Azure")
}

func (l *loader) gap(g model.Gap) { l.c.Gaps = append(l.c.Gaps, g) }

// of returns the files of a kind that were read and can be used.
func (l *loader) of(k kind) []*file {
	var found []*file
	for _, f := range l.files {
		if f.kind == k && f.err == nil && f.Role != RoleSuperseded {
			found = append(found, f)
		}
	}
	return found
}

// unusable records a gap for a file that cannot be used.
func (l *loader) unusable(f *file, err error) {
	g := model.Gap{
		Source: sourceOf(cmp.Or(f.Role, f.usualRole(), f.kind.role())), File: f.Path,
		Cause: fmt.Sprintf("%s cannot be used: %v", f.Path, err), Next: usererr.Hint(err), Damaged: true,
	}
	switch {
	case f.Role == RoleSuperseded:
		g.Source, g.Damaged, g.Next = "", false, "the diagnosis does not use it; to keep the record complete, restore it from a copy of the case"
	case errors.Is(err, plan.ErrEncrypted):
		g.Damaged = false
	case g.Next == "" && f.entry != nil:
		g.Next = "restore it from a copy of the case, or collect again"
	}
	g.Next = cmp.Or(g.Next, "save it again, or move it out of the case if it is not evidence")
	l.gap(g)
	if f.err = err; f.context == nil || f.Role == "" {
		f.Role = RoleUnusable
	}
}

func (f *file) usualRole() string {
	if role := usualRole(f.Path); kindOfRole(role) == f.kind {
		return role
	}
	return ""
}

// undecided records a gap for several files that could each have a role. None of them gets it.
func (l *loader) undecided(source model.Source, files []*file, question, next string) {
	var names []string
	for _, f := range files {
		f.Role, names = RoleUnusable, append(names, f.Path)
	}
	l.gap(model.Gap{Source: source, File: names[0], Cause: "cannot tell " + question + ": " + strings.Join(names, ", "), Next: next, Damaged: true})
}
