package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/lab/gen/provider"
)

// bind returns the templates that fill a shape from a type's arguments. The
// rule, if any, gives the last variable segments, and may begin with ^ and the
// argument that holds the ID of everything before them.
func (g *generator) bind(ctx context.Context, r *provider.Resource, s shape, rule string) ([]string, error) {
	parent, values := "", []string{"{name}"}
	if rule != "" {
		values = strings.Split(rule, "/")
	} else if !r.Attributes["name"].IsArgument() {
		return nil, fmt.Errorf("it has no name for %s", s)
	}
	if first, ok := strings.CutPrefix(values[0], "^"); ok {
		parent, values = first, values[1:]
	}
	filled := slices.Clone(s)
	for i := len(filled) - 1; i >= 0 && len(values) > 0; i-- {
		if filled[i] == "*" {
			filled[i], values = values[len(values)-1], values[:len(values)-1]
		}
	}
	if len(values) > 0 {
		return nil, fmt.Errorf("%s has too few segments for %s", s, rule)
	}
	if !slices.Contains(filled, "*") {
		return []string{filled.String()}, nil
	}
	end := lastOpen(filled) + 1
	if parent != "" {
		return []string{under(parent, filled, end)}, nil
	}
	var templates []string
	if parent, err := g.parentArgument(ctx, r, s[:end]); err != nil {
		return nil, err
	} else if parent != "" {
		templates = append(templates, under(parent, filled, end))
	}
	if template, ok := byNames(r, filled); ok {
		if len(templates) > 0 && !r.Attributes["resource_group_name"].Required {
			return append(templates, template), nil
		}
		return []string{template}, nil
	}
	if len(templates) == 0 {
		return nil, fmt.Errorf("no arguments fit %s", filled)
	}
	return templates, nil
}

func lastOpen(s shape) int {
	i := len(s) - 1
	for s[i] != "*" {
		i--
	}
	return i
}

// under returns the template whose first segments come from a parent's ID.
func under(parent string, filled shape, end int) string {
	return strings.Join(append([]string{"{" + parent + "=" + filled[:end].String() + "}"}, filled[end:]...), "/")
}

// parentArgument returns the argument whose validator takes an ID of the parent's shape, and no other ID.
func (g *generator) parentArgument(ctx context.Context, r *provider.Resource, parent shape) (string, error) {
	objections := func(id string) (map[string]string, error) {
		arguments := map[string]string{}
		for name, a := range r.Attributes {
			if a.IsArgument() && strings.HasSuffix(name, "_id") {
				arguments[name] = id
			}
		}
		return g.provider.Objections(ctx, r, arguments)
	}
	toParent, err := objections(parent.sample())
	toOther, otherErr := objections(parseShape(groupShape + "/Microsoft.Other/things/*").sample())
	if err := errors.Join(err, otherErr); err != nil {
		return "", err
	}
	var fits []string
	for name := range toOther {
		if toParent[name] == "" {
			fits = append(fits, name)
		}
	}
	if required := slices.DeleteFunc(slices.Clone(fits), func(name string) bool { return !r.Attributes[name].Required }); len(required) > 0 {
		fits = required
	}
	if len(fits) != 1 {
		return "", nil
	}
	return fits[0], nil
}

// byNames fills the open segments from resource_group_name and the parents' names.
func byNames(r *provider.Resource, filled shape) (string, bool) {
	out := slices.Clone(filled)
	var free []string
	for _, name := range slices.Sorted(maps.Keys(r.Attributes)) {
		a := r.Attributes[name]
		if strings.HasSuffix(name, "_name") && name != "resource_group_name" && a.IsArgument() && !strings.Contains(filled.String(), "{"+name+"}") {
			free = append(free, name)
		}
	}
	for i := len(out) - 1; i > 0; i-- {
		switch {
		case out[i] != "*":
		case i == 1 && out[0] == "subscriptions":
			out[i] = "{$subscription}"
		case i == 3 && strings.EqualFold(out[2], "resourceGroups") && r.Attributes["resource_group_name"].IsArgument():
			out[i] = "{resource_group_name}"
		default:
			name := nameFor(r.Type, out[i-1], i == 7, free)
			if name == "" {
				return "", false
			}
			out[i], free = "{"+name+"}", slices.DeleteFunc(free, func(other string) bool { return other == name })
		}
	}
	return out.String(), true
}

var lastWord = regexp.MustCompile(`[A-Z]?[a-z]+$`)

// nameFor picks the argument that names a member of a collection: zone_name for
// dnsZones or, for the outermost parent, the service's own, as api_management_name.
func nameFor(resourceType, collection string, outermost bool, free []string) string {
	noun := strings.ToLower(lastWord.FindString(collection))
	var byNoun, byService []string
	for _, name := range free {
		stem := strings.TrimSuffix(name, "_name")
		word := stem[strings.LastIndex(stem, "_")+1:]
		if noun == word || noun == word+"s" || noun == word+"es" || noun == strings.TrimSuffix(word, "y")+"ies" {
			byNoun = append(byNoun, name)
		}
		if outermost && strings.HasPrefix(resourceType, "azurerm_"+stem+"_") {
			byService = append(byService, name)
		}
	}
	for _, fits := range [][]string{byNoun, byService} {
		if len(fits) == 1 {
			return fits[0]
		}
	}
	return ""
}
