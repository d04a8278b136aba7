package state

import (
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

// resource reads one entry of a raw state's resources. Its name may follow its
// instances, as after `jq -S`, so they hold only their keys until the end.
func (r *reader) resource() {
	c, s := r.c, r.state
	var module, mode, kind, name, provider string
	first := len(s.Objects)
	for key := range c.Object {
		switch key {
		case "module":
			module = c.Text()
		case "mode":
			mode = c.Text()
		case "type":
			kind = c.Text()
		case "name":
			name = c.Text()
		case "provider":
			provider = c.Text()
		case "instances":
			for range c.Array {
				s.Objects = jsonwalk.Append(s.Objects, r.instance())
			}
		}
	}
	r.blank = r.blank || kind == "" || name == ""
	if module != "" {
		module += "."
	}
	if mode == "data" {
		module += "data."
	}
	instances := s.Objects[first:]
	for i := range instances {
		instances[i].Address = model.Address(module + kind + "." + name + string(instances[i].Address))
		instances[i].Aliased = strings.Contains(provider, `"].`) && !strings.HasSuffix(provider, `"]`)
	}
	switch mode {
	case "data":
		s.DataSources = append(s.DataSources, instances...)
		s.Objects = s.Objects[:first]
	case "ephemeral":
		s.Objects = s.Objects[:first]
	}
}

func (r *reader) instance() (o model.Object) {
	c := r.c
	for key := range c.Object {
		switch key {
		case "index_key":
			o.Address = model.Address(instanceKey(c.Value()))
		case "status":
			o.Tainted = c.Text() == "tainted"
		case "deposed":
			o.Deposed = c.Text()
		case "attributes", "attributes_flat":
			o.Attrs = untyped(c.Value(), 0)
			o.ID = o.Attrs.Get("id").Text()
		case "sensitive_attributes":
			for _, path := range c.Value().Members {
				o.Sensitive = append(o.Sensitive, dotted(path))
			}
		case "dependencies":
			o.DependsOn = r.blocks(c.Value())
		}
	}
	return o
}

func instanceKey(key model.Value) string {
	switch {
	case key.IsNull():
		return ""
	case key.IsString():
		return model.StringKey(key.Text())
	}
	return "[" + strings.TrimSuffix(string(key), ".0") + "]"
}

// dotted spells a path whose steps are {"value": name} or {"value": {"value": key}}.
func dotted(path model.Value) string {
	var steps []string
	for _, step := range path.Members {
		key := step.Get("value")
		if key.IsObject() {
			key = key.Get("value")
		}
		if key.IsCollection() {
			break // a set's element has no index: the whole set counts
		}
		steps = append(steps, key.Text())
	}
	return strings.Join(steps, ".")
}
