package resid

import (
	"strings"

	"tftriage/internal/model"
)

const (
	sub     = "/subscriptions/11111111-1111-1111-1111-111111111111"
	group   = sub + "/resourceGroups/rg"
	network = group + "/providers/Microsoft.Network"
	grants  = group + "/providers/Microsoft.Authorization/roleAssignments"
)

// json lets a test write JSON with single quotes.
func json(text string) model.Value { return model.Value(strings.ReplaceAll(text, "'", `"`)) }

// create plans an object. Each link is an unknown argument, the address that it comes from, and the attribute there.
func create(addr model.Address, after string, links ...[3]string) model.Change {
	c := model.Change{Slot: model.Slot{Address: addr}, Action: model.Create, After: json(after), Links: map[string]model.Link{}}
	unknown := []string{`"id":true`}
	for _, link := range links {
		unknown = append(unknown, `"`+link[0]+`":true`)
		if link[1] != "" {
			c.Links[link[0]] = model.Link{{From: model.Address(link[1]), Attr: link[2]}}
		}
	}
	c.AfterUnknown = model.Value("{" + strings.Join(unknown, ",") + "}")
	return c
}

func planned(changes ...model.Change) *model.Case {
	return &model.Case{
		Context: model.Context{Subscription: strings.TrimPrefix(sub, "/subscriptions/")},
		Plan:    &model.Plan{Changes: changes},
	}
}

func object(addr model.Address, id, attrs string) model.Object {
	return model.Object{Slot: model.Slot{Address: addr}, ID: id, Attrs: json(attrs)}
}

func state(objects ...model.Object) *model.State { return &model.State{Objects: objects} }

func resource(id, body string) model.Resource {
	return model.Resource{ID: id, Via: model.ViaGet, Body: json(body)}
}

func reality(resources ...model.Resource) *model.Reality { return &model.Reality{Resources: resources} }

func completed(addr model.Address, id string) model.Operation {
	return model.Operation{Slot: model.Slot{Address: addr}, Action: model.Create, Outcome: model.Completed, ID: id}
}
