package standin

import (
	"encoding/json"
	"strings"
)

// Object is a JSON object as ARM carries it. The stand-in stores the bodies of types that it
// knows nothing about, so they cannot be structs.
type Object = map[string]any

// Lookup returns the value at a dotted path, or nil.
func Lookup(o Object, path string) any {
	var at any = o
	for name := range strings.SplitSeq(path, ".") {
		inner, _ := at.(Object)
		at = inner[name]
	}
	return at
}

// Text returns the string at a dotted path, or "".
func Text(o Object, path string) string {
	s, _ := Lookup(o, path).(string)
	return s
}

// Set stores a value at a dotted path, making the objects on the way.
func Set(o Object, path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		o[name] = value
		return
	}
	inner, ok := o[name].(Object)
	if !ok {
		inner = Object{}
		o[name] = inner
	}
	Set(inner, rest, value)
}

func unset(o Object, path string) {
	if name, rest, nested := strings.Cut(path, "."); !nested {
		delete(o, name)
	} else if inner, ok := o[name].(Object); ok {
		unset(inner, rest)
	}
}

// Items returns the objects of the array at a dotted path.
func Items(o Object, path string) []Object {
	list, _ := Lookup(o, path).([]any)
	var items []Object
	for _, v := range list {
		if item, ok := v.(Object); ok {
			items = append(items, item)
		}
	}
	return items
}

func properties(o Object) Object {
	p, _ := o["properties"].(Object)
	return p
}

func deepCopy[T any](value T) T {
	var out any = value
	switch v := out.(type) {
	case Object:
		if v == nil {
			return value
		}
		c := make(Object, len(v))
		for name, inner := range v {
			c[name] = deepCopy(inner)
		}
		out = c
	case []any:
		c := make([]any, len(v))
		for i, inner := range v {
			c[i] = deepCopy(inner)
		}
		out = c
	default:
		return value
	}
	return out.(T)
}

// fillIn copies into o whatever it lacks, at any depth.
func fillIn(o, from Object) {
	for name, value := range from {
		have, isObject := o[name].(Object)
		inner, fromObject := value.(Object)
		switch {
		case o[name] == nil:
			o[name] = deepCopy(value)
		case isObject && fromObject && name != "tags":
			fillIn(have, inner)
		}
	}
}

// references calls found with each {"id": …} inside a value.
func references(value any, found func(id string)) {
	switch v := value.(type) {
	case Object:
		if id := Text(v, "id"); strings.HasPrefix(id, "/subscriptions/") {
			found(id)
		}
		for _, inner := range v {
			references(inner, found)
		}
	case []any:
		for _, inner := range v {
			references(inner, found)
		}
	}
}

// encode is for values that the stand-in built itself, which always encode.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// literal decodes JSON that is written in this package's source.
func literal(text string) Object {
	o := Object{}
	if text == "" {
		return o
	}
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		panic("lab: " + err.Error() + " in " + text)
	}
	return o
}
