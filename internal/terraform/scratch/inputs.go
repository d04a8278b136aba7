package scratch

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

// assignedFile sorts after valuesFile, so its values win.
const assignedFile = ownPrefix + "values_assigned.auto.tfvars.json"

// declarations returns the arguments of each root variable, with override files applied.
func (c *Copy) declarations() map[string]hcl.Attributes {
	declared := map[string]hcl.Attributes{}
	for _, block := range source.Named(c.dir, "variable") {
		name := block.Labels[0]
		if declared[name] == nil {
			declared[name] = hcl.Attributes{}
		}
		maps.Copy(declared[name], source.Attributes(block.Body))
	}
	return declared
}

// Assign sets variables as -var does: the text is a string for a primitive type,
// and an HCL expression for any other. The values outrank all others, and never
// show in a process's arguments. A name that is not declared is ignored.
func (c *Copy) Assign(texts map[string]string) error {
	values := map[string]model.Value{}
	for name, arguments := range c.declarations() {
		text, ok := texts[name]
		if !ok {
			continue
		}
		if kind := arguments["type"]; kind == nil || slices.Contains([]string{"string", "number", "bool"}, hcl.ExprAsKeyword(kind.Expr)) {
			values[name] = model.StringValue(text)
		} else if values[name] = constantJSON(text); values[name] == "" {
			return usererr.New(`write it as in a .tfvars file, such as --var '`+name+`=["a", "b"]'`, "the value of the variable %s is not valid HCL", name)
		}
	}
	data, err := json.Marshal(values)
	if err != nil || len(values) == 0 {
		return err
	}
	return c.WriteFile(assignedFile, data)
}

// constantJSON returns the value of an HCL expression, or "" if it has none.
func constantJSON(text string) model.Value {
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return ""
	}
	value, diags := expr.Value(nil)
	data, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if diags.HasErrors() || err != nil {
		return ""
	}
	return model.Value(data)
}

// Unset names the root variables that nothing gives a value. A default does
// not count for those in overridden, which the run is known to have set.
func (c *Copy) Unset(overridden []string) []string {
	declared := c.declarations()
	entries, _ := os.ReadDir(c.dir) // the copy made this folder
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); name != "terraform.tfvars" && !strings.HasSuffix(name, ".auto.tfvars") {
			continue
		}
		body, err := source.Parse(filepath.Join(c.dir, entry.Name()))
		if err != nil {
			return nil // the binary will say what is wrong with the file
		}
		for name := range source.Attributes(body) {
			delete(declared, name)
		}
	}
	maps.DeleteFunc(declared, func(name string, arguments hcl.Attributes) bool {
		inEnv := slices.ContainsFunc(c.spec.Env, func(entry string) bool { return strings.HasPrefix(entry, "TF_VAR_"+name+"=") })
		return inEnv || arguments["default"] != nil && !slices.Contains(overridden, name)
	})
	return slices.Sorted(maps.Keys(declared))
}
