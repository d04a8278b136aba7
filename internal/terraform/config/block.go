package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// decl is one top-level block in one file. Native syntax is parsed on first use.
type decl struct {
	kind   string
	labels []string
	file   string
	line   int
	// text is the block's native source, and bodyAt the offset past its "{".
	text   string
	bodyAt int

	parsed  hcl.Body
	invalid bool
}

func (d *decl) body() hcl.Body {
	if d.parsed != nil {
		return d.parsed
	}
	d.parsed = hcl.EmptyBody()
	file, diags := hclsyntax.ParseConfig([]byte(d.text+"\n"), d.file, hcl.Pos{Line: d.line, Column: 1})
	body, ok := file.Body.(*hclsyntax.Body)
	if d.invalid = diags.HasErrors() || !ok || len(body.Blocks) != 1; !d.invalid {
		d.parsed = body.Blocks[0].Body
		guardComparisons(body)
	}
	return d.parsed
}

// mayHold is false if the block's text lacks the word. It saves parsing such a block.
func (d *decl) mayHold(word string) bool { return d.text == "" || strings.Contains(d.text, word) }

// block is a declaration followed by its overrides.
type block []*decl

func (b block) mayHold(word string) bool {
	return slices.ContainsFunc(b, func(d *decl) bool { return d.mayHold(word) })
}

// arguments names the attributes and the types of nested block that are set.
func (b block) arguments() (found []string) {
	for _, d := range b {
		attributes, _ := d.body().JustAttributes() // a nested block is an error, but the attributes are still returned
		found = slices.AppendSeq(found, maps.Keys(attributes))
		if native, ok := d.body().(*hclsyntax.Body); ok {
			for _, inner := range native.Blocks {
				found = append(found, blockType(inner))
			}
		}
	}
	slices.Sort(found)
	return slices.Clip(slices.Compact(found))
}

// attribute returns the expression that holds after the overrides, or nil.
func (b block) attribute(name string) hcl.Expression {
	for _, d := range slices.Backward(b) {
		if !d.mayHold(name) {
			continue
		}
		if e := attribute(d.body(), name); e != nil {
			return e
		}
	}
	return nil
}

// nested returns the blocks of one type in all the declarations, in order.
func (b block) nested(kind string, labels ...string) (found hcl.Blocks) {
	for _, d := range b {
		if d.mayHold(kind) {
			found = append(found, nested(d.body(), kind, labels...)...)
		}
	}
	return found
}

func attribute(body hcl.Body, name string) hcl.Expression {
	if native, ok := body.(*hclsyntax.Body); ok {
		if a := native.Attributes[name]; a != nil {
			return a.Expr
		}
		return nil
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	if a := content.Attributes[name]; a != nil {
		return a.Expr
	}
	return nil
}

func nested(body hcl.Body, kind string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind, LabelNames: labels}}})
	return content.Blocks
}

// constant returns the text of a string, number or boolean that refers to nothing; else "".
func constant(e hcl.Expression) string {
	if e == nil {
		return ""
	}
	v, diags := e.Value(nil)
	if diags.HasErrors() {
		return ""
	}
	text, _ := asString(v)
	return text
}

func asString(v cty.Value) (string, bool) {
	v, err := convert.Convert(v, cty.String)
	if err != nil || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	return v.AsString(), true
}

// names returns a traversal's steps as text: a.b["c"] gives a, b and c.
func names(t hcl.Traversal) []string {
	steps := make([]string, len(t))
	for i, step := range t {
		switch s := step.(type) {
		case hcl.TraverseRoot:
			steps[i] = s.Name
		case hcl.TraverseAttr:
			steps[i] = s.Name
		case hcl.TraverseIndex:
			steps[i], _ = asString(s.Key)
		}
	}
	return steps
}

// keyword returns the text of a reference such as azurerm.hub, quoted or not. For any other expression it returns "".
func keyword(e hcl.Expression) string {
	if t, diags := hcl.AbsTraversalForExpr(e); !diags.HasErrors() {
		return strings.Join(names(t), ".")
	}
	return constant(e)
}
