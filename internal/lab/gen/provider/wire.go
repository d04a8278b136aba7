package provider

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The generated code for Terraform's
// plugin protocol is internal to its module, and four calls need few fields.
type message []byte

func (m message) with(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// all returns the contents of each occurrence of a field.
func (m message) all(field protowire.Number) []message {
	var found []message
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if number == field {
			value := m[protowire.SizeTag(number):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			found = append(found, value)
		}
		m = m[size:]
	}
	return found
}

func (m message) field(field protowire.Number) message {
	if found := m.all(field); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (m message) number(field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(m.field(field))
	return n
}

type codec struct{}

func (codec) Name() string                  { return "proto" }
func (codec) Marshal(v any) ([]byte, error) { return v.(message), nil }

func (codec) Unmarshal(data []byte, v any) error {
	*v.(*message) = slices.Clone(data)
	return nil
}

type diagnostic struct{ text, path string }

func errorsIn(response message, field protowire.Number) []diagnostic {
	const severityError = 1
	var found []diagnostic
	for _, d := range response.all(field) {
		if d.number(1) == severityError {
			found = append(found, diagnostic{string(d.field(2)) + "\n" + string(d.field(3)), pathOf(d.field(4))})
		}
	}
	return found
}

// pathOf spells an attribute path without its indexes.
func pathOf(path message) string {
	var names []string
	for _, step := range path.all(1) {
		if name := step.field(1); name != nil {
			names = append(names, string(name))
		}
	}
	return strings.Join(names, ".")
}
