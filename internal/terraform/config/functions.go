package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions returns the Terraform functions that tracing can evaluate. Each has a guard that says which markers it may be
// given. A call of any other function gives an unknown value.
func functions() map[string]function.Function {
	table := map[string]function.Function{"try": tryFunc(false), "can": tryFunc(true)}
	add := func(allowed func([]cty.Value) bool, group map[string]function.Function) {
		for name, f := range group {
			table[name] = converting(f, allowed)
		}
	}
	same := anyArguments(func(args []cty.Value) (cty.Value, error) { return cty.TupleVal(args).Index(cty.Zero), nil })
	// These move values about without reading them.
	add(func([]cty.Value) bool { return true }, map[string]function.Function{
		"concat": stdlib.ConcatFunc, "element": stdlib.ElementFunc, "merge": stdlib.MergeFunc,
		"slice": stdlib.SliceFunc, "reverse": stdlib.ReverseListFunc, "coalescelist": stdlib.CoalesceListFunc,
		"join": stdlib.JoinFunc, "zipmap": stdlib.ZipmapFunc, "one": anyArguments(one), "length": anyArguments(length),
		"lookup": anyArguments(lookup), "coalesce": anyArguments(coalesce), "sensitive": same, "nonsensitive": same,
		"tostring": stdlib.MakeToFunc(cty.String),
		"tolist":   stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":    stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	})
	add(onlyIDs, map[string]function.Function{"compact": stdlib.CompactFunc, "flatten": stdlib.FlattenFunc})
	add(plainKeys, map[string]function.Function{"keys": stdlib.KeysFunc, "values": stdlib.ValuesFunc})
	add(plainFormat, map[string]function.Function{"format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc})
	add(noMarkers, map[string]function.Function{
		"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "title": stdlib.TitleFunc, "substr": stdlib.SubstrFunc,
		"trim": stdlib.TrimFunc, "trimspace": stdlib.TrimSpaceFunc, "trimprefix": stdlib.TrimPrefixFunc,
		"trimsuffix": stdlib.TrimSuffixFunc, "split": stdlib.SplitFunc, "replace": anyArguments(replace),
		"regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "contains": stdlib.ContainsFunc,
		"distinct": stdlib.DistinctFunc, "sort": stdlib.SortFunc, "range": stdlib.RangeFunc,
		"min": stdlib.MinFunc, "max": stdlib.MaxFunc, "floor": stdlib.FloorFunc, "ceil": stdlib.CeilFunc,
		"setproduct": stdlib.SetProductFunc, "setunion": stdlib.SetUnionFunc, "setsubtract": stdlib.SetSubtractFunc,
		"jsonencode": stdlib.JSONEncodeFunc, "jsondecode": stdlib.JSONDecodeFunc,
		"tonumber": stdlib.MakeToFunc(cty.Number), "tobool": stdlib.MakeToFunc(cty.Bool),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	})
	return table
}

// converting wraps f in a guard, and converts the arguments as HCL would if it called f directly.
func converting(f function.Function, allowed func([]cty.Value) bool) function.Function {
	params, rest := f.Params(), f.VarParam()
	return guard(anyArguments(func(args []cty.Value) (cty.Value, error) {
		args = slices.Clone(args)
		for i := range args {
			param := rest
			if i < len(params) {
				param = &params[i]
			}
			if param != nil {
				converted, err := convert.Convert(args[i], param.Type)
				if err != nil {
					return cty.NilVal, err
				}
				args[i] = converted
			}
		}
		return f.Call(args)
	}), allowed)
}

func noMarkers(args []cty.Value) bool { return !holds(cty.TupleVal(args), markerOpen) }

// onlyIDs allows a marker in a nested list only if it stands for an ID. Any other could turn out to be empty, or a list.
func onlyIDs(args []cty.Value) bool {
	return !slices.ContainsFunc(args, func(v cty.Value) bool {
		return isList(v) && !onlyIDs(v.AsValueSlice()) || v.Type() == cty.String && holds(v, unsure)
	})
}

// plainKeys refuses a map whose order would depend on markers.
func plainKeys(args []cty.Value) bool {
	if len(args) != 1 || !isMap(args[0]) {
		return true
	}
	for key := range args[0].Elements() {
		if holds(key, markerOpen) {
			return false
		}
	}
	return true
}

// plainFormat lets markers through %s alone: a width or %q would change them.
func plainFormat(args []cty.Value) bool {
	if noMarkers(args) {
		return true
	}
	spec, ok := asString(args[0])
	bare := strings.NewReplacer("%%", "", "%s", "", "%d", "", "%02d", "", "%03d", "").Replace(spec)
	return ok && !strings.Contains(bare, "%") && !strings.Contains(spec, markerOpen)
}

func isMap(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && (v.Type().IsObjectType() || v.Type().IsMapType())
}

func isList(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && v.CanIterateElements() && !isMap(v)
}

var errArguments = errors.New("unsuitable arguments")

func length(args []cty.Value) (cty.Value, error) {
	switch {
	case len(args) != 1 || args[0].IsNull():
		return cty.NilVal, errArguments
	case args[0].Type().IsSetType():
		return args[0].Length(), nil
	case isMap(args[0]), isList(args[0]):
		return cty.NumberIntVal(int64(args[0].LengthInt())), nil
	case !args[0].IsKnown(), !noMarkers(args):
		return cty.DynamicVal, nil
	}
	return stdlib.Strlen(args[0])
}

func one(args []cty.Value) (cty.Value, error) {
	switch {
	case len(args) != 1 || !isList(args[0]):
		return cty.DynamicVal, nil
	case args[0].LengthInt() > 1:
		return cty.NilVal, errArguments
	}
	return append(args[0].AsValueSlice(), cty.NullVal(cty.DynamicPseudoType))[0], nil
}

func lookup(args []cty.Value) (cty.Value, error) {
	if len(args) < 2 || args[0].IsNull() {
		return cty.NilVal, errArguments
	}
	if !isMap(args[0]) || !plainKeys(args[:1]) || !noMarkers(args[1:2]) {
		return cty.DynamicVal, nil
	}
	if found, diags := hcl.Index(args[0], args[1], nil); !diags.HasErrors() {
		return found, nil
	} else if len(args) == 3 {
		return args[2], nil
	}
	return cty.NilVal, errArguments
}

func coalesce(args []cty.Value) (cty.Value, error) {
	for i, arg := range args {
		switch {
		case !arg.IsKnown(), i < len(args)-1 && arg.Type() == cty.String && holds(arg, unsure):
			return cty.DynamicVal, nil
		case !arg.IsNull() && !arg.RawEquals(cty.StringVal("")):
			return arg, nil
		}
	}
	return cty.NilVal, errArguments
}

func replace(args []cty.Value) (cty.Value, error) {
	if len(args) != 3 {
		return cty.NilVal, errArguments
	}
	if pattern, _ := asString(args[1]); len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern[1:len(pattern)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

// tryFunc is try, or can. An argument that fails may have failed only because
// it met a marker, or a function that is not in the table. So a failure counts
// only if it also happens on the unknown values that Terraform had.
func tryFunc(can bool) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: customdecode.ExpressionClosureType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, arg := range args {
				closure := customdecode.ExpressionClosureFromVal(arg)
				v, diags := closure.Value()
				switch {
				case diags.HasErrors() && failsUnmarked(closure):
					continue
				case diags.HasErrors(), !v.IsKnown():
					return cty.DynamicVal, nil
				case can:
					return cty.True, nil
				}
				return v, nil
			}
			if can {
				return cty.False, nil
			}
			return cty.NilVal, errArguments
		},
	})
}

func failsUnmarked(closure *customdecode.ExpressionClosure) bool {
	ctx := closure.EvalContext.NewChild()
	ctx.Variables = map[string]cty.Value{}
	for _, t := range closure.Expression.Variables() {
		if v, diags := t[:1].TraverseAbs(closure.EvalContext); !diags.HasErrors() {
			ctx.Variables[t.RootName()] = unmarked(v)
		}
	}
	_, diags := closure.Expression.Value(ctx)
	return diags.HasErrors() && !slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool {
		return d.Summary == "Call to unknown function"
	})
}
