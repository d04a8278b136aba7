package casefile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"tftriage/internal/base/usererr"
)

// The sizes past which a file is refused.
const (
	// MaxDocument is for a state, a plan or an export, which are held in memory.
	MaxDocument = 1 << 30
	// MaxLog is for a log, which is streamed.
	MaxLog = 2 << 30
)

// maxFiles keeps a folder that is no case, such as a home folder, from being read whole.
const maxFiles = 20_000

var (
	errTooLarge   = errors.New("it is larger than the limit")
	errNotRegular = errors.New("it is not a regular file")
)

func tooLarge(limit int64) error {
	return usererr.New("check that this is the right file; for an export or a log, save only the part about this run",
		"%w of %d GiB", errTooLarge, limit>>30)
}

// open opens a regular file that is within the limit. It checks the file's kind first, since opening a pipe can block.
func open(fsys fs.FS, name string, limit int64) (fs.File, int64, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return nil, 0, withoutPath(err)
	case !info.Mode().IsRegular():
		return nil, 0, errNotRegular
	case info.Size() > limit:
		return nil, 0, tooLarge(limit)
	}
	f, err := fsys.Open(name)
	return f, info.Size(), withoutPath(err)
}

func readFile(fsys fs.FS, name string) ([]byte, error) {
	f, size, err := open(fsys, name, MaxDocument)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, withoutPath(err)
}

// withoutPath drops the operation and the path, since the caller names the file.
func withoutPath(err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, fs.ErrPermission):
		return usererr.New("give your user the right to read it", "%w", pathErr.Err)
	}
	return pathErr.Err
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func digestFile(fsys fs.FS, name string) (string, error) {
	f, _, err := open(fsys, name, MaxLog)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), withoutPath(err)
}

// neverInput reports whether a file or folder is no part of the evidence:
// hidden ones, an archiver's litter, and the answer key of a recorded incident.
func neverInput(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, ".") && base != ".terraform.lock.hcl" ||
		base == "__MACOSX" || base == "Thumbs.db" || base == "desktop.ini" || base == "truth.json" || base == "truth"
}

// listFiles returns the files of a case in order of name. A folder that cannot
// be read is returned as a file, whose reading then fails with the cause.
func listFiles(fsys fs.FS) ([]string, error) {
	var names []string
	var visit fs.WalkDirFunc
	visit = func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return withoutPath(err)
		case entry == nil:
			return nil // a link that leads nowhere
		case name == ConfigDir && entry.Type() == fs.ModeSymlink:
			// People link the checkout instead of copying it. No other link to a folder is followed.
			return fs.WalkDir(fsys, name, visit)
		case neverInput(name) && entry.IsDir():
			return fs.SkipDir
		case len(names) == maxFiles:
			return usererr.New("put the evidence in a folder of its own", "it holds more than %d files", maxFiles)
		case !neverInput(name) && (err != nil || !entry.IsDir()):
			names = append(names, name)
		}
		return nil
	}
	err := fs.WalkDir(fsys, ".", visit)
	return names, err
}

// inRound reports whether a path lies in the folder of a round.
func inRound(name string) bool {
	dir, _, nested := strings.Cut(name, "/")
	number, ok := strings.CutPrefix(dir, roundPrefix)
	return nested && ok && number != "" && strings.Trim(number, "0123456789") == ""
}
