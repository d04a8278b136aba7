package model

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Value is a JSON value whose shape a provider or a service decides: a
// resource's attributes, an ARM body. It stays undecoded, since most are never
// read. The empty Value is "not there", which differs from null.
type Value string

// StringValue returns s as a JSON string.
func StringValue(s string) Value {
	b, _ := json.Marshal(s) // a string always encodes
	return Value(b)
}

// Get follows object keys and array indexes. Each element is one literal key.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		v = Value(gjson.Get(string(v), gjson.Escape(key)).Raw)
	}
	return v
}

// At follows a dotted path, such as ip_configuration.0.subnet_id, whose keys hold no dot.
func (v Value) At(dotted string) Value { return v.Get(strings.Split(dotted, ".")...) }

// Text returns a string's content, or the spelling of a number or a boolean; else "".
func (v Value) Text() string {
	if v.IsNull() || v.IsCollection() {
		return ""
	}
	if last := len(v) - 1; v[0] == '"' && last > 0 && v[last] == '"' && strings.IndexByte(string(v), '\\') < 0 {
		return string(v[1:last])
	}
	return gjson.Parse(string(v)).String()
}

// IsNull reports whether the value is null or not there.
func (v Value) IsNull() bool { return v == "" || v == "null" }

// IsTrue reports whether the value is the boolean true.
func (v Value) IsTrue() bool { return v == "true" }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v != "" && v[0] == '"' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v != "" && v[0] == '{' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v != "" && v[0] == '[' }

// IsCollection reports whether the value is an object or an array.
func (v Value) IsCollection() bool { return v.IsObject() || v.IsArray() }

// IsEmpty reports whether the value is null, "", or a collection with no member.
// Providers move between these on a refresh without anything having changed.
func (v Value) IsEmpty() bool {
	return v.IsNull() || v == `""` || v.IsCollection() && len(strings.TrimSpace(string(v[1:]))) <= 1
}

// Members yields the members of an object, or the elements of an array under their indexes.
func (v Value) Members(yield func(key string, member Value) bool) {
	if !v.IsCollection() {
		return
	}
	for i, at := 0, 1; ; i++ {
		var key string
		member, end := v.next(at)
		if v.IsArray() {
			key = strconv.Itoa(i)
		} else if key = member.Text(); member.IsString() {
			member, end = v.next(end)
		} else {
			return
		}
		if at = end; member == "" || !yield(key, member) {
			return
		}
	}
}

// Leaves yields every string, number, boolean and null with its dotted path.
func (v Value) Leaves(yield func(path string, leaf Value) bool) { v.leaves("", yield) }

func (v Value) leaves(path string, yield func(string, Value) bool) bool {
	if !v.IsCollection() {
		return v == "" || yield(path, v)
	}
	if path != "" {
		path += "."
	}
	for key, member := range v.Members {
		if !member.leaves(path+key, yield) {
			return false
		}
	}
	return true
}

// Normal returns the form in which Terraform's and Azure's spelling of a leaf
// are compared: without case or spaces, so that "West Europe" equals
// "westeurope" and 4 equals "4".
func (v Value) Normal() string { return strings.ToLower(strings.ReplaceAll(v.Text(), " ", "")) }

// MarshalJSON writes the value itself.
func (v Value) MarshalJSON() ([]byte, error) {
	if v == "" {
		return []byte("null"), nil
	}
	return []byte(v), nil
}

// UnmarshalJSON keeps the value undecoded.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value(data)
	return nil
}
