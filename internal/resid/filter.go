package resid

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/resid/table"
)

// filter turns a value into the text that stands in the ID.
func (s *subject) filter(p table.Part, text string) (string, error) {
	name, arg, _ := strings.Cut(strings.TrimSuffix(p.Filter, ")"), "(")
	switch name {
	case "", "text":
		return text, nil
	case "lower":
		return strings.ToLower(text), nil
	case "region":
		return model.StringValue(text).Normal(), nil
	case "query":
		return url.QueryEscape(text), nil
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(text)), nil
	case "name":
		_, last := split(strings.TrimRight(text, "/"))
		return last, nil
	case "after":
		segments := strings.Split(text, "/")
		for i := 1; i+1 < len(segments); i += 2 {
			if strings.EqualFold(segments[i], arg) {
				return segments[i+1], nil
			}
		}
		return "", unsetError{p.Text}
	case "when":
		if !slices.Contains(strings.Split(arg, ","), strings.ToLower(text)) {
			return "", unsetError{p.Text}
		}
		return "", nil
	case "find":
		if ids := s.r.withName(arg, text); len(ids) == 1 {
			return ids[0], nil
		}
		return "", fmt.Errorf("no single %s in the case has the name in %s", arg, p.Text)
	}
	return "", fmt.Errorf("the ID table uses an unknown filter, %s", name)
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
		state := ownState(r.c, r.c.State)
		for _, obj := range slices.Concat(state.Objects, state.DataSources) {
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

// changes returns the changes of the plan that Planned goes by.
func (r *Resolver) changes() []model.Change {
	for _, p := range []*model.Plan{r.c.Plan, r.c.Replan} {
		if p != nil {
			return p.Changes
		}
	}
	return nil
}
