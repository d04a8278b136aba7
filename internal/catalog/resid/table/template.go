package table

import (
	"regexp"
	"strings"
	"sync"
)

// Template is an ID with placeholders:
//
//	{name}                an argument, by its dotted path
//	{name:lower}          the same through filters, each after a colon
//	{server_id=/a/*/b/*}  an ID that begins with that shape, cut to it and spelled as the shape is
//	{scope=**}            any Azure ID
//	{!label}              nothing, provided that the argument is not set
//	{$subscription}       a fact about the provider's configuration
//	{?}                   a name that the provider or Azure makes up
//	{@properties.uri}     a property of the object in Azure
type Template struct {
	Text  string
	Parts []Part
	// Major is the version of azurerm whose arguments an ID's template reads.
	Major   int
	pattern func() *regexp.Regexp
}

// Kind is what a part of a template stands for.
type Kind int

// The kinds of part.
const (
	Literal Kind = iota
	Argument
	Unset
	Setting
	Generated
	Body
)

// AnyID is the shape that every Azure ID has.
const AnyID = "**"

// Part is literal text or one placeholder.
type Part struct {
	Kind Kind
	// Text is the literal text, or the name of what the placeholder reads.
	Text          string
	Filter, Shape string
}

// ParseTemplate reads a template.
func ParseTemplate(text string) *Template {
	t := &Template{Text: text}
	for text != "" {
		literal, rest, more := strings.Cut(text, "{")
		if literal != "" {
			t.Parts = append(t.Parts, Part{Text: literal})
		}
		if !more {
			break
		}
		var inner string
		inner, text, _ = strings.Cut(rest, "}")
		t.Parts = append(t.Parts, parsePlaceholder(inner))
	}
	t.pattern = sync.OnceValue(t.compile)
	return t
}

func parsePlaceholder(text string) Part {
	p := Part{Kind: Argument}
	text, p.Shape, _ = strings.Cut(text, "=")
	p.Text, p.Filter, _ = strings.Cut(text, ":")
	if i := strings.IndexAny(p.Text, "!$?@"); i == 0 {
		p.Kind = Unset + Kind(strings.IndexByte("!$?@", p.Text[0]))
		p.Text = p.Text[1:]
	}
	return p
}

// Fill returns the ID with each placeholder replaced by its value. It stops at the first error.
func (t *Template) Fill(value func(Part) (string, error)) (string, error) {
	var b strings.Builder
	for _, p := range t.Parts {
		text := p.Text
		if p.Kind != Literal {
			var err error
			if text, err = value(p); err != nil {
				return b.String(), err
			}
		}
		b.WriteString(text)
	}
	return b.String(), nil
}

// Read is the inverse of Fill: it returns the text that each placeholder has in
// an ID of this form, in any casing.
func (t *Template) Read(id string) (map[Part]string, bool) {
	found := t.pattern().FindStringSubmatch(id)
	if found == nil {
		return nil, false
	}
	values := map[Part]string{}
	for _, p := range t.Parts {
		if p.Kind != Literal {
			found = found[1:]
			values[p] = found[0]
		}
	}
	return values, true
}

func (t *Template) compile() *regexp.Regexp {
	const segment = `[^/|]+`
	var b strings.Builder
	for _, p := range t.Parts {
		switch {
		case p.Kind == Literal:
			b.WriteString(regexp.QuoteMeta(p.Text))
		case p.Kind == Unset || p.Filter == "given":
			b.WriteString(`()`)
		case p.Shape == AnyID:
			b.WriteString(`((?:/[^|]*)?)`)
		case p.Shape != "":
			b.WriteString("(" + strings.ReplaceAll(regexp.QuoteMeta(p.Shape), `\*`, segment) + ")")
		case p.Filter == "text":
			b.WriteString(`(.+)`)
		default:
			b.WriteString("(" + segment + ")")
		}
	}
	return regexp.MustCompile("(?i)^" + b.String() + "$")
}

// Respell returns the beginning of id that has the shape, with the fixed segments spelled as in the shape.
func Respell(id, shape string) (string, bool) {
	if shape == AnyID {
		return strings.TrimRight(id, "/"), id == "" || id[0] == '/'
	}
	want, have := strings.Split(shape, "/"), strings.Split(id, "/")
	if len(have) < len(want) {
		return "", false
	}
	for i, segment := range want {
		switch {
		case segment == "*" && have[i] != "":
			want[i] = have[i]
		case !strings.EqualFold(segment, have[i]):
			return "", false
		}
	}
	return strings.Join(want, "/"), true
}
