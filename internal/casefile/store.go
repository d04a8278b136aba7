package casefile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
)

const (
	dirMode  = 0o700
	fileMode = 0o600
	// guardFile is locked while the manifest changes. The system frees it after a kill.
	guardFile = ".manifest.lock"
)

// Store adds to a case. Several goroutines and processes may use one case at once.
type Store struct{ dir string }

// DefaultRoot returns the folder that holds the user's cases, given the
// environment as os.Environ returns it, or "" if it names no home.
func DefaultRoot(env environ.Env) string {
	switch {
	case filepath.IsAbs(env.Get("XDG_STATE_HOME")):
		return filepath.Join(env.Get("XDG_STATE_HOME"), "tftriage", "cases")
	case runtime.GOOS == "windows" && env.Get("LOCALAPPDATA") != "":
		return filepath.Join(env.Get("LOCALAPPDATA"), "tftriage", "cases")
	case env.Get("HOME") != "":
		return filepath.Join(env.Get("HOME"), ".local", "state", "tftriage", "cases")
	}
	return ""
}

// Create makes dir a private, empty case. A case that is there already is opened as it is.
func Create(dir string, now time.Time) (*Store, error) {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, usererr.New("choose another folder for the case", "cannot create the case %s: %w", dir, withoutPath(err))
	}
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		// A folder that is in use keeps its mode; what is written below it is private anyway.
		_ = os.Chmod(dir, dirMode)
	}
	s := &Store{dir}
	if err := s.update(now, func(*Manifest) error { return nil }); err != nil {
		return nil, err
	}
	return s, nil
}

// OpenStore opens a case, collected or hand-made. It writes nothing yet.
func OpenStore(dir string) (*Store, error) {
	if err := checkFolder(dir); err != nil {
		return nil, err
	}
	if _, err := ReadManifest(os.DirFS(dir)); errors.Is(err, ErrNewerFormat) {
		return nil, fmt.Errorf("cannot open the case %s: %w", dir, err)
	}
	return &Store{dir}, nil
}

func checkFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return usererr.New("check the path, or make a case with: tftriage collect", "cannot open the case %s: %w", dir, withoutPath(err))
	case !info.IsDir():
		return usererr.New("name the folder that holds the evidence; for a log alone, use: tftriage explain LOG",
			"%s is a file, and a case is a folder or a bundle", dir)
	}
	return nil
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

// update changes the manifest, which it starts if the case has none.
func (s *Store) update(now time.Time, change func(*Manifest) error) error {
	unlock, err := s.lock()
	if err != nil {
		return usererr.New("copy the case to a folder that you can write to", "cannot write to the case %s: %w", s.dir, withoutPath(err))
	}
	defer unlock()
	m, err := ReadManifest(os.DirFS(s.dir))
	if _, statErr := os.Stat(s.path(roundDir(1))); errors.Is(err, fs.ErrNotExist) && statErr != nil {
		m, err = newManifest(now), nil
	}
	if err != nil {
		hint := "restore that file, or collect into a new folder"
		if errors.Is(err, ErrNewerFormat) || errors.Is(err, errForeignManifest) {
			hint = cmp.Or(usererr.Hint(err), "rename that file")
		}
		return usererr.New(hint, "cannot add to the case: %s: %w", s.path(ManifestFile), err)
	}
	if err := change(m); err != nil {
		return err
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding the manifest: %w", err)
	}
	return safefile.Replace(s.path(ManifestFile), fileMode, safefile.Bytes(append(data, '\n')))
}

func (s *Store) lock() (unlock func(), err error) {
	guard, err := lockedfile.OpenFile(s.path(guardFile), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	return func() { _ = guard.Close() }, nil
}

// write stores r as a new file. Where the name is taken, state.json becomes state.2.json.
func (s *Store) write(name string, r io.Reader, limit int64) (FileEntry, error) {
	if err := os.MkdirAll(filepath.Dir(s.path(name)), dirMode); err != nil {
		return FileEntry{}, usererr.New("check the disk's free space and the folder's permissions",
			"cannot write %s: %w", s.path(name), withoutPath(err))
	}
	entry := FileEntry{Path: name}
	for n := 2; s.exists(entry.Path); n++ {
		entry.Path = fmt.Sprintf("%s.%d%s", strings.TrimSuffix(name, path.Ext(name)), n, path.Ext(name))
	}
	hash := sha256.New()
	err := safefile.Create(s.path(entry.Path), fileMode, func(w io.Writer) (err error) {
		entry.Size, err = io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, limit+1))
		if entry.Size > limit {
			return fmt.Errorf("cannot store %s: %w", path.Base(name), tooLarge(limit))
		}
		return err
	})
	entry.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return entry, err
}

func (s *Store) exists(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}
