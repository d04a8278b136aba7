// Package runcontext reads and writes context.yaml, which describes the run that failed.
package runcontext

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// MaxSize is the size of the largest file that can be a context.
const MaxSize = 1 << 20

const (
	warningsKey = "warnings"
	originsKey  = "origins"
)

// ErrNoContext means that a text has none of a context's keys.
var ErrNoContext = errors.New("it has none of the keys of a run context")

// Parse reads a context from decoded YAML or JSON. Keys may have any case and
// separators, and may be nested; unknown keys are ignored. With an error, it
// also returns the values that it could read.
func Parse(text string) (model.Context, error) {
	var c model.Context
	if len(text) > MaxSize {
		return c, usererr.New("check that this is the right file", "it is larger than 1 MiB, the limit for a run context")
	}
	found, first := entries(text)
	known := fields(&c)
	// setBy holds how surely each key has been given: see match.
	setBy := map[string]int{}
	for _, e := range found {
		switch {
		case e.parent == originsKey:
			if c.Origins == nil {
				c.Origins = map[string]string{}
			}
			c.Origins[e.key] = e.value
		case e.key == warningsKey:
			c.Warnings = append(c.Warnings, e.value)
		default:
			first = cmp.Or(first, assign(known, setBy, e))
		}
	}
	if first == nil && len(setBy) == 0 && c.Origins == nil && c.Warnings == nil {
		return c, usererr.New("give at least started_at_utc, failed_at_utc and execution_identity", "%w", ErrNoContext)
	}
	if !c.FailedAt.IsZero() && c.FailedAt.Before(c.StartedAt) {
		first = cmp.Or(first, usererr.New("correct the two times, and write both in UTC", "failed_at_utc is before started_at_utc"))
		c.StartedAt, c.FailedAt = time.Time{}, time.Time{}
	}
	if c.Tool == "opentofu" {
		c.Tool = "tofu"
	}
	return c, first
}

// Keys counts the values that a context holds, which tells one from other YAML.
func Keys(c model.Context) int {
	n := 0
	for _, f := range fields(&c) {
		if f.get() != "" {
			n++
		}
	}
	return n
}

// Fill gives c each value that it lacks and that from holds, and notes origin
// for those whose origin from does not give.
func Fill(c *model.Context, from model.Context, origin string) {
	into := fields(c)
	for i, f := range fields(&from) {
		if f.get() == "" || into[i].get() != "" || into[i].set(f.get()) != nil {
			continue
		}
		if c.Origins == nil {
			c.Origins = map[string]string{}
		}
		c.Origins[f.key] = cmp.Or(from.Origins[f.key], origin)
	}
	for _, warning := range from.Warnings {
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
}

// How surely an entry gives a field. A surer entry outranks the others.
const (
	nestedAlias = iota + 1
	alias
	exact
)

func match(known []field, e entry) (field, int) {
	key := textio.Key(e.key)
	for _, name := range []string{textio.Key(e.parent) + key, key} {
		i := slices.IndexFunc(known, func(f field) bool { return f.answersTo(name) })
		switch {
		case i < 0:
		case name == textio.Key(known[i].key):
			return known[i], exact
		case name == key && e.parent != "":
			return known[i], nestedAlias
		default:
			return known[i], alias
		}
	}
	return field{}, 0
}

func assign(known []field, setBy map[string]int, e entry) error {
	f, rank := match(known, e)
	if rank == 0 {
		return nil
	}
	value := tidy(f.key, e.value)
	if value == "" || rank < setBy[f.key] {
		setBy[f.key] = max(setBy[f.key], 0)
		return nil
	}
	if f.list != nil {
		*f.list, setBy[f.key] = append(*f.list, value), rank
		return nil
	}
	before := f.get()
	if err := f.set(value); err != nil {
		return fmt.Errorf("%s on line %d %w", f.key, e.line, err)
	}
	if rank == exact && setBy[f.key] == exact && before != f.get() {
		return usererr.New("keep one; an earlier attempt goes in a file of its own",
			"%s is given again on line %d, with another value", f.key, e.line)
	}
	if rank == setBy[f.key] && before != "" {
		return f.set(before)
	}
	setBy[f.key] = rank
	return nil
}

// tidy undoes a word processor's quotes, and empties a template's placeholder.
func tidy(key, value string) string {
	if key == "break_glass" {
		return value
	}
	value = strings.TrimSpace(value)
	for _, pair := range []string{"“”", "‘’"} {
		quotes := []rune(pair)
		if inner, ok := strings.CutPrefix(value, string(quotes[0])); ok {
			value = strings.TrimSuffix(inner, string(quotes[1]))
		}
	}
	value = strings.NewReplacer(`[“`, `["`, `”]`, `"]`).Replace(value)
	blanks := []string{"n/a", "?", "-", "..."}
	// A workspace can really have such a name.
	if key != "workspace" {
		blanks = append(blanks, "unknown", "none", "null", "tbd", "todo")
	}
	if strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") || slices.Contains(blanks, strings.ToLower(value)) {
		return ""
	}
	return value
}

// Marshal returns the context as YAML that Parse reads back.
func Marshal(c model.Context) []byte {
	scalar := func(s string, style yaml.Style) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(s, "\uFFFD"), Style: style}
	}
	add := func(mapping *yaml.Node, key string, value *yaml.Node) {
		if value.Value != "" || len(value.Content) > 0 || key == "incident" {
			mapping.Content = append(mapping.Content, scalar(key, 0), value)
		}
	}
	sequence := func(values []string) *yaml.Node {
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, value := range values {
			node.Content = append(node.Content, scalar(value, yaml.DoubleQuotedStyle))
		}
		return node
	}
	root, origins := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fields(&c) {
		if f.list != nil {
			add(root, f.key, sequence(*f.list))
		} else {
			add(root, f.key, scalar(f.get(), yaml.DoubleQuotedStyle))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.Origins)) {
		add(origins, key, scalar(c.Origins[key], yaml.DoubleQuotedStyle))
	}
	add(root, warningsKey, sequence(c.Warnings))
	add(root, originsKey, origins)
	out, _ := yaml.Marshal(root) // valid strings always encode
	return out
}
