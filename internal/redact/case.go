package redact

import (
	"maps"
	"strings"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// Case returns the evidence of a shareable bundle: c with its structure, IDs
// and allowed values, and a keyed hash for every other value. d is the unmasked
// analysis of c: what a screen would show of its differences stays readable.
func Case(m *Masker, d *model.Diagnosis) *model.Case {
	r := &redactor{hasher: newHasher(), standings: map[string]standing{}, keys: map[string]bool{}, texts: newBatch()}
	r.values, r.names = map[string]string{}, map[model.Value]model.Value{}
	r.census = census{masker: m, matters: func(string) bool { return true }, record: r.record, schemaKey: r.keepKey, seen: map[reading]bool{}}
	c := r.resolveLinks(withoutBareScriptOutput(m.c))
	r.read(c)
	r.environment(m.env)
	r.readDiffs(d)
	for _, imported := range d.Imports {
		if m.showsRandom(imported.To, imported.ID) {
			for setting := range strings.SplitSeq(imported.ID, ",") {
				r.record(setting, public)
			}
		}
	}

	walk(&walker{text: r.texts.gather}, c)
	r.texts.run(m, nil)

	out := *walk(&walker{text: r.replace, enter: r.replaceLinks, dropPrivate: true}, c)
	out.Redacted = true
	return &out
}

// withoutBareScriptOutput drops an event's message if only the event's code shows that a script wrote it.
func withoutBareScriptOutput(c *model.Case) *model.Case {
	isScript := func(message string) bool { return cause.HidesScriptOutput(cause.HideScriptOutput(message)) }
	return walk(&walker{text: func(_ rule, s string) string { return s }, enter: func(pointer any) any {
		e, ok := pointer.(*model.Event)
		if !ok || e.ErrorMessage == "" || isScript(e.ErrorMessage) || !isScript(e.ErrorCode+` Message="`+e.ErrorMessage) {
			return nil
		}
		cut := *e
		cut.ErrorMessage = cause.ScriptNote
		return &cut
	}}, c)
}

// A redactor decides by value, not by place, so that equal values stay equal
// between the state, the plans and Azure's answers.
type redactor struct {
	census
	hasher hasher
	// standings is keyed by normal form, and lacks what is below allowed.
	standings map[string]standing
	// keys holds the object keys that stay, in lower case.
	keys  map[string]bool
	texts *batch
	// values and names remember what became of whole values and of keys. The
	// states and the plans of a case say nearly the same, in the same few keys.
	values map[string]string
	names  map[model.Value]model.Value
}

func (r *redactor) record(value string, s standing) {
	if s < allowed || s == declared && len(value) < minDeclared {
		return
	}
	if key := normal(value); s > r.standings[key] {
		r.standings[key] = s
	}
}

func (r *redactor) keepKey(key string) { r.keys[strings.ToLower(key)] = true }

func (r *redactor) readDiffs(d *model.Diagnosis) {
	for i := range d.Rows {
		for _, diff := range d.Rows[i].Diffs {
			for key := range strings.SplitSeq(diff.Path, ".") {
				if isWordlike(key) {
					r.keepKey(key)
				}
			}
			for _, v := range []model.Value{diff.Config, diff.State, diff.Azure} {
				scan(v, keysOf(diff.Path), func(t token) {
					if t.isKey && isWordlike(t.text()) {
						r.keepKey(t.text())
					} else if !t.isKey && !t.isKeyword() && r.leaf(d.Rows[i].Address, t).shown() {
						r.record(t.text(), allowed)
					}
				})
			}
		}
	}
}

// resolveLinks puts the finished string in place of each link that joins text
// and attributes, since hashes of the parts do not join to the hash of the whole.
func (r *redactor) resolveLinks(c *model.Case) *model.Case {
	resolver := resid.NewResolver(c)
	return walk(&walker{text: func(_ rule, s string) string { return s }, enter: func(pointer any) any {
		change, ok := pointer.(*model.Change)
		if !ok || len(change.Links) == 0 {
			return nil
		}
		resolved, wanted := *change, resolver.Wanted(change.Address)
		resolved.Links = maps.Clone(change.Links)
		for path, link := range change.Links {
			single := len(link) == 1 && link[0].From != ""
			switch value := wanted.At(path); {
			case single && !generatesSecrets(link[0].From) && !r.namesObject(change.Address, path):
			case single && link[0].Attr == "id" && link[0].From.InAzure():
			case value.IsString():
				resolved.Links[path] = model.Link{{Text: value.Text()}}
				r.record(value.Text(), r.leaf(change.Address, token{path: keysOf(path), raw: value}))
			case !single:
				delete(resolved.Links, path)
			}
		}
		return &resolved
	}}, c)
}

func (r *redactor) replaceLinks(pointer any) any {
	change, ok := pointer.(*model.Change)
	if !ok || len(change.Links) == 0 {
		return nil
	}
	out := *change
	out.Links = make(map[string]model.Link, len(change.Links))
	for path, link := range change.Links {
		for _, part := range link {
			out.Links[r.path(path)] = append(out.Links[r.path(path)], model.LinkPart{Text: r.standIn(part.Text), From: part.From, Attr: r.path(part.Attr)})
		}
	}
	return &out
}

func (r *redactor) replace(rl rule, s string) string {
	switch rl {
	case quoted, prose, command, label:
		return r.texts.masked(rl, s)
	case identifier:
		return withoutCredentials(s)
	case digest:
		if !isHash(s) {
			return r.hasher.hash(s)
		}
	case objectID:
		return r.standIn(s)
	case dotted:
		return r.path(s)
	case attributes, freeForm, shape:
		out, known := r.values[s]
		if !known {
			out = string(rewrite(model.Value(s), nil, r.token))
			r.values[s] = out
		}
		return out
	}
	return s
}

func (r *redactor) token(t token) model.Value {
	switch {
	case t.isKey:
		name, known := r.names[t.raw]
		if !known {
			name = t.with(r.path(t.text()))
			r.names[t.raw] = name
		}
		return name
	case t.isKeyword():
		return t.raw
	}
	return t.with(r.standIn(t.text()))
}

// standIn returns a value itself, or its hash.
func (r *redactor) standIn(text string) string {
	if text == "" || isAzureID(text) || isCommon(text) || isHash(text) {
		return text
	}
	if s := r.standings[normal(text)]; s == allowed || s == public || resid.IsKeyword(model.StringValue(text)) {
		return text
	}
	return r.hasher.hash(text)
}

// azureTagPrefix starts the tags that Azure adds for itself, which the diagnosis does not count as drift.
const azureTagPrefix = "hidden-"

// path redacts a key or a dotted path piece by piece, so that a key with a dot
// in it reads the same in an object and in a path.
func (r *redactor) path(dotted string) string {
	if isAzureID(dotted) {
		return dotted
	}
	if above, id, found := strings.Cut(dotted, "./subscriptions/"); found {
		return r.path(above) + "./subscriptions/" + id
	}
	keys := strings.Split(dotted, ".")
	for i, key := range keys {
		secret := r.standings[normal(key)] == declared && isDistinctive(key)
		kept := key == "" || key == "*" || key == "all" || len(key) <= 4 && isDigits(key) || isHash(key) || r.keys[strings.ToLower(key)]
		if secret || !kept {
			keys[i] = r.hasher.hash(key)
			if hasPrefixFold(key, azureTagPrefix) {
				keys[i] = azureTagPrefix + keys[i]
			}
		}
	}
	return strings.Join(keys, ".")
}
