package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Diagnosis returns d, the analysis of c, fit for a screen, JSON or a report.
func Diagnosis(c *model.Case, d *model.Diagnosis) *model.Diagnosis { return Result(For(c), d) }

// Result returns any result with every string masked, and leaves the original
// as it is. In a type outside the model a plain string counts as text that
// others wrote, unless its field is tagged `redact:"id"` (kept),
// `redact:"prose"` (tftriage's own sentence) or `redact:"command"`.
func Result[T any](m *Masker, result T) T {
	s := &screen{batch: newBatch(), masker: m}
	s.walker = walker{text: s.text, enter: s.enter, dropPrivate: true}
	walk(&s.walker, result)
	s.run(m, result)
	s.ready = true
	return walk(&s.walker, result)
}

// A screen walks a result twice: to gather its texts, and, once ready, to replace them.
type screen struct {
	*batch
	allowList
	masker *Masker
	walker walker
	ready  bool
}

func (s *screen) text(r rule, text string) string {
	switch r {
	case quoted, prose, command, label:
		if !s.ready {
			s.add(r, text)
		}
		return s.masked(r, text)
	case identifier:
		return withoutCredentials(text)
	case objectID:
		if s.masker.showsRandom(s.walker.address, text) {
			break
		}
		if !isAzureID(text) && !isDataPlaneID(text) && (!isPlainID(s.walker.address, text) || !s.shows(text)) {
			return Hidden
		}
	case dotted:
		return s.path(text)
	case attributes, freeForm:
		return string(s.value(nil, model.Value(text), new([]string)))
	}
	return text
}

// shows reports whether a value whose place is harmless is no secret elsewhere.
func (s *screen) shows(value string) bool {
	if !s.ready {
		s.add(objectID, value)
		return true
	}
	return s.known.standing(value) != declared && !isHash(value)
}

func (s *screen) showsKey(key string) bool {
	return isAzureID(key) || (key == "" || isWordlike(key)) && (s.shows(key) || !isDistinctive(key) && !isHash(key))
}

func (s *screen) path(dotted string) string {
	if strings.Contains(dotted, "/subscriptions/") {
		return dotted
	}
	keys := strings.Split(dotted, ".")
	for i, key := range keys {
		if !s.showsKey(key) {
			keys[i] = Hidden
		}
	}
	return strings.Join(keys, ".")
}

func (s *screen) enter(pointer any) any {
	if imported, ok := pointer.(*model.Import); ok && s.masker.hidesImport(imported) {
		masked := *imported
		masked.ID = Hidden
		return &masked
	}
	diff, ok := pointer.(*model.PropertyDiff)
	if !ok {
		return nil
	}
	masked, base := *diff, keysOf(diff.Path)
	masked.Path = s.path(diff.Path)
	var seen []string
	for _, v := range []*model.Value{&masked.Config, &masked.State, &masked.Azure} {
		*v = s.value(base, *v, &seen)
	}
	return &masked
}

// value replaces each leaf that is not shown with a marker. Among the values
// that share seen, equal leaves get the same marker: (hidden A), (hidden B).
func (s *screen) value(base []string, v model.Value, seen *[]string) model.Value {
	var compact bytes.Buffer
	if v.IsCollection() && json.Compact(&compact, []byte(v)) == nil {
		v = model.Value(compact.String())
	}
	return rewrite(v, base, func(t token) model.Value {
		text := t.text()
		switch {
		case t.isKey:
			if s.showsKey(text) {
				return t.raw
			}
		case t.isKeyword() || text == "" || isAzureID(text):
			return t.raw
		default:
			if s.leaf(s.walker.address, t).shown() && s.shows(text) {
				return t.raw
			}
		}
		i := slices.Index(*seen, normal(text))
		if i < 0 {
			i, *seen = len(*seen), append(*seen, normal(text))
		}
		return model.StringValue("(hidden " + letters(i) + ")")
	})
}

// letters counts A, B, … Z, AA, AB, …
func letters(i int) string {
	last := string(rune('A' + i%26))
	if i < 26 {
		return last
	}
	return letters(i/26-1) + last
}
