package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
)

// A part is one field of a case, which a shareable bundle holds as one file.
type part struct {
	key   string
	value reflect.Value
}

func (p part) path() string { return evidenceDir + "/" + p.key + ".json" }

func partsOf(c *model.Case) []part {
	var parts []part
	for field, value := range reflect.ValueOf(c).Elem().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" && key != "redacted" {
			parts = append(parts, part{key, value})
		}
	}
	return parts
}

// rolesByPart gives the roles of the case's files from which a part was read, where they differ from its key.
var rolesByPart = map[string][]string{
	"earlier": {casefile.RoleEarlierContext}, "plan": {casefile.RolePlan, casefile.RoleSavedPlan}, "errored": {casefile.RoleErrored},
	"activity": {casefile.RoleActivity}, "reality": {casefile.RoleResources},
	"refresh": {casefile.RoleRefresh}, "replan": {casefile.RoleReplan}, "reverse": {casefile.RoleReverse},
	"rehearsal": {casefile.RoleRecord}, "checks": {casefile.RoleRecord}, "verification": {casefile.RoleRecord}, "statements": {casefile.RoleRecord},
}

// Evidence returns the files of a shareable bundle that hold a redacted case,
// and the case as a reader of those files will see it.
func Evidence(c *model.Case) ([]File, *model.Case, error) {
	if !c.Redacted {
		return nil, nil, fmt.Errorf("%s is not redacted", c.Name)
	}
	var files []File
	written := fstest.MapFS{}
	for _, p := range partsOf(c) {
		if p.value.IsZero() {
			continue
		}
		data, err := JSON(p.value.Interface())
		if err != nil {
			return nil, nil, fmt.Errorf("writing %s: %w", p.path(), err)
		}
		source, at := provenance(c, p.key)
		files = append(files, Bytes(p.path(), source, at, data))
		written[p.path()] = &fstest.MapFile{Data: data}
	}
	replayed, err := decodeCase(c.Name, written)
	return files, replayed, err
}

// maxIndented is the size past which nobody reads a file by eye, and indenting it costs more than writing it.
const maxIndented = 1 << 20

// JSON returns a value as the JSON that a bundle's files hold: indented, unless it is large.
func JSON(value any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil || b.Len() > maxIndented {
		return b.Bytes(), err
	}
	var indented bytes.Buffer
	err := json.Indent(&indented, b.Bytes(), "", " ")
	return indented.Bytes(), err
}

func provenance(c *model.Case, key string) (source string, newest time.Time) {
	var paths []string
	for _, f := range c.Files {
		if f.Role == key || slices.Contains(rolesByPart[key], f.Role) {
			paths = append(paths, f.Path)
			if f.At.After(newest) {
				newest = f.At
			}
		}
	}
	if len(paths) == 0 {
		return "the case, redacted", newest
	}
	return someOf(paths) + ", redacted", newest
}

func decodeCase(name string, files fstest.MapFS) (*model.Case, error) {
	c := &model.Case{Name: name, Redacted: true}
	for _, p := range partsOf(c) {
		if file := files[p.path()]; file != nil && json.Unmarshal(file.Data, p.value.Addr().Interface()) != nil {
			return nil, usererr.New(askAgain, "%s is damaged: %s is not what format version %d holds there", name, p.path(), FormatVersion)
		}
	}
	return c, nil
}

// Omissions lists what a shareable bundle lacks of the case.
func Omissions(c *model.Case) []Omission {
	omissions := []Omission{
		{What: "attribute values, ARM properties and variables", Why: "each is a keyed hash, unless it is an ID or on the allow-list; the key was not kept"},
		{What: "outputs, private data, backend credentials, Activity Log claims and request bodies", Why: "the analysis does not need them"},
	}
	for _, f := range c.Files {
		why := "raw evidence; " + evidenceDir + "/ holds what the analysis needs of it"
		switch f.Role {
		case "":
			why = "not recognised as evidence"
		case casefile.RoleSuperseded, casefile.RoleUnusable:
			why = f.Role
		}
		omissions = append(omissions, Omission{What: f.Path, Why: why})
	}
	return omissions
}

// RawFiles returns the files of a full bundle: all of the case's folder but for
// downloaded providers, git's own files, and links that the case does not read.
func RawFiles(folder fs.FS, c *model.Case) (files []File, omissions []Omission, err error) {
	known := map[string]model.File{}
	for _, f := range c.Files {
		known[f.Path] = f
	}
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || strings.HasSuffix(path, ".terraform/providers")):
			omissions = append(omissions, Omission{What: path, Why: "not evidence"})
			return fs.SkipDir
		case entry.IsDir() || safefile.IsPartial(entry.Name()):
			return nil
		}
		info, err := fs.Stat(folder, path)
		if err != nil || !info.Mode().IsRegular() || !isSafePath(path) || !entry.Type().IsRegular() && known[path].Role == "" {
			omissions = append(omissions, Omission{What: path, Why: "not a plain file of the case"})
			return nil
		}
		e := Entry{Path: caseDir + "/" + path, Source: cmp.Or(known[path].Origin, "the case"), At: cmp.Or(known[path].At, info.ModTime().UTC())}
		files = append(files, File{e, func() (io.ReadCloser, error) { return folder.Open(path) }})
		return nil
	})
	return files, omissions, err
}
