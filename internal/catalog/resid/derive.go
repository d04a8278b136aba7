package resid

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// subject is one resource whose templates are being filled in.
type subject struct {
	r    *Resolver
	addr model.Address
	// row is nil for a type that the table lacks.
	row *table.Row
	// attrs holds a recorded object's values. A planned object's are traced through the resolver.
	attrs    model.Value
	recorded bool
	// read holds the placeholders' values as an ID that is already known gives them.
	read map[table.Part]string
	// name is the generated name, and azureID the object's ID, once they are known.
	name, azureID string
}

var errGenerated = errors.New("its name is generated")

// unsetError means that a template is for another way of configuring the type.
type unsetError struct{ argument string }

func (e unsetError) Error() string { return "the argument " + e.argument + " is not set" }

func (s *subject) target(origin string) Target {
	t := Target{Origin: origin, subject: s}
	if s.row != nil {
		t.Hosted, t.DataPlane, t.APIVersion = s.row.Hosted, s.row.DataPlane, s.row.APIVersion
	}
	return t
}

// fromID returns the target whose import ID the provider itself gave.
func (s *subject) fromID(id, origin string) Target {
	if strings.HasPrefix(s.addr.Type(), "azapi_") {
		return s.azapiTarget(id, origin)
	}
	t := s.target(origin)
	t.ImportID = id
	if s.row != nil && (len(s.row.Gets) > 0 || s.row.DataPlane) {
		s.readID(id, s.forms())
		t.AzureID, _ = s.fill(s.row.Gets)
		return t
	}
	if _, ok := Parse(id); ok && s.addr.InAzure() {
		t.AzureID = id
	}
	return t
}

// forms returns the templates of the import ID for the provider's locked version.
func (s *subject) forms() []*table.Template {
	if config := s.r.c.Config; s.row.Older != nil && config != nil {
		for source, locked := range config.Providers {
			v, err := version.NewVersion(locked)
			if strings.HasSuffix(source, "/azurerm") && err == nil && v.LessThan(version.Must(version.NewVersion(s.row.Until))) {
				return []*table.Template{s.row.Older}
			}
		}
	}
	return s.row.IDs
}

// readID takes the placeholders' values from an ID that has one of the forms, and returns that form.
func (s *subject) readID(id string, forms []*table.Template) *table.Template {
	for _, form := range forms {
		if values, ok := form.Read(id); ok {
			s.read = values
			return form
		}
	}
	return nil
}

// fromLog returns the target that the log names. An ID from an error is respelled as the provider parses it.
func (s *subject) fromLog() (Target, bool) {
	for _, entry := range s.r.logged()[s.addr] {
		if !entry.certain && !s.mayBe(entry.id) {
			continue
		}
		if entry.completed || s.row == nil || len(s.row.IDs) == 0 {
			return s.fromID(entry.id, OriginLog), true
		}
		forms := []*table.Template{s.readID(entry.id, s.forms())}
		if forms[0] == nil && !s.row.Hosted && s.readID(entry.id, s.row.Gets) != nil {
			// Some errors quote the Azure ID of a type whose import ID differs.
			forms = s.forms()
		}
		if forms[0] != nil {
			if id, err := s.fill(forms); err == nil {
				return s.fromID(id, OriginLog), true
			}
		}
		s.read = nil
	}
	return Target{}, false
}

// mayBe reports whether to take the planned object's ID from an error other than "already exists". That is a last resort: such
// an error may be about the replaced object, and it spells the ID as Azure does.
func (s *subject) mayBe(id string) bool {
	if strings.EqualFold(id, s.r.oldID(s.addr)) {
		return false
	}
	return s.r.change(s.addr) == nil || (&subject{r: s.r, addr: s.addr, row: s.row}).derive().ImportID == ""
}

// derive makes the IDs from the planned arguments.
func (s *subject) derive() Target {
	t := s.target(OriginPlan)
	switch {
	case s.r.change(s.addr) == nil:
		return Target{Why: "there is no plan that gives its arguments, and its ID is in neither the state nor the log"}
	case strings.HasPrefix(s.addr.Type(), "azapi_"):
		return s.azapiPlanned()
	case !s.addr.InAzure():
		return Target{Why: "it is not an Azure resource"}
	case s.row == nil:
		return Target{Why: "tftriage does not know the ID format of " + s.addr.Type()}
	case len(s.row.IDs) == 0:
		return Target{Why: s.row.None}
	}
	id, err := s.fill(s.row.Reads())
	if errors.Is(err, errGenerated) {
		if s.search(&t, strings.TrimSuffix(id, "/")); s.name == "" {
			return t
		}
		id, err = s.fill(s.row.Reads())
	}
	if err == nil {
		t.AzureID, s.azureID = id, id
	}
	if t.ImportID, err = s.fill(s.forms()); err != nil {
		t.ImportID, t.Why = "", err.Error()
	}
	return t
}

// fill returns the first template that can be filled in. With errGenerated it
// returns the text that comes before the name.
func (s *subject) fill(templates []*table.Template) (string, error) {
	var unknown, unset error
	for _, template := range templates {
		id, err := template.Fill(s.value)
		if err == nil || errors.Is(err, errGenerated) {
			return id, err
		}
		if _, ok := errors.AsType[unsetError](err); ok {
			unset = cmp.Or(unset, err)
		} else {
			unknown = cmp.Or(unknown, err)
		}
	}
	return "", cmp.Or(unknown, unset)
}

func (s *subject) value(p table.Part) (string, error) {
	text, known := s.read[p]
	if !known {
		var err error
		if text, err = s.source(p); err != nil {
			return "", err
		}
		if text, err = s.filter(p, text); err != nil {
			return "", err
		}
	}
	if p.Shape == "" {
		return text, nil
	}
	id, ok := table.Respell(text, p.Shape)
	if !ok {
		return "", fmt.Errorf("the argument %s is not an ID of the expected type", p.Text)
	}
	return id, nil
}

func (s *subject) source(p table.Part) (string, error) {
	switch p.Kind {
	case table.Setting:
		return s.setting(p.Text)
	case table.Generated:
		if s.name == "" {
			return "", errGenerated
		}
		return s.name, nil
	case table.Body:
		if res := s.r.resources()[Key(s.azureID)]; res != nil {
			if text := property(res.Body, strings.Split(p.Text, ".")).Text(); text != "" {
				return text, nil
			}
		}
		return "", errors.New("part of its ID is chosen by Azure, and the object was not read from Azure")
	}
	v, known := s.argument(p.Text)
	switch {
	case !known && s.searchesFor(p):
		return s.source(table.Part{Kind: table.Generated})
	case !known:
		return "", fmt.Errorf("the argument %s was unknown when the plan was made, and neither the state nor the log has its value", p.Text)
	case (p.Kind == table.Unset) != (v.Text() == ""):
		return "", unsetError{p.Text}
	}
	return v.Text(), nil
}

// searchesFor reports whether a placeholder is the object's own name, and the run may have made the object.
// A name that the run drew, as from a random value that is lost, is then looked for as a generated one is.
func (s *subject) searchesFor(p table.Part) bool {
	if s.recorded || s.row == nil || s.row.Hosted || s.row.DataPlane || p.Text != "name" || !s.r.mayHaveRun(s.addr) {
		return false
	}
	parts := s.row.Reads()[0].Parts
	return parts[len(parts)-1] == p
}

// argument returns the value at a dotted path, which may be null, and whether it is known.
func (s *subject) argument(path string) (model.Value, bool) {
	v, known := s.attrs.At(path), s.attrs != ""
	if !known && !s.recorded {
		v, known = s.r.argument(s.addr, path)
	}
	if v.Text() != "" {
		return v, true
	}
	for p, text := range s.read {
		if p.Kind == table.Argument && p.Text == path && p.Filter == "" {
			return model.StringValue(text), true
		}
	}
	return v, known
}
