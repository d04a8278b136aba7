package config

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/model"
)

const maxInstances = 1 << 20

// resolveBlock adds a resource, a data source or a module to found, or only the
// part of it that rest, the remainder of the reference, asks for. Under count
// that part is an object with the key "3", which HCL indexes as it would a list.
func (s *scope) resolveBlock(name string, head, rest []string, found tree) {
	b, key := s.blocks[name], cty.NilVal
	counted := b.attribute("count") != nil
	if counted || b.attribute("for_each") != nil {
		if len(rest) == 0 {
			found.set(s.cached(name, func() cty.Value { return s.allInstances(name, counted) }), head...)
			return
		}
		key = cty.StringVal(rest[0])
		if index, err := strconv.Atoi(rest[0]); counted && err == nil {
			key = cty.NumberIntVal(int64(index))
		}
		if !s.hasInstance(name, key) {
			found.set(tree{}, head...)
			return
		}
		head, rest = append(head, rest[0]), rest[1:]
	}
	if child := s.child(name, key); child != nil && len(rest) > 0 {
		found.set(tree{}, head...)
		if child.blocks["output."+rest[0]] != nil {
			found.set(child.output(rest[0]), append(head, rest[0])...)
		}
		return
	}
	found.set(s.oneInstance(name, key), head...)
}

// hasInstance is false only where the instance is known not to exist.
func (s *scope) hasInstance(name string, key cty.Value) bool {
	if !strings.HasPrefix(name, "module.") {
		_, ok := s.run.instance(model.Address(s.path + name + keyText(key)))
		return ok || !s.run.listsAll(name)
	}
	keys := s.moduleKeys(name)
	return !keys.IsKnown() || keys.Type().HasAttribute(keyText(key))
}

// moduleKeys returns an object of a repeated module's keys, by their text.
func (s *scope) moduleKeys(name string) cty.Value {
	return s.cached("keys "+name, func() cty.Value {
		keys := map[string]cty.Value{}
		if e := s.blocks[name].attribute("count"); e != nil {
			text, _ := asString(s.eval(e))
			count, err := strconv.Atoi(text)
			if err != nil || count > maxInstances {
				return cty.DynamicVal
			}
			for i := range count {
				keys[model.IntKey(i)] = cty.NumberIntVal(int64(i))
			}
			return cty.ObjectVal(keys)
		}
		all := s.repetition(name)
		if !isMap(all) && !isList(all) {
			return cty.DynamicVal
		}
		for key, element := range all.Elements() {
			if isList(all) {
				key = element
			}
			text, ok := usableKey(key)
			if !ok {
				return cty.DynamicVal
			}
			keys[model.StringKey(text)] = cty.StringVal(text)
		}
		return cty.ObjectVal(keys)
	})
}

func (s *scope) allInstances(name string, counted bool) cty.Value {
	var keys []cty.Value
	if strings.HasPrefix(name, "module.") {
		all := s.moduleKeys(name)
		if !all.IsKnown() {
			return cty.DynamicVal
		}
		keys = all.AsValueSlice()
	} else if keys = s.run.keys(s.path + name); !s.run.listsAll(name) && (len(keys) == 0 || s.run.plan.Partial) {
		return cty.DynamicVal
	}
	byKey := make(map[string]cty.Value, len(keys))
	for _, key := range keys {
		text, _ := usableKey(key)
		byKey[text] = s.oneInstance(name, key)
	}
	if !counted {
		return cty.ObjectVal(byKey)
	}
	list := make([]cty.Value, len(byKey))
	for i := range list {
		if list[i] = byKey[strconv.Itoa(i)]; list[i] == cty.NilVal {
			return cty.DynamicVal
		}
	}
	return cty.TupleVal(list)
}

func (s *scope) oneInstance(name string, key cty.Value) cty.Value {
	child := s.child(name, key)
	if child == nil {
		v, _ := s.run.instance(model.Address(s.path + name + keyText(key)))
		return v
	}
	outputs := map[string]cty.Value{}
	for _, d := range child.ofKind("output") {
		if len(d.labels) == 1 {
			outputs[d.labels[0]] = child.output(d.labels[0])
		}
	}
	return cty.ObjectVal(outputs)
}

func (s *scope) output(name string) cty.Value {
	return s.cached("output."+name, func() cty.Value { return s.eval(s.blocks["output."+name].attribute("value")) })
}

// child returns the scope of the module instance, or nil if name is no module at hand.
func (s *scope) child(name string, key cty.Value) *scope {
	label, isModule := strings.CutPrefix(name, "module.")
	if !isModule || s.children[label] == nil {
		return nil
	}
	step := name + keyText(key)
	if s.instances[step] == nil {
		s.instances[step] = s.run.newScope(s.children[label], s.path+step+".", site{scope: s, name: name, key: key})
	}
	return s.instances[step]
}

func keyText(key cty.Value) string {
	text, _ := usableKey(key)
	switch {
	case key == cty.NilVal:
		return ""
	case key.Type() == cty.String:
		return model.StringKey(text)
	}
	return "[" + text + "]"
}

// splitKey splits a.b["c"] into its name and its key.
func splitKey(step string) (name string, key cty.Value) {
	name, _, found := strings.Cut(step, "[")
	if !found {
		return name, cty.NilVal
	}
	text := model.Value(strings.TrimSuffix(step[len(name)+1:], "]"))
	if index, err := strconv.Atoi(string(text)); err == nil {
		return name, cty.NumberIntVal(int64(index))
	}
	if !strings.ContainsAny(string(text), `\{`) {
		return name, cty.StringVal(text.Text())
	}
	e, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	return name, cty.StringVal(constant(e))
}

// listsAll reports whether the plan names every instance of such a block. It
// does not for data sources, whose reads can wait until the apply.
func (r *tracer) listsAll(name string) bool {
	return !r.plan.Partial && !r.plan.Errored && !strings.HasPrefix(name, "data.")
}

// keys returns the instance keys of one block in one module instance.
func (r *tracer) keys(block string) (keys []cty.Value) {
	if r.siblings == nil {
		r.siblings = map[string][]string{}
		for address := range r.index() {
			local := address.Local()
			if name, _, keyed := strings.Cut(local, "["); keyed {
				of := string(address[:len(address)-len(local)+len(name)])
				r.siblings[of] = append(r.siblings[of], local)
			}
		}
	}
	for _, local := range r.siblings[block] {
		_, key := splitKey(local)
		keys = append(keys, key)
	}
	return keys
}

// origin is where an instance's value comes from.
type origin struct {
	change *model.Change
	// recorded is a data source's value, or what a later state holds of a created object.
	recorded model.Value
	// late is true of a data source that was read only during the apply.
	late bool
}

func (r *tracer) index() map[model.Address]origin {
	if r.origins != nil {
		return r.origins
	}
	r.origins = make(map[model.Address]origin, len(r.plan.Changes))
	for i := range r.plan.Changes {
		if ch := &r.plan.Changes[i]; ch.Deposed == "" && !ch.After.IsNull() {
			r.origins[ch.Address] = origin{change: ch}
		}
	}
	for _, s := range r.known {
		if s == nil {
			continue
		}
		for _, o := range s.DataSources {
			r.origins[o.Address] = origin{recorded: o.Attrs, late: true}
		}
		for i := range s.Objects {
			if o := &s.Objects[i]; o.Deposed == "" {
				if ch := r.origins[o.Address].change; ch != nil && ch.Action == model.Create {
					r.origins[o.Address] = origin{change: ch, recorded: o.Attrs}
				}
			}
		}
	}
	for _, o := range r.plan.DataSources {
		r.origins[o.Address] = origin{recorded: o.Attrs}
	}
	return r.origins
}

// instance returns an instance's planned value, with markers for what is unknown.
func (r *tracer) instance(address model.Address) (cty.Value, bool) {
	if v, ok := r.values[address]; ok {
		return v, true
	}
	o, ok := r.index()[address]
	switch {
	case !ok:
		return cty.DynamicVal, false
	case o.change != nil:
		r.values[address] = r.build(o.change.After, o.change.AfterUnknown, o.recorded, address, "")
	case o.late:
		r.values[address] = r.build("", "true", o.recorded, address, "")
	default:
		r.values[address] = r.build(o.recorded, "", "", address, "")
	}
	return r.values[address], true
}

// build converts a JSON value to cty, with a marker wherever the mask says that the value is unknown. If the recorded value
// shows a collection there, it builds a collection of that shape out of markers.
func (r *tracer) build(v, unknown, recorded model.Value, from model.Address, path string) cty.Value {
	if unknown.IsTrue() {
		if !recorded.IsCollection() {
			return r.markers.add(from, path)
		}
		v = recorded
	}
	if !v.IsCollection() {
		return primitive(v)
	}
	if path != "" {
		path += "."
	}
	members, list := map[string]cty.Value{}, []cty.Value{}
	for key, member := range v.Members {
		below := unknown
		if !unknown.IsTrue() {
			below = unknown.Get(key)
		}
		var shape model.Value
		if below != "" {
			shape = recorded.Get(key)
		}
		if built := r.build(member, below, shape, from, path+key); v.IsArray() {
			list = append(list, built)
		} else {
			members[key] = built
		}
	}
	if v.IsArray() {
		return cty.TupleVal(list)
	}
	for key, below := range unknown.Members {
		if _, ok := members[key]; !ok && below.IsTrue() {
			members[key] = r.build("", below, recorded.Get(key), from, path+key)
		}
	}
	return cty.ObjectVal(members)
}

func primitive(v model.Value) cty.Value {
	switch {
	case v.IsNull():
		return cty.NullVal(cty.DynamicPseudoType)
	case v.IsString():
		return cty.StringVal(v.Text())
	case v == "true", v == "false":
		return cty.BoolVal(v.IsTrue())
	}
	if number, err := cty.ParseNumberVal(string(v)); err == nil {
		return number
	}
	return cty.DynamicVal
}
