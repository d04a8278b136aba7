package plan

import (
	"errors"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

func (r *wireReader) appendChange(list []model.Change, message []byte) []model.Change {
	var ch model.Change
	var change []byte
	for tag, f := range r.fields(message) {
		switch tag {
		case instanceAddress:
			ch.Address = model.Address(f.bytes)
		case instanceMoved:
			ch.MovedFrom = model.Address(f.bytes)
		case instanceDeposed:
			ch.Deposed = string(f.bytes)
		case instanceChange:
			change = f.bytes
		case instanceReplace:
			ch.ReplacePaths = append(ch.ReplacePaths, strings.Join(plainSteps(r.path(f.bytes)), "."))
		case instanceReason:
			if f.number < uint64(len(reasons)) {
				ch.Reason = reasons[f.number]
			}
		}
	}
	if !isManaged(ch.Address.Local()) {
		return list
	}
	if ch.MovedFrom == ch.Address {
		ch.MovedFrom = ""
	}
	if r.change(change, &ch); ch.Address == "" || ch.Action == "" {
		r.fail(errors.New("one of its changes has no address or no values"))
	}
	return jsonwalk.Append(list, ch)
}

func (r *wireReader) change(message []byte, ch *model.Change) {
	var code uint64
	var values []model.Value
	var before, after [][]string
	for tag, f := range r.fields(message) {
		switch tag {
		case changeAction:
			code = f.number
		case changeValues:
			var v model.Value
			v, ch.AfterUnknown = r.value(f.bytes)
			values = append(values, v)
		case changeBeforeSensitive:
			before = append(before, r.path(f.bytes))
		case changeAfterSensitive:
			after = append(after, r.path(f.bytes))
		case changeImporting:
			ch.Importing, ch.ImportID = true, string(r.first(f.bytes))
		}
	}
	if code >= uint64(len(actions)) || actions[code] == "" {
		ch.Action = model.UnknownAction
		return
	}
	if len(values) == 0 {
		return
	}
	ch.Action, ch.Before, ch.After = actions[code], values[0], values[len(values)-1]
	switch {
	case ch.Action.Creates() && len(values) == 1:
		ch.Before = "null"
	case ch.Action == model.Delete, ch.Action == model.Forget:
		ch.After = "null"
	}
	ch.BeforeSensitive, ch.AfterSensitive = maskOf(ch.Before, before), maskOf(ch.After, after)
	nameImport(ch)
}

// path returns a path's steps: names bare, keys in brackets.
func (r *wireReader) path(message []byte) (steps []string) {
	for _, step := range r.fields(message) {
		for tag, f := range r.fields(step.bytes) {
			switch tag {
			case stepAttribute:
				steps = append(steps, string(f.bytes))
			case stepKey:
				key, _ := r.value(f.bytes)
				if key.IsCollection() || len(steps) > maxDepth {
					return steps // a set's element has no index: the whole set counts
				}
				steps = append(steps, "["+string(key)+"]")
			}
		}
	}
	return steps
}

// maskOf mirrors v, with true at each of the paths.
func maskOf(v model.Value, paths [][]string) model.Value {
	below := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return "true"
		}
		key := plainSteps(path[:1])[0]
		below[key] = append(below[key], path[1:])
	}
	switch {
	case len(below) == 0 && v.IsObject():
		return "{}"
	case len(below) == 0:
		return "false"
	case v.IsArray():
		b := []byte{'['}
		for index, element := range v.Members {
			b = append(append(b, maskOf(element, below[index])...), ',')
		}
		return model.Value(closeWith(b, ']'))
	}
	members := map[string]model.Value{}
	for key, rest := range below {
		members[key] = maskOf(v.Get(key), rest)
	}
	return object(members)
}
