package runcontext

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"tftriage/internal/base/usererr"
)

// entry is one value of the file, under the keys that lead to it.
type entry struct {
	parent, key, value string
	line               int
}

// entries reads YAML or JSON, and else lines of "key: value" or "KEY=value".
func entries(text string) ([]entry, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\x1a", "", "\x00", "").Replace(text)
	if found, ok := fromYAML(text); ok {
		return found, nil
	}
	return fromLines(text)
}

func fromYAML(text string) ([]entry, bool) {
	var found []entry
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); err != nil {
			return found, errors.Is(err, io.EOF) && found != nil
		}
		found = flatten(found, &doc, "", "")
	}
}

func flatten(found []entry, n *yaml.Node, parent, key string) []entry {
	switch n.Kind {
	case yaml.AliasNode:
		// Following aliases of collections would let a small file expand without bound.
		if n.Alias.Kind == yaml.ScalarNode {
			return flatten(found, n.Alias, parent, key)
		}
	case yaml.ScalarNode:
		if key != "" && n.Tag != "!!null" {
			// Keep the text as it was written, or a commit such as 0012e45 would be read as a number.
			return append(found, entry{parent, key, n.Value, n.Line})
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			found = flatten(found, n.Content[i+1], key, n.Content[i].Value)
		}
	default:
		for _, child := range n.Content {
			found = flatten(found, child, parent, key)
		}
	}
	return found
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:export |[-*] )?"?(\w[\w .()-]*?)"?\s*[:=]\s*(".*?"|'[^']*'|[^"'\s].*?|),?(?:\s+#.*)?$`)
})

// fromLines reads what people type and YAML refuses: tabs, no space after the
// colon, uneven indents, a shell's assignments.
func fromLines(text string) ([]entry, error) {
	var found []entry
	var parent string
	for i, raw := range strings.Split(text, "\n") {
		line := strings.TrimSpace(raw)
		if strings.Trim(line, "{},-.") == "" || line[0] == '#' || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") {
			continue
		}
		m := assignment().FindStringSubmatch(line)
		if m == nil {
			return found, usererr.New(`write each line as "key: value", with its quotes closed`, "line %d is not valid YAML", i+1)
		}
		if raw[0] != ' ' && raw[0] != '\t' {
			parent = ""
		}
		if m[2] == "" {
			parent = m[1]
			continue
		}
		found = append(found, entry{parent, m[1], unquote(m[2]), i + 1})
	}
	return found, nil
}

func unquote(s string) string {
	if s[0] != '"' && s[0] != '\'' {
		return s
	}
	return strings.ReplaceAll(s[1:len(s)-1], `\"`, `"`)
}
