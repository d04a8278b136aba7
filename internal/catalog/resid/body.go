package resid

import (
	"strings"

	"tftriage/internal/model"
)

// member returns an object's member, whatever the casing and the underscores of its key.
func member(v model.Value, key string) model.Value {
	if !v.IsCollection() {
		return ""
	}
	key = strings.ReplaceAll(key, "_", "")
	for name, m := range v.Members {
		if strings.EqualFold(name, key) {
			return m
		}
	}
	return ""
}

// step goes one key down an ARM body. The az CLI prints the members of
// "properties" beside it, so that step may be missing.
func step(v model.Value, key string) model.Value {
	next := member(v, key)
	if key == "properties" && next.IsNull() {
		return v
	}
	return next
}

// property returns the value at a path of an ARM body.
func property(v model.Value, path []string) model.Value {
	for _, key := range path {
		v = step(v, key)
	}
	return v
}

// properties returns the values at a path in which * stands for every member
// of a list. Empty values are left out.
func properties(v model.Value, path []string) []model.Value {
	for i, key := range path {
		if key != "*" {
			v = step(v, key)
			continue
		}
		var all []model.Value
		for _, m := range v.Members {
			all = append(all, properties(m, path[i+1:])...)
		}
		return all
	}
	if v.IsEmpty() {
		return nil
	}
	return []model.Value{v}
}

// whole reports whether a body is Azure's own current answer, so that a
// property that it lacks is not set. A graph row lags, and an inventory holds no properties.
func whole(res *model.Resource) bool {
	if res.Via == model.ViaGraph {
		return false
	}
	own := res.Body.Get("properties")
	return own.IsObject() || own == "" && res.Body.Get("etag") != "" && res.Body.Get("provisioningState") != ""
}

// same reports whether two leaves mean the same.
func same(a, b model.Value) bool {
	return strings.TrimRight(a.Normal(), "/") == strings.TrimRight(b.Normal(), "/")
}
