package redact

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// A census visits every value of a case, and decides its standing: whether it may be shown.
type census struct {
	allowList
	masker *Masker
	// matters is a quick test that passes every value whose standing is needed.
	matters func(value string) bool
	record  func(value string, s standing)
	// schemaKey, if set, is told each object key that no user chose.
	schemaKey func(key string)
	// seen spares reading an object again in each state and plan.
	seen map[reading]bool

	// scriptErrors collects the errors that quote a script, since one of our own sentences may cite them.
	scriptErrors []string

	walker walker
	// marks are the sensitive paths of the object being read; masks are the same, as a plan gives them.
	marks []string
	masks [2]model.Value
	// last and lastID save repeated work: a no-op's before and after are equal, and neighbouring IDs begin alike.
	last   reading
	lastID string
}

// A reading holds everything that decides the standings inside a value, except its sensitive marks.
type reading struct {
	address   model.Address
	value     model.Value
	userNamed bool
}

func (c *census) read(value any) {
	c.walker.enter = c.enter
	c.walker.text = func(r rule, s string) string {
		c.field(r, s)
		return s
	}
	walk(&c.walker, value)
}

func (c *census) enter(pointer any) any {
	mark := func(marks []string, masks ...model.Value) {
		c.marks, c.masks = marks, [2]model.Value{}
		copy(c.masks[:], masks)
	}
	switch v := pointer.(type) {
	case *model.Object:
		mark(v.Sensitive)
	case *model.Change:
		mark(nil, v.BeforeSensitive, v.AfterSensitive)
	case *model.Resource, *model.Event:
		mark(nil)
	case *model.Plan:
		mark(v.SensitiveVariables)
		c.value(v.Variables, true)
	case *model.State:
		for name, output := range v.Outputs.Members {
			if mark(nil); output.Get("sensitive").IsTrue() || c.place(name).secret {
				mark(nil, "true")
			}
			c.value(output, true)
		}
		mark(nil)
	case *model.SavedPlan:
		for _, secret := range v.Secrets {
			c.text(secret, func() standing { return declared })
		}
	case *model.Literal:
		c.literal(v)
	case *model.Setting:
		c.literal(&model.Literal{Name: v.Name, Text: v.Value})
	case *model.Import:
		if c.masker.hidesImport(v) {
			return &model.Import{} // its ID would otherwise count as public
		}
	}
	return nil
}

func (c *census) field(r rule, s string) {
	switch r {
	case quoted:
		if cause.HideScriptOutput(s) != s {
			c.scriptErrors = append(c.scriptErrors, s)
		}
	case identifier:
		if !c.azureID(s) && withoutCredentials(s) == s {
			c.note(s, public)
		}
	case label:
		// A probe's URL with a token in it must not make the same URL visible in an attribute.
		if !holdsCredential(s) {
			c.note(s, allowed)
		}
	case objectID:
		switch {
		case c.azureID(s):
		case isDataPlaneID(s), c.masker.showsRandom(c.walker.address, s):
			c.note(s, public)
		case isPlainID(c.walker.address, s):
			c.note(s, allowed)
		default:
			c.text(s, func() standing { return unlisted })
		}
	case attributes:
		c.value(model.Value(s), false)
	case shape:
		if c.schemaKey != nil {
			c.value(model.Value(s), false)
		}
	case private:
		c.value(model.Value(s), true)
	}
}

func (c *census) note(value string, s standing) {
	if c.matters(value) {
		c.record(value, s)
	}
}

// azureID reports whether s is an Azure ID, and if so makes the names in it public.
func (c *census) azureID(s string) bool {
	if s == c.lastID {
		return true
	}
	if !isAzureID(s) {
		return false
	}
	shared := strings.LastIndexByte(s, '/')
	for shared > 0 && !strings.HasPrefix(c.lastID, s[:shared+1]) {
		shared = strings.LastIndexByte(s[:shared], '/')
	}
	c.lastID = s
	for name := range strings.FieldsFuncSeq(s[shared:], func(r rune) bool { return r == '/' || r == '|' }) {
		c.note(name, public)
	}
	return true
}

// value gives each leaf of v a standing. If the user chose the keys, a harmless-looking key does not make its value safe to show.
func (c *census) value(v model.Value, userNamed bool) {
	// Only a mark can raise a standing that was recorded before.
	key := reading{c.walker.address, v, userNamed}
	if (key == c.last || c.seen[key]) && !c.hasMarks() {
		return
	}
	if c.last = key; key.address != "" {
		c.seen[key] = true
	}
	scan(v, nil, func(t token) {
		switch {
		case t.isKey:
			c.objectKey(t, userNamed)
		case t.isKeyword():
		default:
			if text := t.text(); text != "" && !c.azureID(text) {
				c.text(text, func() standing { return c.sort(t, userNamed) })
			}
		}
	})
}

func (c *census) objectKey(t token, userNamed bool) {
	if c.schemaKey != nil && (len(t.path) == 0 || !userNamed && !c.userNamed(t.path)) && isSchemaKey(t.text()) {
		c.schemaKey(t.text())
	}
	if len(t.path) == 0 {
		return
	}
	if key := t.text(); c.matters(key) && !isWordlike(key) && !isAzureID(key) {
		c.record(key, unlisted)
	}
}

func (c *census) sort(t token, userNamed bool) standing {
	s := c.leaf(c.walker.address, t)
	if userNamed && s.shown() && !isCommon(t.text()) && !isDataPlaneID(t.text()) {
		s = unlisted
	}
	if s != public && s != declared && !isCommon(t.text()) && len(t.raw) > 3 && c.marked(t.path) {
		return declared
	}
	return s
}

// hasMarks turns the masks into marks, and reports whether there are any.
func (c *census) hasMarks() bool {
	for i, mask := range c.masks {
		if c.masks[i] = ""; strings.Contains(string(mask), "true") {
			scan(mask, nil, func(t token) {
				if t.raw.IsTrue() {
					c.marks = append(slices.Clip(c.marks), strings.Join(t.path, "."))
				}
			})
		}
	}
	return len(c.marks) > 0
}

// marked reports whether the path is at or below a sensitive mark. It is blind
// to indexes: a mark on one element of a list covers the others.
func (c *census) marked(path []string) bool {
	if !c.hasMarks() {
		return false
	}
	keys := keysOf(strings.Join(path, "."))
	return slices.ContainsFunc(c.marks, func(mark string) bool {
		if mark == "" {
			return true
		}
		if len(keys) == 0 || !strings.HasPrefix(mark, keys[0]) {
			return false
		}
		above := keysOf(mark)
		return len(above) <= len(keys) && slices.Equal(above, keys[:len(above)])
	})
}

func (c *census) literal(l *model.Literal) {
	switch l.Name {
	case "source", "version", "required_version", "error_message": // Terraform's own errors quote these
		return
	}
	c.text(l.Text, func() standing {
		s := c.leaf("", token{path: []string{"", l.Name}, raw: model.StringValue(l.Text)})
		switch {
		case s == public || isCommon(l.Text):
			return unseen
		case l.Sensitive:
			return declared
		}
		return onlySecret(s)
	})
}

// environment reads the credentials and variables among KEY=value entries.
func (c *census) environment(env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "PWD" || name == "OLDPWD" || len(value) < minUnlisted || isCommon(value):
		case placeOf(name).secret || name == "ARM_CLIENT_CERTIFICATE" || name == "TF_ENCRYPTION":
			c.text(value, func() standing { return declared })
		case strings.HasPrefix(name, "TF_VAR_"):
			c.text(value, func() standing { return unlisted })
		}
	}
}
