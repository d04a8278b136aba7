package scratch

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/hashicorp/hcl/v2"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

const valuesFile = ownPrefix + "values.auto.tfvars.json"

// writeVariables gives the values as files that load by themselves, so that
// they reach every command and show in no process's arguments.
func (c *Copy) writeVariables() error {
	for i, file := range c.spec.VarFiles {
		data, err := os.ReadFile(mirrored(c.root, file))
		if err != nil {
			return usererr.New("check --var-file", "the variable file %s cannot be read", file)
		}
		name := fmt.Sprintf("%sfile_%03d.auto.tfvars", ownPrefix, i)
		if strings.HasSuffix(file, ".json") {
			name += ".json"
		}
		if err := c.WriteFile(name, data); err != nil {
			return err
		}
	}
	if !c.spec.Variables.IsObject() {
		return nil
	}
	return c.WriteFile(valuesFile, []byte(c.spec.Variables))
}

// RevertVariables is for the copy of an earlier commit. A value that the later
// copy took from a variable file or a default goes back to what that place held
// here, since the change to roll back may be in it. Values from outside stay.
func (c *Copy) RevertVariables(later *Copy) error {
	now, before := later.assignments(), c.assignments()
	values := map[string]model.Value{}
	for name, value := range c.spec.Variables.Members {
		values[name] = value
		for place, assigned := range now[name] {
			if sameJSON(assigned, value) && !sameJSON(before[name][place], value) {
				values[name] = before[name][place]
			}
		}
		if values[name] == "" {
			delete(values, name)
		}
	}
	data, err := json.Marshal(values)
	if err != nil {
		return err
	}
	return c.WriteFile(valuesFile, data)
}

// assignments returns each root variable's values by the place that gives them:
// a variable file's path, or "" for the default.
func (c *Copy) assignments() map[string]map[string]model.Value {
	all := map[string]map[string]model.Value{}
	add := func(name, place string, attr *hcl.Attribute) {
		if attr == nil {
			return
		}
		value, diags := attr.Expr.Value(nil)
		data, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		if diags.HasErrors() || err != nil {
			return
		}
		if all[name] == nil {
			all[name] = map[string]model.Value{}
		}
		all[name][place] = model.Value(data)
	}
	for _, block := range source.Named(c.dir, "variable") {
		add(block.Labels[0], "", source.Attributes(block.Body)["default"])
	}
	_ = filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && source.IsVariables(path) && !strings.HasPrefix(entry.Name(), ownPrefix) {
			for name, attr := range source.Attributes(source.Body(path)) {
				add(name, strings.TrimPrefix(path, c.root), attr)
			}
		}
		return nil
	})
	return all
}

func sameJSON(a, b model.Value) bool {
	var x, y any
	return json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}
