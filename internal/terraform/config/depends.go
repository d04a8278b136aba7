package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tftriage/internal/model"
)

// dependencies holds, for each name in each module, the resource blocks behind it.
type dependencies map[string][]model.Address

// of returns the resource blocks that a name depends on. It follows locals, variables, outputs and data sources, and stops at
// each resource.
func (d dependencies) of(m *module, name string) []model.Address {
	if needs, ok := d[m.prefix+name]; ok {
		return needs
	}
	d[m.prefix+name] = nil // ends a cycle
	var needs []model.Address
	switch root, label, _ := strings.Cut(name, "."); root {
	case "var":
		if m.parent != nil {
			needs = d.behind(m.parent, referencesIn(m.call.attribute(label)))
		}
	case "local":
		needs = d.behind(m, referencesIn(m.local(label)))
	default:
		for _, declared := range m.blocks[name] {
			needs = append(needs, d.behind(m, bodyReferences(declared.body()))...)
		}
		for called := m; called.parent != nil; called = called.parent {
			for _, meta := range []string{"count", "for_each", "depends_on"} {
				needs = append(needs, d.behind(called.parent, referencesIn(called.call.attribute(meta)))...)
			}
		}
	}
	slices.Sort(needs)
	d[m.prefix+name] = slices.Clip(slices.Compact(needs))
	return d[m.prefix+name]
}

func (d dependencies) behind(m *module, refs []hcl.Traversal) (needs []model.Address) {
	for _, t := range refs {
		steps := names(t)
		if len(steps) < 2 {
			continue
		}
		switch name := steps[0] + "." + steps[1]; {
		case steps[0] == "var", steps[0] == "local":
			needs = append(needs, d.of(m, name)...)
		case (steps[0] == "data" || steps[0] == "ephemeral") && len(steps) > 2:
			needs = append(needs, d.of(m, name+"."+steps[2])...)
		case steps[0] == "module" && m.children[steps[1]] != nil:
			needs = append(needs, d.ofModule(m.children[steps[1]], t[2:])...)
		case m.blocks[name] != nil && m.blocks[name][0].kind == "resource":
			needs = append(needs, model.Address(m.prefix+name))
		}
	}
	return needs
}

// ofModule returns the resource blocks behind the output that rest names. If it names none, it returns all of the module's
// resources.
func (d dependencies) ofModule(m *module, rest hcl.Traversal) (needs []model.Address) {
	for _, step := range rest {
		if output, ok := step.(hcl.TraverseAttr); ok && m.blocks["output."+output.Name] != nil {
			return d.of(m, "output."+output.Name)
		}
	}
	for name, b := range m.blocks {
		if b[0].kind == "resource" {
			needs = append(needs, model.Address(m.prefix+name))
		}
	}
	for _, child := range m.children {
		needs = append(needs, d.ofModule(child, nil)...)
	}
	return needs
}

func referencesIn(e hcl.Expression) []hcl.Traversal {
	if e == nil {
		return nil
	}
	return e.Variables()
}

func bodyReferences(body hcl.Body) (refs []hcl.Traversal) {
	attributes, _ := body.JustAttributes() // a nested block is an error, but the attributes are still returned
	for name, a := range attributes {
		refs = append(refs, a.Expr.Variables()...)
		if name != "depends_on" {
			continue
		}
		// JSON syntax spells these as plain strings.
		list, _ := hcl.ExprList(a.Expr)
		for _, e := range list {
			if t, diags := hcl.AbsTraversalForExpr(e); !diags.HasErrors() {
				refs = append(refs, t)
			}
		}
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, b := range native.Blocks {
			refs = append(refs, bodyReferences(b.Body)...)
		}
	}
	return refs
}
