package state

import (
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

// Shown is one object as `show -json` prints it, still undecoded.
type Shown struct {
	model.Slot
	Tainted                      bool
	Values, Sensitive, DependsOn model.Value
}

// Object decodes all but the dependencies.
func (s Shown) Object() model.Object {
	o := model.Object{Slot: s.Slot, ID: s.Values.Get("id").Text(), Tainted: s.Tainted, Attrs: s.Values}
	if strings.Contains(string(s.Sensitive), "true") {
		for path, marked := range s.Sensitive.Leaves {
			if marked.IsTrue() {
				o.Sensitive = append(o.Sensitive, path)
			}
		}
	}
	return o
}

// WalkShown visits each object of the "values" at the cursor, in a state or in
// a plan's prior state, and returns the outputs.
func WalkShown(c *jsonwalk.Cursor, visit func(Shown)) (outputs model.Value) {
	for key := range c.Object {
		switch key {
		case "outputs":
			outputs = c.Value()
		case "root_module":
			walkModule(c, visit)
		}
	}
	return outputs
}

func walkModule(c *jsonwalk.Cursor, visit func(Shown)) {
	for key := range c.Object {
		switch key {
		case "resources":
			for range c.Array {
				if s, ephemeral := shownResource(c); !ephemeral {
					visit(s)
				}
			}
		case "child_modules":
			for range c.Array {
				walkModule(c, visit)
			}
		}
	}
}

func shownResource(c *jsonwalk.Cursor) (s Shown, ephemeral bool) {
	for key := range c.Object {
		switch key {
		case "address":
			s.Address = model.Address(c.Text())
		case "mode":
			ephemeral = c.Text() == "ephemeral"
		case "deposed_key":
			s.Deposed = c.Text()
		case "tainted":
			s.Tainted = c.Value().IsTrue()
		case "values":
			s.Values = c.Value()
		case "sensitive_values":
			s.Sensitive = c.Value()
		case "depends_on":
			s.DependsOn = c.Value()
		}
	}
	return s, ephemeral
}

func (r *reader) fromShown(s Shown) model.Object {
	o := s.Object()
	o.DependsOn = r.blocks(s.DependsOn)
	return o
}
