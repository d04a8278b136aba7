package resid

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// filter turns a value into the text that stands in the ID.
func (s *subject) filter(p table.Part, text string) (string, error) {
	if p.Filter == "" {
		return text, nil
	}
	for call := range strings.SplitSeq(p.Filter, ":") {
		name, arg, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
		switch name {
		case "given":
			return "", nil
		case "find":
			ids := s.r.withName(arg, text)
			if len(ids) != 1 {
				return "", fmt.Errorf("the state and the plan do not have exactly one %s with the name that %s gives", arg, p.Text)
			}
			text = ids[0]
		default:
			if text = apply(name, arg, text); text == "" {
				return "", fmt.Errorf("the argument %s does not have the expected form", p.Text)
			}
		}
	}
	return text, nil
}

// apply returns what one filter makes of a text; "" if the text does not have the form that it needs.
func apply(filter, arg, text string) string {
	switch filter {
	case "text":
		return text
	case "lower":
		return strings.ToLower(text)
	case "region":
		return model.StringValue(text).Normal()
	case "query":
		return url.QueryEscape(text)
	case "path":
		return url.PathEscape(text)
	case "underscore":
		return strings.ReplaceAll(text, "/", "_")
	case "name":
		_, last := split(strings.TrimRight(text, "/"))
		return last
	case "host":
		_, rest, _ := strings.Cut(text, "://")
		label, _, _ := strings.Cut(rest, ".")
		return label
	case "quoted":
		_, rest, _ := strings.Cut(text, "'")
		inner, _, _ := strings.Cut(rest, "'")
		return inner
	case "before":
		before, _, _ := strings.Cut(text, arg)
		return before
	case "after":
		segments := strings.Split(text, "/")
		for i := 1; i+1 < len(segments); i += 2 {
			if strings.EqualFold(segments[i], arg) {
				return segments[i+1]
			}
		}
	}
	return ""
}

// withName returns the IDs of the recorded and planned objects of a Terraform type that have a name.
func (r *Resolver) withName(resourceType, name string) []string {
	if r.named == nil {
		r.named = map[string][]string{}
	}
	if _, indexed := r.named[resourceType]; !indexed {
		r.named[resourceType] = nil
		add := func(id string) {
			_, last := split(Key(id))
			key := resourceType + "/" + last
			if id != "" && !slices.ContainsFunc(r.named[key], func(other string) bool { return Key(other) == Key(id) }) {
				r.named[key] = append(r.named[key], id)
			}
		}
		for _, obj := range slices.Concat(ownState(r.c, r.c.State).Objects, dataSources(r.c)) {
			if obj.Address.Type() == resourceType {
				add(obj.ID)
			}
		}
		for _, change := range r.changes() {
			if change.Action.Creates() && change.Address.Type() == resourceType {
				add(r.Planned(change.Address).AzureID)
			}
		}
	}
	return r.named[resourceType+"/"+strings.ToLower(name)]
}

// changes returns the approved plan's changes or, without that plan, the fresh plan's.
func (r *Resolver) changes() []model.Change {
	for _, p := range []*model.Plan{r.c.Plan, r.c.Replan} {
		if p != nil {
			return p.Changes
		}
	}
	return nil
}
