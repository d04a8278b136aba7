package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/model"
)

// Link fills in Links, Subscription, Arguments and DependsOn for each change that writes,
// in place of what the plan's JSON suggested. The tree must be the
// configuration that p was made from.
//
// States from after the apply show the shape of collections that the plan left
// wholly unknown, so that kubelet_identity[0].object_id can be traced. Any may be nil.
func (t *Tree) Link(p *model.Plan, known ...*model.State) {
	if p == nil {
		return
	}
	r := &tracer{
		plan: p, known: known, functions: &hcl.EvalContext{Functions: functions()},
		values: map[model.Address]cty.Value{},
	}
	r.root = r.newScope(t.modules[0], "", site{})
	needs, arguments := dependencies{}, map[string][]string{}
	for i := range p.Changes {
		ch := &p.Changes[i]
		if !ch.Action.Writes() {
			continue
		}
		at, ok := r.site(ch.Address)
		if !ok {
			continue
		}
		declared := at.prefix + at.name
		if arguments[declared] == nil {
			arguments[declared] = at.blocks[at.name].arguments()
		}
		ch.Arguments = arguments[declared]
		if found := needs.of(at.module, at.name); !t.incomplete || len(found) >= len(ch.DependsOn) {
			ch.DependsOn = found
		}
		if id, unknown := at.subscription(); !unknown || ch.Subscription == "" {
			ch.Subscription, ch.SubscriptionUnknown = id, unknown
		}
		if !ch.Action.Creates() {
			continue
		}
		if !t.incomplete {
			ch.Links = nil
		}
		at.trace(ch)
	}
}

// tracer is the evaluation of one plan.
type tracer struct {
	plan      *model.Plan
	known     []*model.State
	functions *hcl.EvalContext
	root      *scope
	markers   markers

	origins  map[model.Address]origin
	siblings map[string][]string
	values   map[model.Address]cty.Value
}

func (r *tracer) newScope(m *module, path string, caller site) *scope {
	return &scope{module: m, run: r, path: path, caller: caller, cache: map[string]cty.Value{}, instances: map[string]*scope{}}
}

// site finds the block and key of a resource instance.
func (r *tracer) site(address model.Address) (site, bool) {
	s := r.scope(address.Module())
	name, key := splitKey(address.Local())
	return site{scope: s, name: name, key: key}, s != nil && s.blocks[name] != nil
}

func (r *tracer) scope(instance string) *scope {
	if instance == "" {
		return r.root
	}
	// As an address, module.a.module.b is the "resource" module.b in module.a.
	parent := r.scope(model.Address(instance).Module())
	if parent == nil {
		return nil
	}
	return parent.child(splitKey(model.Address(instance).Local()))
}

func (at site) trace(ch *model.Change) {
	for name, unknown := range ch.AfterUnknown.Members {
		if !strings.Contains(string(unknown), "true") {
			continue
		}
		for _, d := range slices.Backward(at.blocks[at.name]) {
			if !d.mayHold(name) {
				continue
			}
			if v := at.argument(d.body(), name); v != cty.NilVal {
				at.run.collect(ch, name, v, unknown, ch.After.Get(name))
				break
			}
		}
	}
}

// collect records a link for each unknown leaf that v, the configured value, explains.
func (r *tracer) collect(ch *model.Change, path string, v cty.Value, unknown, planned model.Value) {
	if unknown.IsTrue() {
		text, _ := asString(v)
		if link := r.markers.link(text); link != nil {
			if ch.Links == nil {
				ch.Links = map[string]model.Link{}
			}
			ch.Links[path] = link
		}
		return
	}
	if unknown.IsArray() && isMap(v) {
		v = cty.TupleVal([]cty.Value{v}) // JSON syntax lets a single block stand alone
	}
	var elements []cty.Value
	if unknown.IsArray() && isList(v) {
		elements = alignElements(v.AsValueSlice(), planned)
	}
	for key, below := range unknown.Members {
		member := cty.DynamicVal
		if index, err := strconv.Atoi(key); unknown.IsArray() && err == nil && index < len(elements) {
			member = elements[index]
		} else if isMap(v) {
			member = memberOf(v, key)
		}
		if member.IsKnown() && strings.Contains(string(below), "true") {
			r.collect(ch, path+"."+key, member, below, planned.Get(key))
		}
	}
}

func memberOf(v cty.Value, key string) cty.Value {
	member, diags := hcl.Index(v, cty.StringVal(key), nil)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return member
}

// alignElements puts the configured elements in the plan's order, which differs for a set. An element without exactly one
// match is unknown.
func alignElements(configured []cty.Value, planned model.Value) []cty.Value {
	var wanted []model.Value
	for _, element := range planned.Members {
		wanted = append(wanted, element)
	}
	if len(wanted) != len(configured) {
		return nil
	}
	inOrder := true
	for i := range wanted {
		inOrder = inOrder && agrees(configured[i], wanted[i])
	}
	if inOrder && (len(wanted) == 1 || !slices.ContainsFunc(configured, hidesOrder)) {
		return configured
	}
	aligned := make([]cty.Value, len(wanted))
	for i := range wanted {
		fits := slices.DeleteFunc(slices.Clone(configured), func(v cty.Value) bool { return !agrees(v, wanted[i]) })
		if aligned[i] = cty.DynamicVal; len(fits) == 1 {
			aligned[i] = fits[0]
		}
	}
	return aligned
}

// hidesOrder is true of a block with an argument that could not be evaluated, so that its place in a set is not known.
func hidesOrder(v cty.Value) bool { return isMap(v) && !v.IsWhollyKnown() }

// agrees compares the scalars that both sides give.
func agrees(v cty.Value, planned model.Value) bool {
	if isMap(v) {
		for key, member := range planned.Members {
			if !agrees(memberOf(v, key), member) {
				return false
			}
		}
		return true
	}
	text, ok := asString(v)
	if !ok {
		return true
	}
	return strings.Contains(text, markerOpen) == planned.IsNull() && (planned.IsNull() || strings.EqualFold(text, planned.Text()))
}

// argument evaluates an attribute, or the nested blocks of one type as a list.
// It gives cty.NilVal if the body has neither.
func (at site) argument(body hcl.Body, name string) cty.Value {
	if e := attribute(body, name); e != nil {
		return at.eval(e)
	}
	native, ok := body.(*hclsyntax.Body)
	if !ok {
		return cty.NilVal
	}
	var list []cty.Value
	for _, b := range native.Blocks {
		switch {
		case blockType(b) != name:
		case b.Type != "dynamic":
			list = append(list, at.object(b.Body))
		default:
			expanded, ok := at.expand(b.Body, name)
			if !ok {
				return cty.DynamicVal
			}
			list = append(list, expanded...)
		}
	}
	if list == nil {
		return cty.NilVal
	}
	return cty.TupleVal(list)
}

func blockType(b *hclsyntax.Block) string {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		return b.Labels[0]
	}
	return b.Type
}

func (at site) object(body *hclsyntax.Body) cty.Value {
	members := map[string]cty.Value{}
	for name, a := range body.Attributes {
		members[name] = at.eval(a.Expr)
	}
	for _, b := range body.Blocks {
		if name := blockType(b); members[name] == cty.NilVal {
			if members[name] = at.argument(body, name); members[name] == cty.NilVal {
				members[name] = cty.EmptyTupleVal
			}
		}
	}
	return cty.ObjectVal(members)
}

// expand evaluates a dynamic block.
func (at site) expand(dynamic *hclsyntax.Body, iterator string) (list []cty.Value, ok bool) {
	all := at.eval(attribute(dynamic, "for_each"))
	if !isMap(all) && !isList(all) || len(dynamic.Blocks) != 1 {
		return nil, false
	}
	if e := attribute(dynamic, "iterator"); e != nil {
		iterator = keyword(e)
	}
	outer := at.iterators
	for key, value := range all.Elements() {
		at.iterators = map[string]cty.Value{}
		maps.Copy(at.iterators, outer)
		at.iterators[iterator] = cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})
		list = append(list, at.object(dynamic.Blocks[0].Body))
	}
	return list, true
}
