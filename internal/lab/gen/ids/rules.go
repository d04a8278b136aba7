package main

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"tftriage/internal/lab/gen/provider"
)

//go:embed rules/*.txt
var ruleFiles embed.FS

const (
	groupShape    = "/subscriptions/*/resourceGroups/*/providers"
	groupTemplate = "/subscriptions/{$subscription}/resourceGroups/{resource_group_name}/providers"
)

// rule holds the fields that rules/ gives one type, as key=value or a bare key. rules/README.md describes them.
type rule []string

func (r rule) all(key string) (values []string) {
	for _, field := range r {
		if value, ok := strings.CutPrefix(field, key+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

func (r rule) one(key string) string {
	if values := r.all(key); len(values) > 0 {
		return values[0]
	}
	return ""
}

// passed returns the fields that go into the table unchanged.
func (r rule) passed() (fields []string) {
	for _, field := range r {
		switch key, _, _ := strings.Cut(field, "="); key {
		case "hosted", "dataplane", "has", "shows", "match", "is", "not", "api", "logged":
			fields = append(fields, field)
		}
	}
	return fields
}

func readRules(resources []*provider.Resource) (map[string]rule, error) {
	files, err := fs.Glob(ruleFiles, "rules/*.txt")
	if err != nil {
		return nil, err
	}
	rules := map[string]rule{}
	for _, file := range files {
		data, err := ruleFiles.ReadFile(file)
		if err != nil {
			return nil, err
		}
		// An indented line continues the one before.
		for line := range strings.Lines(strings.ReplaceAll(string(data), "\n  ", " ")) {
			if err := addRule(rules, line, resources); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return rules, nil
}

func addRule(rules map[string]rule, line string, resources []*provider.Resource) error {
	line, reason, left := strings.Cut(line, " none=")
	fields := strings.Fields(line)
	if len(fields) == 0 || fields[0] == "#" {
		return nil
	}
	if left {
		fields = append(fields, "none="+strings.TrimSpace(reason))
	}
	known := []string{"shape", "ns", "bind", "id", "v3", "v5", "before", "get", "get5", "up", "hosted", "has", "shows", "match", "is", "not", "dataplane", "api", "logged", "new", "none"}
	for _, field := range fields[1:] {
		if key, _, _ := strings.Cut(field, "="); !slices.Contains(known, key) {
			return fmt.Errorf("%s has an unknown field, %s", fields[0], key)
		}
	}
	for pattern := range strings.SplitSeq(fields[0], ",") {
		if other, ok := strings.CutPrefix(pattern, "+"); ok {
			rules["azurerm_"+other] = append(rules["azurerm_"+other], fields[1:]...)
			continue
		}
		matched := false
		for _, r := range resources {
			if ok, _ := path.Match("azurerm_"+pattern, r.Type); ok {
				matched, rules[r.Type] = true, append(rules[r.Type], fields[1:]...)
			}
		}
		if !matched {
			return fmt.Errorf("the provider has no type %s", pattern)
		}
	}
	return nil
}
