package casefile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/model"
)

// Round is one collection into a case. Its methods are safe to call from goroutines.
type Round struct {
	store   *Store
	started time.Time
	// opened is the real clock's reading at started, so that files get later times on the caller's clock.
	opened time.Time
	// number adds the round to the manifest when it is first needed.
	number func() (int, error)
}

// NewRound starts a round. Nothing is written until the round is used.
func (s *Store) NewRound(now time.Time) *Round {
	r := &Round{store: s, started: now.UTC(), opened: time.Now()}
	r.number = sync.OnceValues(r.register)
	return r
}

func (r *Round) register() (int, error) {
	entry := RoundEntry{Number: 1, StartedAt: r.started, Found: addedByPeople(os.DirFS(r.store.dir))}
	err := r.store.update(r.started, func(m *Manifest) error {
		for _, earlier := range m.Rounds {
			entry.Number = max(entry.Number, earlier.Number+1)
		}
		m.Rounds = append(m.Rounds, entry)
		m.DeleteAfter = r.started.Add(Retention)
		return nil
	})
	return entry.Number, err
}

// addedByPeople returns the digests of the files outside the rounds. Copying a
// case changes its files' times, so only this tells which are older than a round.
func addedByPeople(fsys fs.FS) []string {
	var sums []string
	names, _ := listFiles(fsys) // Load reports a folder that cannot be listed
	for _, name := range names {
		if name == ManifestFile || inRound(name) || strings.HasPrefix(name, recordsDir+"/") {
			continue
		}
		// Only evidence about the present goes out of date, which a log is not.
		if s, err := readStart(fsys, name); err != nil || s.unrelated(name) || s.size > hugeFile && likelyKind(name) == kindLog {
			continue
		}
		if sum, err := digestFile(fsys, name); err == nil {
			sums = append(sums, foundAs(name, sum))
		}
	}
	return sums
}

func foundAs(name, sum string) string { return sum + "  " + name }

// Begin says which sources the round will collect. From then on, their older
// evidence no longer stands for the present, even if the round is killed.
func (r *Round) Begin(sources ...model.Source) error {
	return r.change(func(e *RoundEntry) { e.Asked = append(e.Asked, sources...) })
}

// Put stores a file under one of the usual names, or below ConfigDir, LogsDir
// or EarlierDir. A second Put of a name supersedes the first, and keeps it.
func (r *Round) Put(name, origin string, content io.Reader) error {
	entry, err := r.write(name, origin, content)
	if err != nil {
		return err
	}
	return r.change(func(e *RoundEntry) { e.Files = append(e.Files, entry) })
}

// PutFS stores the named files of fsys below dir. A reader sees all or none of them.
func (r *Round) PutFS(dir, origin string, fsys fs.FS, names []string) error {
	entries := make([]FileEntry, len(names))
	for i, name := range names {
		f, _, err := open(fsys, name, MaxDocument)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", name, err)
		}
		entries[i], err = r.write(path.Join(dir, name), origin, f)
		_ = f.Close()
		if err != nil {
			return err
		}
	}
	return r.change(func(e *RoundEntry) { e.Files = append(e.Files, entries...) })
}

// Fail records that a source could not be had, in whole or in part.
func (r *Round) Fail(gap model.Gap) error {
	return r.change(func(e *RoundEntry) { e.Failures = append(e.Failures, gap) })
}

func (r *Round) write(name, origin string, content io.Reader) (FileEntry, error) {
	if !fs.ValidPath(name) || name == "." || strings.Contains(name, `\`) {
		return FileEntry{}, fmt.Errorf("cannot store %q: the name leads outside the case", name)
	}
	number, err := r.number()
	if err != nil {
		return FileEntry{}, err
	}
	role := usualRole(name)
	entry, err := r.store.write(path.Join(roundDir(number), name), content, limitFor(role))
	entry.Name, entry.Source, entry.Origin = name, sourceOf(role), origin
	entry.At = r.started.Add(time.Since(r.opened).Truncate(time.Second))
	return entry, err
}

func limitFor(role string) int64 {
	if role == RoleLog {
		return MaxLog
	}
	return MaxDocument
}

func (r *Round) change(edit func(*RoundEntry)) error {
	number, err := r.number()
	if err != nil {
		return err
	}
	return r.store.update(r.started, func(m *Manifest) error {
		i := slices.IndexFunc(m.Rounds, func(e RoundEntry) bool { return e.Number == number })
		if i < 0 {
			return fmt.Errorf("%s was replaced during the collection", r.store.path(ManifestFile))
		}
		edit(&m.Rounds[i])
		return nil
	})
}
