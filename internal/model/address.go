package model

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Address is a resource instance's address as Terraform prints it, such as
// module.net["a.b"].azurerm_subnet.app[0]. It is valid HCL, so it can stand in
// an import block as it is.
type Address string

// ParseAddress checks text that a person or a log supplied, and returns it in
// Terraform's own spelling.
func ParseAddress(text string) (Address, error) {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return "", fmt.Errorf("%q is not a resource address", text)
	}
	var b strings.Builder
	for _, step := range steps {
		switch s := step.(type) {
		case hcl.TraverseRoot:
			b.WriteString(s.Name)
		case hcl.TraverseAttr:
			b.WriteString("." + s.Name)
		case hcl.TraverseIndex:
			b.WriteString("[" + string(hclwrite.TokensForValue(s.Key).Bytes()) + "]")
		}
	}
	a := Address(b.String())
	local := Address(strings.TrimPrefix(a.Local(), "data.")).Block()
	if strings.Count(string(local), ".") != 1 || strings.HasPrefix(string(local), "module.") {
		return "", fmt.Errorf("%q is not a resource address", text)
	}
	return a, nil
}

// StringKey spells a for_each key with its brackets, quoted as HCL does.
func StringKey(key string) string {
	plain := !strings.ContainsFunc(key, func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '{'
	})
	if plain {
		return `["` + key + `"]`
	}
	return "[" + string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) + "]"
}

// IntKey spells a count index with its brackets.
func IntKey(index int) string { return "[" + strconv.Itoa(index) + "]" }

// Module returns the module instance, such as module.net["a"], or "" for the root.
func (a Address) Module() string { return strings.TrimSuffix(string(a[:a.moduleEnd()]), ".") }

// Local returns the address inside its module.
func (a Address) Local() string { return string(a[a.moduleEnd():]) }

// IsData reports whether the address names a data source.
func (a Address) IsData() bool { return strings.HasPrefix(a.Local(), "data.") }

// Type returns the resource type, such as azurerm_subnet.
func (a Address) Type() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(a.Local(), "data."), ".")
	return name
}

// InAzure reports whether the type belongs to a provider that writes to Azure Resource Manager.
func (a Address) InAzure() bool {
	t := a.Type()
	return strings.HasPrefix(t, "azurerm_") || strings.HasPrefix(t, "azapi_")
}

// Block returns the address without any instance key: the block that declares it.
func (a Address) Block() Address {
	s := string(a)
	if !strings.Contains(s, "[") {
		return a
	}
	var b strings.Builder
	for i := 0; i < len(s); {
		if s[i] == '[' {
			i = keyEnd(s, i)
			continue
		}
		b.WriteByte(s[i])
		i++
	}
	return Address(b.String())
}

func (a Address) moduleEnd() int {
	s, i := string(a), 0
	for strings.HasPrefix(s[i:], "module.") {
		j := i + len("module.")
		for j < len(s) && s[j] != '.' {
			if s[j] == '[' {
				j = keyEnd(s, j)
			} else {
				j++
			}
		}
		if j >= len(s) {
			return i
		}
		i = j + 1
	}
	return i
}

// keyEnd returns the offset just past the key that opens at s[open].
func keyEnd(s string, open int) int {
	quoted := false
	for i := open + 1; i < len(s); i++ {
		switch {
		case quoted && s[i] == '\\':
			i++
		case s[i] == '"':
			quoted = !quoted
		case s[i] == ']' && !quoted:
			return i + 1
		}
	}
	return len(s)
}

// Slot names one object. With create_before_destroy an address holds a current
// object and any number of deposed ones.
type Slot struct {
	Address Address `json:"address"`
	Deposed string  `json:"deposed,omitempty"`
}

// Label spells the slot as Terraform's log does.
func (s Slot) Label() string {
	if s.Deposed == "" {
		return string(s.Address)
	}
	return fmt.Sprintf("%s (deposed object %s)", s.Address, s.Deposed)
}
