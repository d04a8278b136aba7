package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/lab/gen/provider"
)

type generator struct {
	provider  *provider.Provider
	resources []*provider.Resource
	rules     map[string]rule
	formats   []string
}

func newGenerator(ctx context.Context, p *provider.Provider) (*generator, error) {
	resources, err := p.Resources(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := readRules(resources)
	if err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(p.Binary)
	if err != nil {
		return nil, err
	}
	return &generator{p, resources, rules, formatsIn(binary)}, nil
}

// row returns the fields of a type's line in the table.
func (g *generator) row(ctx context.Context, r *provider.Resource) ([]string, error) {
	rule := g.rules[r.Type]
	if reason := rule.one("none"); reason != "" {
		return g.withRest(ctx, r, []string{"none=" + reason})
	}
	ids, err := g.templates(ctx, r, rule)
	if err != nil {
		return nil, err
	}
	fields, err := g.written(ctx, rule)
	if err != nil {
		return nil, err
	}
	var gets []string
	if levels, _ := strconv.Atoi(rule.one("up")); levels > 0 {
		for _, id := range slices.Concat(ids, fields.all("v3")) {
			gets = append(gets, up(id, levels))
		}
	}
	return g.withRest(ctx, r, slices.Concat(keyed("id", ids), fields, keyed("get", slices.Compact(gets))))
}

// written returns the templates, other than id, that a rule gives whole.
func (g *generator) written(ctx context.Context, rule rule) (fields rule, err error) {
	for _, key := range []string{"v3", "v5", "before", "get", "get5"} {
		templates, err := g.expand(ctx, rule.all(key))
		if err != nil {
			return nil, err
		}
		fields = append(fields, keyed(key, templates)...)
	}
	return fields, nil
}

// otherReleases returns the lines of the types that the provider at hand lacks.
func (g *generator) otherReleases(ctx context.Context) ([]string, error) {
	var lines []string
	for name, rule := range g.rules {
		if slices.ContainsFunc(g.resources, func(r *provider.Resource) bool { return r.Type == name }) {
			continue
		}
		fields, err := g.written(ctx, rule)
		if err != nil {
			return nil, err
		}
		lines = append(lines, strings.Join(slices.Concat([]string{name}, fields, rule.passed(), keyed("new", rule.all("new"))), "\t"))
	}
	return lines, nil
}

func keyed(key string, values []string) []string {
	fields := make([]string, len(values))
	for i, value := range values {
		fields[i] = key + "=" + value
	}
	return fields
}

func (g *generator) templates(ctx context.Context, r *provider.Resource, rule rule) ([]string, error) {
	if written := rule.all("id"); len(written) > 0 {
		return g.expand(ctx, written)
	}
	s, err := g.shapeOf(ctx, r.Type)
	if err != nil {
		return nil, err
	}
	bindings := rule.all("bind")
	if len(bindings) == 0 {
		bindings = []string{""}
	}
	var all []string
	for _, binding := range bindings {
		templates, err := g.bind(ctx, r, s, binding)
		if err != nil {
			return nil, err
		}
		all = append(all, templates...)
	}
	return all, nil
}

var shapeReference = regexp.MustCompile(`<\w+>`)

// expand spells out the abbreviations in templates that a rule gives whole.
func (g *generator) expand(ctx context.Context, templates []string) ([]string, error) {
	all := make([]string, len(templates))
	for i, text := range templates {
		for _, reference := range shapeReference.FindAllString(text, -1) {
			s, err := g.shapeOf(ctx, "azurerm_"+strings.Trim(reference, "<>"))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", reference, err)
			}
			text = strings.ReplaceAll(text, reference, s.String())
		}
		all[i] = strings.NewReplacer("=~}", "=/subscriptions/*/resourceGroups/*}/providers", "=~", "="+groupShape, "~", groupTemplate).Replace(text)
	}
	return all, nil
}

// up drops the last pairs of segments from a template.
func up(template string, levels int) string {
	for range 2 * levels {
		template = template[:strings.LastIndexByte(template, '/')]
	}
	return template
}

// withRest adds the fields that pass from the rule unchanged, and the arguments that force a replace.
func (g *generator) withRest(ctx context.Context, r *provider.Resource, fields []string) ([]string, error) {
	rule := g.rules[r.Type]
	fields = append(fields, rule.passed()...)
	if forced := g.forceNew(ctx, r, rule); len(forced) > 0 {
		fields = append(fields, "new="+strings.Join(forced, ","))
	}
	row := table.ParseRow(r.Type + "\t" + strings.Join(fields, "\t"))
	for _, path := range slices.Concat(row.CurrentArguments(), row.ForceNew) {
		if a, _ := r.At(path); !a.IsArgument() {
			return nil, fmt.Errorf("it has no argument %s", path)
		}
	}
	return fields, nil
}

func (g *generator) forceNew(ctx context.Context, r *provider.Resource, rule rule) []string {
	// Some types cannot plan without a client, or refuse the made-up configuration. The rules list theirs.
	paths, _ := g.provider.ForceNew(ctx, r)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		a, _ := r.At(path)
		return !a.IsArgument() || slices.Contains([]string{"id", "name", "resource_group_name"}, path)
	})
	for _, listed := range rule.all("new") {
		paths = append(paths, strings.Split(listed, ",")...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
