package inventory

import (
	"cmp"
	"strings"
	"time"

	"tftriage/internal/base/textio"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// object is an ARM body with what has been read from it.
type object struct {
	model.Resource
	// lists holds the properties that can embed children.
	lists []model.Value
}

func readObject(body model.Value, via model.Via) object {
	o := object{Resource: model.Resource{Via: via, Body: body}}
	var properties, systemData model.Value
	for key, member := range body.Members {
		switch key {
		case "id":
			o.ID = member.Text()
		case "type":
			o.Type = member.Text()
		case "kind":
			o.Kind = member.Text()
		case "managedBy":
			o.ManagedBy = member.Text()
		case "provisioningState":
			o.ProvisioningState = member.Text()
		case "createdTime":
			o.CreatedAt = moment(member)
		case "properties":
			properties = member
		case "systemData":
			systemData = member
		}
	}
	o.readProperties(properties)
	if systemData.IsObject() {
		// A move resets systemData, so the earliest time is the creation, and a later author is not the creator.
		at := moment(systemData.Get("createdAt"))
		if o.CreatedAt.IsZero() || at.Before(o.CreatedAt.Add(time.Hour)) {
			o.CreatedBy = cmp.Or(systemData.Get("createdBy").Text(), o.CreatedBy)
		}
		o.CreatedAt = earliest(o.CreatedAt, at)
	}
	return o
}

func (o *object) readProperties(properties model.Value) {
	for key, member := range properties.Members {
		switch key {
		case "provisioningState":
			o.ProvisioningState = cmp.Or(member.Text(), o.ProvisioningState)
		case "createdBy":
			o.CreatedBy = member.Text()
		default:
			if restype.IsCreationTime(key) {
				o.CreatedAt = earliest(o.CreatedAt, moment(member))
			} else if member.IsArray() && strings.Contains(string(member), `"id"`) {
				o.lists = append(o.lists, member)
			}
		}
	}
}

// children yields the objects that o embeds, as a virtual network does its subnets.
func (o *object) children(yield func(object) bool) {
	for _, list := range o.lists {
		for _, element := range list.Members {
			if isChild(element, o.ID) && !yield(readObject(element, o.Via)) {
				return
			}
		}
	}
}

// isChild tells an embedded object from a reference, which has an ID alone.
func isChild(element model.Value, parentID string) bool {
	id := element.Get("id").Text()
	return len(id) > len(parentID) && id[len(parentID)] == '/' && strings.EqualFold(id[:len(parentID)], parentID) &&
		(!element.Get("name").IsNull() || element.Get("properties").IsObject())
}

// moment returns a time, or zero for none and for the placeholders that services send, such as the year 1.
func moment(v model.Value) time.Time {
	if v.IsNull() {
		return time.Time{}
	}
	at, err := textio.Time(v.Text(), textio.UnknownOrder)
	if err != nil || at.Year() < 2000 {
		return time.Time{}
	}
	return at
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
