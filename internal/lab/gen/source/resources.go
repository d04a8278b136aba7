package main

import (
	"cmp"
	"go/ast"
	"strings"
)

// resource is the code of one resource type.
type resource struct {
	name         string
	create, read site
	schema       []site
}

// resources finds the provider's resource types, in both of the styles in which it writes them.
func (p *program) resources() (all []resource) {
	for _, f := range p.all {
		switch f.Name.Name {
		case "SupportedResources":
			all = append(all, p.registered(f)...)
		case "ResourceType":
			all = append(all, p.typed(f))
		}
	}
	complete := all[:0]
	for _, r := range all {
		if r.name != "" && r.create.node != nil && r.read.node != nil {
			complete = append(complete, r)
		}
	}
	return complete
}

// registered reads a map from each type's name to a function that returns its schema and its operations.
func (p *program) registered(list *function) (all []resource) {
	for node := range ast.Preorder(list.Body) {
		key, value := entry(node)
		constructor := p.functions[[2]string{list.dir, nameOf(value)}]
		if !strings.HasPrefix(literal(key), "azurerm_") || constructor == nil {
			continue
		}
		r := resource{name: literal(key), schema: []site{{constructor.Body, constructor}}}
		p.reach(r.schema[0], func(s site) {
			// A resource's timeouts have the same keys, and come after its operations.
			switch key, value := entry(s.node); {
			case nameOf(value) == "DefaultTimeout":
			case nameOf(key) == "Create" && r.create.node == nil:
				r.create = site{value, s.in}
			case nameOf(key) == "Read" && r.read.node == nil:
				r.read = site{value, s.in}
			}
		})
		all = append(all, r)
	}
	return all
}

// typed reads a Go type with a method for its name, each part of its schema and each operation.
func (p *program) typed(resourceType *function) (r resource) {
	p.reach(site{resourceType.Body, resourceType}, func(s site) {
		if name := cmp.Or(literal(s.node), p.constants[[2]string{s.in.dir, nameOf(s.node)}]); strings.HasPrefix(name, "azurerm_") {
			r.name = name
		}
	})
	body := func(name string) site {
		if m := p.method(resourceType, name); m != nil {
			return site{m.Body, m}
		}
		return site{}
	}
	r.create, r.read = body("Create"), body("Read")
	for _, part := range []site{body("Arguments"), body("Attributes")} {
		if part.node != nil {
			r.schema = append(r.schema, part)
		}
	}
	return r
}
