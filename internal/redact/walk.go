package redact

import (
	"reflect"
	"time"

	"tftriage/internal/model"
)

// A walker visits every string of a value with its field's rule. It never
// changes its input: it copies just the parts on the way to a changed string.
type walker struct {
	// text returns what stands in place of s.
	text func(r rule, s string) string
	// enter, if set, sees a pointer to each struct before its fields. It may
	// return a pointer to a changed copy, whose fields are then walked.
	enter func(pointer any) any
	// dropPrivate clears the private fields instead of visiting them.
	dropPrivate bool

	// address is that of the object whose fields are being visited.
	address model.Address
	fields  map[reflect.Type][]field
}

type field struct {
	index int
	rule  rule
}

func walk[T any](w *walker, value T) T {
	if out, changed := w.value(reflect.ValueOf(&value).Elem(), quoted); changed {
		return out.Interface().(T)
	}
	return value
}

func (w *walker) value(v reflect.Value, r rule) (out reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		if s := v.String(); s != "" && r != constant {
			if masked := w.text(r, s); masked != s {
				return reflect.ValueOf(masked).Convert(v.Type()), true
			}
		}
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			break
		}
		if out, changed = w.value(v.Elem(), r); changed && v.Kind() == reflect.Pointer {
			return copyOf(out).Addr(), true
		}
		return out, changed
	case reflect.Struct:
		return w.structure(v)
	case reflect.Slice:
		return w.slice(v, r)
	case reflect.Map:
		return w.mapping(v, r)
	}
	return v, false
}

func (w *walker) structure(v reflect.Value) (out reflect.Value, changed bool) {
	if !v.CanAddr() {
		v = copyOf(v)
	}
	pointer := v.Addr().Interface()
	if slot, ok := pointer.(*model.Slot); ok {
		w.address = slot.Address
		return v, false
	}
	if w.enter != nil {
		if replaced := w.enter(pointer); replaced != nil {
			v, changed = reflect.ValueOf(replaced).Elem(), true
		}
	}
	outer := w.address
	for _, f := range w.fieldsOf(v.Type()) {
		member, differs := v.Field(f.index), false
		if f.rule == private && w.dropPrivate {
			member, differs = reflect.Zero(member.Type()), !member.IsZero()
		} else {
			member, differs = w.value(member, f.rule)
		}
		if differs {
			if !changed {
				v, changed = copyOf(v), true
			}
			v.Field(f.index).Set(member)
		}
	}
	w.address = outer
	return v, changed
}

func (w *walker) slice(v reflect.Value, r rule) (out reflect.Value, changed bool) {
	for i := range v.Len() {
		element, differs := w.value(v.Index(i), r)
		if !differs {
			continue
		}
		if !changed {
			v, changed = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v), true
		}
		v.Index(i).Set(element)
	}
	return v, changed
}

func (w *walker) mapping(v reflect.Value, r rule) (out reflect.Value, changed bool) {
	for key, element := range v.Seq2() {
		element, differs := w.value(element, r)
		if !differs {
			continue
		}
		if !changed {
			out, changed = reflect.MakeMapWithSize(v.Type(), v.Len()), true
			for k, e := range v.Seq2() {
				out.SetMapIndex(k, e)
			}
		}
		out.SetMapIndex(key, element)
	}
	return out, changed
}

// fieldsOf returns the fields of a struct that can hold something to redact.
func (w *walker) fieldsOf(t reflect.Type) []field {
	fields, known := w.fields[t]
	if known {
		return fields
	}
	for f := range t.Fields() {
		if !f.IsExported() || f.Type == reflect.TypeFor[time.Time]() {
			continue
		}
		r, _ := ruleFor(t, f)
		if r != byParent && (r != constant || innermost(f.Type).Kind() == reflect.Struct) {
			fields = append(fields, field{f.Index[0], r})
		}
	}
	if w.fields == nil {
		w.fields = map[reflect.Type][]field{}
	}
	w.fields[t] = fields
	return fields
}

func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}
