package casefile

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// file is one file of a case on its way through Load.
type file struct {
	model.File
	// entry is nil for a file that a person added.
	entry *FileEntry
	round int
	// skip is true of a file that is listed and not read.
	skip bool
	content
	// err says why the file cannot be used.
	err error
}

func (f *file) collected() bool { return f.round > 0 }

// survey finds the case's files, and decides from the manifest alone which collected ones count.
func (l *loader) survey() error {
	// The manifest is read first: a round that runs now adds files, and only then lists them.
	m, err := ReadManifest(l.fsys)
	if errors.Is(err, ErrNewerFormat) {
		return err
	}
	names, listErr := listFiles(l.fsys)
	if listErr != nil {
		return listErr
	}
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, errForeignManifest)
	if err != nil && (!absent || slices.ContainsFunc(names, inRound)) {
		l.gap(model.Gap{
			File: ManifestFile, Cause: ManifestFile + " cannot be used, so no file can be verified: " + err.Error(),
			Next: "restore it from a copy of the case, or collect into a new folder", Damaged: true,
		})
		m = rebuildManifest(names)
	}
	listed := map[string]bool{}
	if l.manifest = m; m != nil {
		l.addListed(m)
		for _, f := range l.files {
			listed[f.Path] = true
		}
	} else if err := oneCase(names); err != nil {
		return err
	}
	for _, name := range names {
		if name == ManifestFile && m != nil {
			l.files = append(l.files, &file{File: model.File{Path: name, Role: RoleManifest}, skip: true})
		} else if !listed[name] {
			l.files = append(l.files, &file{File: model.File{Path: name}, skip: inRound(name)})
		}
	}
	return nil
}

// oneCase refuses a folder of cases, whose evidence would otherwise be mixed.
func oneCase(names []string) error {
	var cases []string
	for _, name := range names {
		dir, base := path.Split(name)
		if dir == "" && usualRole(base) != "" {
			return nil
		}
		if dir != "" && (base == ManifestFile || base == ContextFile) {
			cases = append(cases, dir)
		}
	}
	if cases = slices.Compact(cases); len(cases) > 1 || len(cases) == 1 && slices.Contains(names, cases[0]+ManifestFile) {
		return usererr.New("name one of the folders in it, such as "+cases[0], "it is a folder of cases, not a case")
	}
	return nil
}

// rebuildManifest gives the rounds that the folders show, with no digests.
func rebuildManifest(names []string) *Manifest {
	m := &Manifest{}
	for _, name := range names {
		if !inRound(name) {
			continue
		}
		dir, rest, _ := strings.Cut(name, "/")
		number, _ := strconv.Atoi(strings.TrimPrefix(dir, roundPrefix))
		if n := len(m.Rounds); n == 0 || m.Rounds[n-1].Number != number {
			m.Rounds = append(m.Rounds, RoundEntry{Number: number})
		}
		round := &m.Rounds[len(m.Rounds)-1]
		round.Files = append(round.Files, FileEntry{Path: name, Name: rest})
	}
	slices.SortFunc(m.Rounds, func(a, b RoundEntry) int { return a.Number - b.Number })
	return m
}
