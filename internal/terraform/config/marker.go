package config

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"tftriage/internal/model"
)

// A marker is a string that stands for one attribute that is not known yet. It passes through templates and collections as the
// real value would, so the result shows how an argument is made. A function that would look inside a marker gives an unknown
// value instead.
//
// A marker is markerOpen, a number, sure or unsure, and markerClose. Unicode reserves these characters for a program's own
// use.
const (
	markerOpen  = "\uFDD0"
	markerClose = "\uFDD1"
	// sure marks an ID: a string that is never null or empty.
	sure   = "\uFDD2"
	unsure = "\uFDD3"
)

// markers holds what each marker stands for, by its number.
type markers []model.LinkPart

func (m *markers) add(from model.Address, attr string) cty.Value {
	*m = append(*m, model.LinkPart{From: from, Attr: attr})
	kind := unsure
	if attr == "id" || strings.HasSuffix(attr, ".id") || strings.HasSuffix(attr, ".principal_id") {
		kind = sure
	}
	return cty.StringVal(markerOpen + strconv.Itoa(len(*m)-1) + kind + markerClose)
}

// link splits text at its markers. Text with no marker gives no link, because
// the evaluation did not find out why Terraform left the value unknown.
func (m markers) link(text string) (link model.Link) {
	if !strings.Contains(text, markerOpen) {
		return nil
	}
	for text != "" {
		before, rest, found := strings.Cut(text, markerOpen)
		if before != "" {
			link = append(link, model.LinkPart{Text: before})
		}
		if !found {
			break
		}
		var number string
		number, text, _ = strings.Cut(rest, markerClose)
		i, err := strconv.Atoi(strings.TrimRight(number, sure+unsure))
		if err != nil || i < 0 || i >= len(m) {
			return nil
		}
		link = append(link, m[i])
	}
	return link
}

// holds reports whether any string or key in v contains mark.
func holds(v cty.Value, mark string) bool {
	switch {
	case !v.IsKnown() || v.IsNull():
		return false
	case v.Type() == cty.String:
		return strings.Contains(v.AsString(), mark)
	case !v.CanIterateElements():
		return false
	}
	for key, element := range v.Elements() {
		if key.Type() == cty.String && holds(key, mark) || holds(element, mark) {
			return true
		}
	}
	return false
}

// unmarked returns v as Terraform saw it while planning: unknown at each marker.
func unmarked(v cty.Value) cty.Value {
	if !holds(v, markerOpen) {
		return v
	}
	if v.Type().IsObjectType() || v.Type().IsMapType() {
		members := v.AsValueMap()
		for name, member := range members {
			if strings.Contains(name, markerOpen) {
				return cty.DynamicVal
			}
			members[name] = unmarked(member)
		}
		return cty.ObjectVal(members)
	}
	if v.Type().IsTupleType() || v.Type().IsListType() {
		elements := v.AsValueSlice()
		for i := range elements {
			elements[i] = unmarked(elements[i])
		}
		return cty.TupleVal(elements)
	}
	return cty.DynamicVal
}

// guardComparisons keeps == and != from deciding by a marker's spelling.
func guardComparisons(body *hclsyntax.Body) {
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		if e, ok := node.(*hclsyntax.BinaryOpExpr); ok && (e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual) {
			e.Op = &hclsyntax.Operation{Type: cty.Bool, Impl: guardOperator(e.Op.Impl)}
		}
		return nil
	})
}

// guardOperator keeps the operator's two parameters, which HCL looks up by position.
func guardOperator(compare function.Function) function.Function {
	return function.New(&function.Spec{
		Params: compare.Params(),
		Type:   function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !safeToCompare(args) {
				return cty.UnknownVal(cty.Bool), nil
			}
			return compare.Call(args)
		},
	})
}

// safeToCompare allows a marker only as an ID that is compared with null or "".
func safeToCompare(args []cty.Value) bool {
	for i, arg := range args {
		if other := args[1-i]; other.IsNull() || other.RawEquals(cty.StringVal("")) {
			return !holds(arg, unsure)
		}
	}
	return noMarkers(args)
}

// guard makes f give an unknown value unless its arguments are allowed.
func guard(f function.Function, allowed func(args []cty.Value) bool) function.Function {
	return anyArguments(func(args []cty.Value) (cty.Value, error) {
		if !allowed(args) {
			return cty.DynamicVal, nil
		}
		return f.Call(args)
	})
}

func anyArguments(impl func(args []cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}
