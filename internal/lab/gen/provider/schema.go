package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// Resource is the schema of one resource type.
type Resource struct {
	Type string
	Block
}

// Block is a resource's body, or a nested block's.
type Block struct {
	Attributes map[string]Attribute
	Blocks     map[string]*Block
	nesting    uint64
}

// Attribute is one attribute of a block.
type Attribute struct {
	Type                                      cty.Type
	Required, Optional, Computed, IsWriteOnly bool
}

// IsArgument reports whether a configuration can set the attribute.
func (a Attribute) IsArgument() bool { return a.Required || a.Optional }

// The nestings that azurerm uses, beside a single block.
const (
	nestedList = 2
	nestedSet  = 3
)

// Resources returns every resource type, in the order of their names.
func (p *Provider) Resources(ctx context.Context) ([]*Resource, error) {
	response, err := p.call(ctx, "GetSchema", message{})
	if err != nil {
		return nil, fmt.Errorf("reading the provider's schema: %w", err)
	}
	var all []*Resource
	for _, entry := range response.all(2) {
		block, err := readBlock(entry.field(2).field(2))
		if err != nil {
			return nil, fmt.Errorf("reading the schema of %s: %w", entry.field(1), err)
		}
		all = append(all, &Resource{Type: string(entry.field(1)), Block: *block})
	}
	slices.SortFunc(all, func(a, b *Resource) int { return strings.Compare(a.Type, b.Type) })
	return all, nil
}

func readBlock(m message) (*Block, error) {
	b := &Block{Attributes: map[string]Attribute{}, Blocks: map[string]*Block{}}
	for _, a := range m.all(2) {
		t, err := ctyjson.UnmarshalType(a.field(2))
		if err != nil {
			return nil, err
		}
		b.Attributes[string(a.field(1))] = Attribute{t, a.number(4) == 1, a.number(5) == 1, a.number(6) == 1, a.number(10) == 1}
	}
	for _, nested := range m.all(3) {
		inner, err := readBlock(nested.field(2))
		if err != nil {
			return nil, err
		}
		inner.nesting = nested.number(3)
		b.Blocks[string(nested.field(1))] = inner
	}
	return b, nil
}

// At returns the attribute at a dotted path, such as identity.0.type.
func (b *Block) At(path string) (Attribute, bool) {
	name, below, _ := strings.Cut(path, ".")
	if inner := b.Blocks[name]; inner != nil {
		return inner.At(strings.TrimPrefix(below, "0."))
	}
	a, ok := b.Attributes[name]
	return a, ok
}

func (b *Block) objectType() cty.Type {
	types := map[string]cty.Type{}
	for name, a := range b.Attributes {
		types[name] = a.Type
	}
	for name, inner := range b.Blocks {
		types[name] = inner.holding(cty.NullVal(inner.objectType())).Type()
	}
	return cty.Object(types)
}

// holding returns the value of a nested block that occurs once.
func (b *Block) holding(object cty.Value) cty.Value {
	switch b.nesting {
	case nestedList:
		return cty.ListVal([]cty.Value{object})
	case nestedSet:
		return cty.SetVal([]cty.Value{object})
	}
	return object
}

func (b *Block) null() cty.Value { return cty.NullVal(b.objectType()) }

// only returns a configuration that sets some string arguments, and nothing else.
func (b *Block) only(arguments map[string]string) cty.Value {
	values := map[string]cty.Value{}
	for name, t := range b.objectType().AttributeTypes() {
		values[name] = cty.NullVal(t)
		if text, ok := arguments[name]; ok && t == cty.String {
			values[name] = cty.StringVal(text)
		}
	}
	return cty.ObjectVal(values)
}

// full returns a configuration in which every argument is set, to a value that is not yet known.
func (b *Block) full() cty.Value {
	values := b.only(nil).AsValueMap()
	for name, a := range b.Attributes {
		if a.IsArgument() && name != "id" && !a.IsWriteOnly {
			values[name] = cty.UnknownVal(a.Type)
		}
	}
	for name, inner := range b.Blocks {
		if inner.nesting == nestedList {
			values[name] = inner.holding(inner.full())
		}
	}
	if values == nil {
		return cty.EmptyObjectVal
	}
	return cty.ObjectVal(values)
}

func (b *Block) encode(v cty.Value) (message, error) {
	packed, err := msgpack.Marshal(v, b.objectType())
	return message{}.with(1, packed), err
}
