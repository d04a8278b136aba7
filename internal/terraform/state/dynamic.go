package state

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// deepestDynamic bounds the search for typed values: a schema does not nest further.
const deepestDynamic = 8

// untyped spells attributes as a plan and `show -json` do. A raw state stores
// an attribute of dynamic type, such as azapi's body, as {"value": …, "type": …}.
// Attributes with no such value are returned as they are, without a copy.
func untyped(v model.Value, depth int) model.Value {
	if depth > deepestDynamic || !v.IsCollection() || !v.MayHaveKey("value") || !v.MayHaveKey("type") {
		return v
	}
	var keys []string
	var members []model.Value
	for key, member := range v.Members {
		keys, members = append(keys, key), append(members, member)
	}
	// Terraform sorts an object's keys, and writes these two the other way round.
	// In a state that a script has sorted, only a resource's own attributes count.
	switch {
	case depth > 0 && slices.Equal(keys, []string{"value", "type"}) && isType(members[1]):
		return members[0]
	case depth == 1 && slices.Equal(keys, []string{"type", "value"}) && isType(members[0]):
		return members[1]
	}
	parts, changed := make([]string, len(members)), false
	for i, member := range members {
		plain := untyped(member, depth+1)
		if parts[i], changed = string(plain), changed || plain != member; v.IsObject() {
			parts[i] = string(model.StringValue(keys[i])) + ":" + parts[i]
		}
	}
	if !changed {
		return v
	}
	return v[:1] + model.Value(strings.Join(parts, ",")) + v[len(v)-1:]
}

func isType(v model.Value) bool {
	if v.IsArray() {
		return slices.Contains([]string{"object", "tuple", "list", "set", "map"}, v.Get("0").Text())
	}
	return slices.Contains([]string{"string", "number", "bool", "dynamic"}, v.Text())
}
