package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

const maxFileBytes = 256 << 20

// source is one folder of configuration files. Several modules may share it.
type source struct {
	dir     string
	digests map[string]string
	// blocks is keyed as references are: azurerm_subnet.a, data.x.a, var.a, module.a;
	// and output.a, provider.azurerm.alias.
	blocks map[string]block
	// decls holds every block, in the order of the files.
	decls     []*decl
	jsonTexts []string
	locals    map[string]hcl.Expression
}

func readSource(fsys fs.FS, dir string, tofu bool) (*source, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	s := &source{dir: dir, digests: map[string]string{}, blocks: map[string]block{}}
	for _, name := range configFiles(entries, tofu) {
		file := path.Join(dir, name)
		text, err := readText(fsys, file)
		if err != nil {
			return nil, usererr.New("make the file readable, or give the saved plan, which holds a copy", "reading the configuration: %w", err)
		}
		s.digests[name] = digest(text)
		if err := s.add(file, text); err != nil {
			return nil, err
		}
	}
	if len(s.digests) == 0 {
		return nil, fs.ErrNotExist
	}
	return s, nil
}

// configFiles picks the files that Terraform or OpenTofu loads, overrides last.
func configFiles(entries []fs.DirEntry, tofu bool) []string {
	present := map[string]bool{}
	for _, e := range entries {
		present[e.Name()] = true
	}
	var primary, overrides []string
	for _, e := range entries {
		name := e.Name()
		native := strings.TrimSuffix(name, ".json")
		ext := path.Ext(native)
		stem := strings.TrimSuffix(native, ext)
		switch {
		case e.IsDir(), strings.HasPrefix(name, "."), ext != ".tf" && (ext != ".tofu" || !tofu):
		case tofu && ext == ".tf" && present[stem+".tofu"+name[len(native):]]:
		case stem == "override", strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

// readText gives a file as UTF-8 with plain line feeds.
func readText(fsys fs.FS, name string) (string, error) {
	// Opening a pipe would block, so the kind is checked first.
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", &fs.PathError{Op: "read", Path: name, Err: errors.New("it is not a regular file, or is larger than 256 MiB")}
	}
	f, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes))
	return clean(data), err
}

func clean(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(textio.Decode(data), "\r\n", "\n"), "\r", "\n")
}

func validJSON(text string) (model.Value, error) {
	text, err := textio.JSON([]byte(text))
	return model.Value(strings.TrimSpace(text)), err
}

// digest hashes a file, ignoring what an editor may change on saving: blank lines, and blanks at the end of a line.
func digest(text string) string {
	kept := make([]byte, 0, len(text)+1)
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			kept = append(append(kept, line...), '\n')
		}
	}
	sum := sha256.Sum256(kept)
	return hex.EncodeToString(sum[:])
}

// invalid leaves out HCL's own message, which can quote a secret.
func invalid(file string, line int) error {
	return usererr.New("run `terraform validate` there, or give the configuration as it was applied",
		"%s is not valid configuration, at or after line %d", file, line)
}

func (s *source) add(file, text string) error {
	read := outline
	if strings.HasSuffix(file, ".json") {
		read = outlineJSON
		s.jsonTexts = append(s.jsonTexts, text)
	}
	decls, badLine := read(file, text)
	if badLine != 0 {
		return invalid(file, badLine)
	}
	for _, d := range decls {
		// Model reads these blocks and cannot return an error, so they are checked here.
		if d.kind == "terraform" || d.kind == "module" || d.mayHold("prevent_destroy") {
			if d.body(); d.invalid {
				return invalid(file, d.line)
			}
		}
		if key := blockKey(d); key != "" {
			s.blocks[key] = append(s.blocks[key], d)
		}
	}
	s.decls = append(s.decls, decls...)
	return nil
}

func blockKey(d *decl) string {
	name := strings.Join(d.labels, ".")
	switch {
	case len(d.labels) == 2 && d.kind == "resource":
		return name
	case len(d.labels) == 1 && d.kind == "variable":
		return "var." + name
	case len(d.labels) == 1 && d.kind == "provider":
		return strings.TrimSuffix("provider."+name+"."+constant(block{d}.attribute("alias")), ".")
	case len(d.labels) == 2 && (d.kind == "data" || d.kind == "ephemeral"),
		len(d.labels) == 1 && (d.kind == "module" || d.kind == "output"):
		return d.kind + "." + name
	}
	return ""
}

func outlineJSON(file, text string) (decls []*decl, badLine int) {
	// HCL's JSON parser recurses without a limit.
	if _, err := validJSON(text); err != nil {
		return nil, 1
	}
	f, diags := hcljson.Parse([]byte(text), file)
	if diags.HasErrors() {
		return nil, 1
	}
	one, two := []string{"name"}, []string{"type", "name"}
	content, _, diags := f.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "terraform"}, {Type: "locals"},
		{Type: "variable", LabelNames: one}, {Type: "output", LabelNames: one}, {Type: "module", LabelNames: one},
		{Type: "provider", LabelNames: one}, {Type: "check", LabelNames: one},
		{Type: "resource", LabelNames: two}, {Type: "data", LabelNames: two}, {Type: "ephemeral", LabelNames: two},
	}})
	for _, b := range content.Blocks {
		decls = append(decls, &decl{kind: b.Type, labels: slices.Clone(b.Labels), file: file, line: b.DefRange.Start.Line, parsed: b.Body})
	}
	if diags.HasErrors() && len(decls) == 0 {
		return nil, 1
	}
	return decls, 0
}

// local returns a local value's expression, or nil.
func (s *source) local(name string) hcl.Expression {
	if s.locals == nil {
		s.locals = map[string]hcl.Expression{}
		for _, d := range s.ofKind("locals") {
			attributes, _ := d.body().JustAttributes() // what is invalid stays unknown
			for name, a := range attributes {
				s.locals[name] = a.Expr
			}
		}
	}
	return s.locals[name]
}

func (s *source) ofKind(kind string) (found block) {
	for _, d := range s.decls {
		if d.kind == kind {
			found = append(found, d)
		}
	}
	return found
}
