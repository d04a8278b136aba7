package config

import (
	"io/fs"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tftriage/internal/model"
)

// HashVariables hashes the variable files at the top of fsys, ignoring line endings and byte-order marks. It returns "" if
// there are none.
func HashVariables(fsys fs.FS) string {
	var b strings.Builder
	for _, name := range variableFiles(fsys, "") {
		text, _ := readText(fsys, name) // an unreadable file still counts, by its name
		b.WriteString(name + "\x00" + digest(text) + "\n")
	}
	if b.Len() == 0 {
		return ""
	}
	return digest(b.String())
}

func variableFiles(fsys fs.FS, under string) []string {
	// Glob fails only on a bad pattern.
	native, _ := fs.Glob(fsys, under+"*.tfvars")
	json, _ := fs.Glob(fsys, under+"*.tfvars.json")
	return append(native, json...)
}

// SensitiveVariables names the root variables that are sensitive or ephemeral.
func (t *Tree) SensitiveVariables() (found []string) {
	root := t.modules[0]
	for _, d := range root.ofKind("variable") {
		if root.isSensitive(d.labels...) {
			found = append(found, d.labels[0])
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (s *source) isSensitive(labels ...string) bool {
	b := s.blocks["var."+strings.Join(labels, ".")]
	return constant(b.attribute("sensitive")) == "true" || constant(b.attribute("ephemeral")) == "true"
}

// Defaults returns the default of each root variable that has one.
func (t *Tree) Defaults() map[string]model.Value {
	root, defaults := t.modules[0], map[string]model.Value{}
	for _, d := range root.ofKind("variable") {
		b := root.blocks[blockKey(d)]
		e := b.attribute("default")
		if e == nil {
			continue
		}
		if v, diags := e.Value(nil); !diags.HasErrors() {
			if encoded, err := (ctyjson.SimpleJSONValue{Value: conform(b, v)}).MarshalJSON(); err == nil {
				defaults[d.labels[0]] = model.Value(encoded)
			}
		}
	}
	return defaults
}

// literalSet gathers strings, each once.
type literalSet struct {
	seen map[model.Literal]bool
	list []model.Literal
}

func (l *literalSet) add(name, text string, sensitive bool) {
	if literal := (model.Literal{Name: name, Text: text, Sensitive: sensitive}); text != "" && !l.seen[literal] {
		l.seen[literal] = true
		l.list = append(l.list, literal)
	}
}

func (l *literalSet) addJSON(name string, v model.Value, sensitive bool) {
	if v.IsString() {
		l.add(name, v.Text(), sensitive)
	}
	for key, member := range v.Members {
		if v.IsArray() || key == "default" || key == "value" {
			key = name
		}
		l.addJSON(key, member, sensitive)
	}
}

func (t *Tree) literals() []model.Literal {
	l := &literalSet{seen: map[model.Literal]bool{}}
	for _, m := range t.modules {
		for _, d := range m.decls {
			l.addBlock(m, d)
		}
		for _, text := range m.jsonTexts {
			l.addJSON("", model.Value(strings.TrimSpace(text)), false)
			for name, variable := range model.Value(text).Get("variable").Members {
				l.addJSON(name, variable.Get("default"), m.isSensitive(name))
			}
		}
	}
	root := t.modules[0]
	// Teams keep the files for -var-file in a folder such as env/.
	for _, name := range append(variableFiles(t.fsys, ""), variableFiles(t.fsys, "*/")...) {
		text, _ := readText(t.fsys, name) // what cannot be read cannot leak
		if !strings.HasSuffix(name, ".json") {
			literals(text, func(outer, inner, text string) { l.add(inner, text, root.isSensitive(outer)) })
		} else if text, err := validJSON(text); err == nil {
			for name, value := range text.Members {
				l.addJSON(name, value, root.isSensitive(name))
			}
		}
	}
	return l.list
}

func (l *literalSet) addBlock(m *module, d *decl) {
	if d.text == "" {
		return
	}
	named := len(d.labels) == 1
	literals(d.text[d.bodyAt:], func(outer, inner, text string) {
		sensitive := false
		switch {
		case named && d.kind == "variable" && outer == "default":
			sensitive = m.isSensitive(d.labels[0])
		case named && d.kind == "output" && outer == "value":
			sensitive = constant(block{d}.attribute("sensitive")) == "true"
		case named && d.kind == "module" && m.children[d.labels[0]] != nil:
			sensitive = m.children[d.labels[0]].isSensitive(outer)
		}
		if named && inner == outer && (inner == "default" || inner == "value") {
			inner = d.labels[0]
		}
		l.add(inner, text, sensitive)
	})
}
