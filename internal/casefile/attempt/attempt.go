// Package attempt stores what `tftriage run` keeps of one apply.
//
// An attempt is a folder, named by its start time. It exists in two forms: a private
// one on the runner, and a published one, for an artifact or a cache, in which each
// file that holds secrets is encrypted with age and ends in .age.
package attempt

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
)

// The files of an attempt.
const (
	Context = "context.yaml"
	// ExitCode is missing where the command's end was not seen.
	ExitCode = "exit-code"
	// NothingStarted is an empty file. It marks a command that ended before its first operation.
	NothingStarted = "nothing-started"
	Journal        = "journal.log"
	Plan           = "tfplan"
	Summary        = "summary.md"

	// Where Terragrunt ran several units, these two have a unit's name in front: see OfUnit.

	Errored = "errored.tfstate"
	Bundle  = "bundle.tar.gz"
)

// OfUnit returns the name of a file that belongs to one unit, given the unit's relative path.
func OfUnit(unit, name string) string {
	return strings.TrimLeft(strings.ReplaceAll(path.Join(filepath.ToSlash(unit), name), "/", "."), ".")
}

const nameLayout = "20060102T150405.000Z"

// Attempt is one apply's folder.
type Attempt struct {
	Dir     string
	Context model.Context
}

// Create makes a private attempt under root.
func Create(root string, c model.Context, now time.Time) (Attempt, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return Attempt{}, err
	}
	a := Attempt{filepath.Join(root, now.UTC().Format(nameLayout)), c}
	if err := os.Mkdir(a.Dir, 0o700); errors.Is(err, fs.ErrExist) {
		return Create(root, c, now.Add(time.Millisecond)) // a job may apply several stacks at once
	} else if err != nil {
		return Attempt{}, err
	}
	return a, safefile.Create(a.Path(Context), 0o600, safefile.Bytes(runcontext.Marshal(c)))
}

// List returns the attempts at any depth under the roots, oldest first. A root that does not exist has none.
func List(roots ...string) ([]Attempt, error) {
	var all []Attempt
	visit := func(dir string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if _, err := time.Parse(nameLayout, entry.Name()); err != nil || !entry.IsDir() {
			return nil
		}
		a := Attempt{Dir: dir}
		data, err := os.ReadFile(a.Path(Context))
		if left, _ := os.ReadDir(dir); err != nil && !slices.ContainsFunc(left, isEvidence) {
			return fs.SkipDir // the context is written first, so this apply never began
		}
		if err == nil {
			a.Context, err = runcontext.Parse(textio.Decode(data))
		}
		if err != nil {
			return usererr.New("download that evidence again", "cannot read %s: %w", a.Path(Context), err)
		}
		all = append(all, a)
		return fs.SkipDir
	}
	for _, root := range roots {
		if info, err := os.Stat(root); err != nil && !errors.Is(err, fs.ErrPermission) || err == nil && !info.IsDir() {
			continue
		}
		// The separator makes WalkDir follow a root that is a link.
		if err := filepath.WalkDir(root+string(filepath.Separator), visit); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b Attempt) int { return cmp.Compare(a.Name(), b.Name()) })
	return all, nil
}

func isEvidence(entry fs.DirEntry) bool { return !safefile.IsPartial(entry.Name()) }

// Name is the same for an attempt's private and published folders.
func (a Attempt) Name() string { return filepath.Base(a.Dir) }

// Path returns where one of the attempt's files belongs.
func (a Attempt) Path(name string) string { return filepath.Join(a.Dir, name) }

// File is Path for a file that exists, and otherwise "".
func (a Attempt) File(name string) string {
	if _, err := os.Stat(a.Path(name)); err != nil {
		return ""
	}
	return a.Path(name)
}

// SetExitCode records how the command ended.
func (a Attempt) SetExitCode(code int) error {
	return safefile.Replace(a.Path(ExitCode), 0o600, safefile.Bytes([]byte(strconv.Itoa(code)+"\n")))
}

// Succeeded reports whether the command is known to have ended with exit code 0.
func (a Attempt) Succeeded() bool {
	data, _ := os.ReadFile(a.Path(ExitCode)) // without it, the end is not known
	return strings.TrimSpace(textio.Decode(data)) == "0"
}
