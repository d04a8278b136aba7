package commands

import (
	"maps"
	"path"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// command reads the flags of a plan or an apply, and the variables of its environment.
func (a arguments) command(env map[string]word) *Command {
	c := &Command{Verb: a.verb, Mode: model.Mode{Destroy: a.verb == "destroy"}}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			c.Settings.Variables = append(c.Settings.Variables, model.Setting{Name: variable, Value: env[name].known(), Env: true, Missing: env[name].missing})
		}
	}
	c.Settings.Variables = append(c.Settings.Variables, a.settings("var", "var-file")...)
	if len(a.others) > 0 {
		c.PlanFile = baseName(a.others[0])
	}
	lists := map[string]*[]string{"target": &c.Mode.Targets, "exclude": &c.Mode.Excludes, "replace": &c.Mode.Replaces}
	for _, f := range a.flags {
		switch list := lists[f.name]; {
		case f.name == "destroy":
			c.Mode.Destroy = !f.value.missing && f.value.text != "false"
		case f.name == "out":
			c.PlanFile = baseName(f.value)
		case list != nil && f.value.known() != "":
			*list = append(*list, f.value.text)
		}
	}
	return c
}

func baseName(w word) string {
	if w.known() == "" {
		return ""
	}
	return path.Base(strings.ReplaceAll(w.text, `\`, "/"))
}

// settings returns the values of the named flags, each of which is NAME=value or a file.
func (a arguments) settings(names ...string) []model.Setting {
	var all []model.Setting
	for _, f := range a.flags {
		if !slices.Contains(names, f.name) {
			continue
		}
		s := model.Setting{File: f.value.known(), Missing: f.value.missing}
		if name, value, ok := strings.Cut(f.value.text, "="); ok && f.name != "var-file" {
			s.Name, s.Value, s.File = name, word{text: value, missing: s.Missing}.known(), ""
		}
		all = append(all, s)
	}
	return all
}
