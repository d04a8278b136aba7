// Package restype is the one home of what is known about each resource type:
// where its objects live, whether they hold data, how the provider creates and
// reads them, and what Azure's state words mean. A type or a word that the
// tables lack is unknown, and every zero value is the cautious answer.
package restype

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Place is where a type's objects live.
type Place int

// The places.
const (
	Elsewhere Place = iota // another provider's service, or not known
	InARM                  // Azure Resource Manager
	DataPlane              // inside a service, such as a vault's secrets; writes leave no Activity Log event
	Directory              // Entra ID
	StateOnly              // nowhere but the Terraform state
)

// Info is what is known of one resource type. It is shared, and must not be changed.
type Info struct {
	// Known is false where the tables lack the type.
	Known bool
	Place Place
	// HoldsData is true where destroying the object loses something that no apply brings back.
	HoldsData bool
	// OneCall is true only where the create is shown to be a single write.
	OneCall bool
	// RunsScript is true where creating the object runs the user's script or an action.
	RunsScript bool
	// ImportsByValue is true of a StateOnly type that `import` can bring back from the ID in the log.
	ImportsByValue bool
	// Children holds the paths, below the object's ID, that list what a delete would take with it.
	Children []string

	unreadable, mirrors, identity []string
}

// Unreadable reports whether a refresh cannot read the attribute back from Azure, as with a password.
func (i *Info) Unreadable(attribute string) bool { return slices.Contains(i.unreadable, attribute) }

// ListsChildren reports whether the attribute mirrors objects that other addresses may manage.
func (i *Info) ListsChildren(attribute string) bool {
	return attribute == "etag" || slices.Contains(i.mirrors, attribute)
}

// IdentityAttributes returns the dotted paths of the attributes that differ when
// an object is deleted and made again under the same ID.
func (i *Info) IdentityAttributes() []string { return i.identity }

type key struct{ terraformType, armType string }

var cache sync.Map // of key to *Info

// Of returns the facts of the type at an address, never nil. The attributes
// matter only for azapi's types, whose `type` names the Azure type.
func Of(address model.Address, attrs model.Value) *Info {
	k := key{terraformType: address.Type()}
	if strings.HasPrefix(k.terraformType, "azapi_") {
		k.armType, _, _ = strings.Cut(attrs.Get("type").Normal(), "@")
	}
	info, ok := cache.Load(k)
	if !ok {
		info, _ = cache.LoadOrStore(k, build(k))
	}
	return info.(*Info)
}

func build(k key) *Info {
	own, listed := terraformFacts()[k.terraformType]
	provider, _, _ := strings.Cut(k.terraformType, "_")
	info := &Info{Known: listed, Place: cmp.Or(own.place, placeOf[provider])}
	if row := table.Lookup(k.terraformType); row != nil {
		info.Known, k.armType = true, strings.ToLower(row.AzureType())
		if row.DataPlane {
			info.Place = DataPlane
		}
	}
	info.add(own)
	if provider == "azurerm" || k.terraformType == "azapi_resource" {
		info.add(azureFacts()[k.armType])
	}
	return info
}

var placeOf = map[string]Place{
	"azurerm": InARM, "azapi": InARM, "azuread": Directory, "msgraph": Directory,
	"random": StateOnly, "tls": StateOnly, "time": StateOnly,
}

func (i *Info) add(f facts) {
	i.HoldsData = i.HoldsData || f.data
	i.OneCall = i.OneCall || f.oneCall
	i.RunsScript = i.RunsScript || f.script
	i.ImportsByValue = i.ImportsByValue || f.byValue
	i.Children = append(i.Children, f.children...)
	i.unreadable = append(i.unreadable, f.unreadable...)
	i.mirrors = append(i.mirrors, f.mirrors...)
	i.identity = append(i.identity, f.identity...)
}
