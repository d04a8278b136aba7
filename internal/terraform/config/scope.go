package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tftriage/internal/model"
)

// scope is one instance of a module. It evaluates a name when an expression
// first asks for it. What it cannot evaluate is unknown.
type scope struct {
	*module
	run *tracer
	// path is the instance's address with a final dot, or "" for the root.
	path   string
	caller site
	cache  map[string]cty.Value
	// instances holds the scopes of the modules that this one calls, by step: module.a["x"].
	instances map[string]*scope
}

// site is one instance of a resource or a module block: where an expression is evaluated.
type site struct {
	*scope
	name string
	// key is a number under count, a string under for_each, else cty.NilVal.
	key cty.Value
	// iterators holds those of the enclosing dynamic blocks.
	iterators map[string]cty.Value
}

func (s *scope) cached(name string, compute func() cty.Value) cty.Value {
	v, ok := s.cache[name]
	if !ok {
		s.cache[name] = cty.DynamicVal // ends a cycle
		v = compute()
		s.cache[name] = v
	}
	return v
}

func (s *scope) eval(e hcl.Expression) cty.Value { return site{scope: s}.eval(e) }

func (at site) eval(e hcl.Expression) (result cty.Value) {
	// cty panics on a value of a kind that it did not expect. A lost link must not lose the diagnosis.
	defer func() {
		if recover() != nil {
			result = cty.DynamicVal
		}
	}()
	if e == nil || comparesInJSON(e) {
		return cty.DynamicVal
	}
	found, picks := tree{}, at.picks(e)
	for _, t := range e.Variables() {
		at.resolve(t, picks[t.SourceRange().Start], found)
	}
	ctx := at.run.functions.NewChild()
	ctx.Variables = found.values()
	v, diags := e.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

// comparesInJSON reports whether an expression in JSON syntax uses == or !=. guardComparisons cannot guard those, since HCL
// parses JSON templates again on each evaluation.
func comparesInJSON(e hcl.Expression) bool {
	if _, native := e.(hclsyntax.Expression); native {
		return false
	}
	raw, _ := e.Value(nil)
	return holds(raw, "==") || holds(raw, "!=")
}

// picks gives the key of each a.b[key] in e, by the position of a.b, so that one
// instance is built and not all of them.
func (at site) picks(e hcl.Expression) map[hcl.Pos]cty.Value {
	native, ok := e.(hclsyntax.Expression)
	if !ok {
		return nil
	}
	picks, binds := map[hcl.Pos]cty.Value{}, false
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		switch n := node.(type) {
		case *hclsyntax.ForExpr:
			binds = true // a later key may use the loop's names
		case *hclsyntax.IndexExpr:
			if of, ok := n.Collection.(*hclsyntax.ScopeTraversalExpr); ok && !binds && len(of.Traversal) == 2 {
				if root := of.Traversal.RootName(); root != "var" && root != "local" && root != "each" {
					picks[of.SrcRange.Start] = at.eval(n.Key)
				}
			}
		}
		return nil
	})
	return picks
}

// resolve adds what one reference needs to found.
func (at site) resolve(t hcl.Traversal, pick cty.Value, found tree) {
	steps := names(t)
	if v, ok := at.iterators[steps[0]]; ok {
		found.set(v, steps[0])
		return
	}
	length := 2
	if steps[0] == "data" {
		length = 3
	}
	if len(steps) < length {
		found.set(cty.DynamicVal, steps...)
		return
	}
	head, rest := steps[:length:length], steps[length:]
	name := strings.Join(head, ".")
	switch b := at.blocks[name]; {
	case b != nil && steps[0] != "var" && steps[0] != "output" && steps[0] != "provider":
		if text, ok := usableKey(pick); ok {
			rest = []string{text}
		}
		at.resolveBlock(name, head, rest, found)
	default:
		found.set(at.named(steps[0], steps[1]), head...)
	}
}

func usableKey(v cty.Value) (string, bool) {
	if v == cty.NilVal {
		return "", false
	}
	text, ok := asString(v)
	return text, ok && !strings.Contains(text, markerOpen)
}

func (at site) named(root, name string) cty.Value {
	switch full := root + "." + name; {
	case root == "var":
		return at.cached(full, func() cty.Value { return at.variable(name) })
	case root == "local":
		return at.cached(full, func() cty.Value { return at.scope.eval(at.local(name)) })
	case at.key != cty.NilVal && (full == "count.index" || full == "each.key"):
		return at.key
	case at.key != cty.NilVal && full == "each.value":
		return at.eachValue()
	case full == "terraform.workspace" && at.run.plan.Saved != nil:
		return cty.StringVal(at.run.plan.Saved.Workspace)
	}
	return cty.DynamicVal
}

func (s *scope) repetition(name string) cty.Value {
	return s.cached("for_each "+name, func() cty.Value { return s.eval(s.blocks[name].attribute("for_each")) })
}

func (at site) eachValue() cty.Value {
	e := at.blocks[at.name].attribute("for_each")
	// If for_each is over another resource, only the instance with this key needs to be built.
	if over, ok := e.(*hclsyntax.ScopeTraversalExpr); ok && len(over.Traversal) == 2 {
		name := strings.Join(names(over.Traversal), ".")
		if b := at.blocks[name]; b != nil && b[0].kind == "resource" {
			v, _ := at.run.instance(model.Address(at.path + name + keyText(at.key)))
			return v
		}
	}
	all := at.repetition(at.name)
	if isList(all) {
		return at.key
	}
	v, diags := hcl.Index(all, at.key, nil)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

func (s *scope) variable(name string) cty.Value {
	b, v := s.blocks["var."+name], cty.NilVal
	if s.parent == nil {
		given := s.run.plan.Variables.Get(name)
		if given == "" {
			return cty.DynamicVal
		}
		v = s.run.build(given, "", "", "", "")
	} else if e := s.call.attribute(name); e != nil {
		v = s.caller.eval(e)
	}
	if v == cty.NilVal || v.IsNull() && constant(b.attribute("nullable")) == "false" {
		v = s.eval(b.attribute("default"))
	}
	return conform(b, v)
}

// conform gives v the type that a variable declares, with its optional defaults.
func conform(variable block, v cty.Value) cty.Value {
	e := variable.attribute("type")
	if e == nil {
		return v
	}
	kind, defaults, diags := typeexpr.TypeConstraintWithDefaults(e)
	if diags.HasErrors() {
		return v
	}
	if defaults != nil && !v.IsNull() {
		v = defaults.Apply(v)
	}
	converted, err := convert.Convert(v, kind)
	// A set of markers has neither the order nor the size of the real one.
	if err != nil || kind.IsSetType() && holds(converted, markerOpen) && converted.LengthInt() > 1 {
		return cty.DynamicVal
	}
	return converted
}

// tree holds the values that an expression refers to. A node is a cty.Value or a tree.
type tree map[string]any

// set keeps a whole value in preference to its parts.
func (t tree) set(v any, path ...string) {
	if len(path) > 1 {
		if t[path[0]] == nil {
			t[path[0]] = tree{}
		}
		if below, ok := t[path[0]].(tree); ok {
			below.set(v, path[1:]...)
		}
	} else if _, whole := v.(cty.Value); whole || t[path[0]] == nil {
		t[path[0]] = v
	}
}

func (t tree) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(t))
	for name, node := range t {
		switch n := node.(type) {
		case tree:
			values[name] = cty.ObjectVal(n.values())
		case cty.Value:
			values[name] = n
		}
	}
	return values
}
