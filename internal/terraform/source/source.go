// Package source looks up single settings in a stack's files on disk, in either syntax. It skips what it cannot parse, and
// leaves Terraform to report that.
package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/config"
)

// IsConfig reports whether a file's name is that of a configuration file.
func IsConfig(name string) bool {
	name = filepath.Base(name)
	ext := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return (ext == ".tf" || ext == ".tofu") && !strings.HasPrefix(name, ".")
}

// IsOverride reports whether a configuration file's name is that of an override file.
func IsOverride(name string) bool {
	name = strings.TrimSuffix(filepath.Base(name), ".json")
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// IsVariables reports whether a file's name is that of a variable file.
func IsVariables(name string) bool {
	return filepath.Ext(strings.TrimSuffix(name, ".json")) == ".tfvars"
}

// Files returns the paths of a folder's configuration files, with the override files last.
func Files(dir string) []string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has none
	var primary, overrides []string
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.IsDir() || !IsConfig(path):
		case IsOverride(path):
			overrides = append(overrides, path)
		default:
			primary = append(primary, path)
		}
	}
	return slices.Concat(primary, overrides)
}

// Parse reads a file. Its error never quotes the file.
func Parse(path string) (hcl.Body, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return hcl.EmptyBody(), err
	}
	return ParseText(filepath.Base(path), textio.Decode(data), strings.HasSuffix(path, ".json"))
}

// ParseText is Parse for text that has been read.
func ParseText(name, text string, isJSON bool) (hcl.Body, error) {
	const hint = "correct it, then collect again"
	var file *hcl.File
	var diags hcl.Diagnostics
	if isJSON {
		file, diags = hcljson.Parse([]byte(text), name)
	} else {
		file, diags = hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos)
	}
	switch {
	case !diags.HasErrors():
		return file.Body, nil
	case diags[0].Subject == nil:
		return file.Body, usererr.New(hint, "%s has a syntax error", name)
	}
	return file.Body, usererr.New(hint, "%s has a syntax error on line %d", name, diags[0].Subject.Start.Line)
}

// Body returns as much of a file as can be read.
func Body(path string) hcl.Body {
	body, _ := Parse(path)
	return body
}

// Blocks returns the blocks of the given kinds.
func Blocks(body hcl.Body, kinds ...hcl.BlockHeaderSchema) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: kinds})
	return content.Blocks
}

// Named returns a folder's blocks of a type that has one label, such as provider.
func Named(dir, blockType string) hcl.Blocks {
	var blocks hcl.Blocks
	for _, body := range mentioning(dir, blockType) {
		blocks = append(blocks, Blocks(body, labelled(blockType))...)
	}
	return blocks
}

// Settings returns a folder's blocks of the given kinds inside terraform blocks.
func Settings(dir string, kinds ...hcl.BlockHeaderSchema) hcl.Blocks {
	var words []string
	for _, kind := range kinds {
		words = append(words, kind.Type)
	}
	var blocks hcl.Blocks
	for _, body := range mentioning(dir, words...) {
		for _, terraform := range Blocks(body, hcl.BlockHeaderSchema{Type: "terraform"}) {
			blocks = append(blocks, Blocks(terraform.Body, kinds...)...)
		}
	}
	return blocks
}

// mentioning parses only the files that hold one of the words, since most hold just resources.
func mentioning(dir string, words ...string) []hcl.Body {
	var bodies []hcl.Body
	for _, file := range Files(dir) {
		data, _ := os.ReadFile(file) // the binary reports a file that cannot be read
		text := textio.Decode(data)
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) }) {
			body, _ := ParseText(filepath.Base(file), text, strings.HasSuffix(file, ".json"))
			bodies = append(bodies, body)
		}
	}
	return bodies
}

func labelled(blockType string) hcl.BlockHeaderSchema {
	return hcl.BlockHeaderSchema{Type: blockType, LabelNames: []string{"name"}}
}

// Backends returns a folder's backend and cloud blocks. The last one counts.
func Backends(dir string) hcl.Blocks {
	return Settings(dir, labelled("backend"), hcl.BlockHeaderSchema{Type: "cloud"})
}

// Encryption returns a folder's blocks that configure OpenTofu's encryption.
func Encryption(dir string) hcl.Blocks {
	return Settings(dir, hcl.BlockHeaderSchema{Type: "encryption"})
}

// Attributes returns a body's arguments, and ignores its blocks.
func Attributes(body hcl.Body) hcl.Attributes {
	attrs, _ := body.JustAttributes()
	return attrs
}

// Literals returns the arguments that are plain strings, numbers or booleans.
func Literals(body hcl.Body) map[string]string { return Evaluated(body, nil) }

// Evaluated is Literals for arguments that may also use the given variables.
func Evaluated(body hcl.Body, variables map[string]cty.Value) map[string]string {
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{"var": cty.ObjectVal(variables)}}
	values := map[string]string{}
	for name, attr := range Attributes(body) {
		value, diags := attr.Expr.Value(scope)
		if diags.HasErrors() || value.IsNull() || !value.IsWhollyKnown() {
			continue
		}
		if text, err := convert.Convert(value, cty.String); err == nil && text.AsString() != "" {
			values[name] = text.AsString()
		}
	}
	return values
}

// ProviderTypes returns the type behind each local provider name that a
// folder's required_providers gives, such as azurerm for az.
func ProviderTypes(dir string) map[string]string {
	types := map[string]string{}
	for _, block := range Settings(dir, hcl.BlockHeaderSchema{Type: "required_providers"}) {
		for name, attr := range Attributes(block.Body) {
			types[name] = name
			pairs, _ := hcl.ExprMap(attr.Expr) // a bare version has no source
			for _, pair := range pairs {
				if address := text(pair.Value); text(pair.Key) == "source" {
					types[name] = strings.ToLower(address[strings.LastIndex(address, "/")+1:])
				}
			}
		}
	}
	return types
}

func text(expr hcl.Expression) string {
	if value, diags := expr.Value(nil); !diags.HasErrors() && value.Type() == cty.String && !value.IsNull() {
		return value.AsString()
	}
	return ""
}

// Locked returns the version of each provider in a folder's lock file, by source address.
func Locked(dir string) map[string]string {
	versions := map[string]string{}
	for _, block := range Blocks(Body(filepath.Join(dir, config.LockFile)), labelled("provider")) {
		versions[block.Labels[0]] = Literals(block.Body)["version"]
	}
	return versions
}
