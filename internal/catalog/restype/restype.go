// Package restype is the one home of what is known about each resource type:
// where its objects live, whether they hold data, how the provider creates and
// reads them, and what Azure's state words mean. A type or a word that the
// tables lack is unknown, and every zero value is the cautious answer.
package restype

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Place is where a type's objects live.
type Place int

// The places where objects live.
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
	// RepeatsCreate is true where a later write of the create fails in the same words as the
	// first, so that an error cannot show which of them it was.
	RepeatsCreate bool
	// RunsScript is true where creating the object runs the user's script or an action.
	RunsScript bool
	// ImportsByValue is true of a StateOnly type that `import` can bring back from the ID in the log.
	ImportsByValue bool
	// Children holds the paths, below the object's ID, that list what a delete would take with it.
	Children []string
	// Protects is true of a lock, a backup or a replica. Guards holds the arguments that name what it protects.
	Protects bool
	Guards   []string

	unreadable, mirrors, identity []string
}

// Unreadable reports whether a refresh may leave the attribute as the state had it,
// whatever Azure holds, as with a password. The attribute is a name or a dotted
// path, such as os_profile.0.admin_password. A block counts if any part of it does.
func (i *Info) Unreadable(attribute string) bool {
	if len(i.unreadable) == 0 {
		return false
	}
	path := listIndex.ReplaceAllString(attribute, "") + "."
	return slices.ContainsFunc(i.unreadable, func(listed string) bool {
		return strings.HasPrefix(path, listed+".") || strings.HasPrefix(listed, path)
	})
}

var listIndex = regexp.MustCompile(`\.\d+\b|\[\d+\]`)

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
	switch shared, listed := azureFacts()[k.armType]; {
	case provider == "azurerm":
		info.add(shared)
	case k.terraformType == "azapi_resource":
		info.add(shared)
		info.Known = listed || managedTypes()[k.armType]
	}
	return info
}

// managedTypes holds the Azure types that azurerm manages, for all of which azure.txt has been filled in.
var managedTypes = sync.OnceValue(func() map[string]bool {
	types := map[string]bool{}
	for row := range table.All() {
		types[strings.ToLower(row.AzureType())] = true
	}
	delete(types, "")
	return types
})

// BuiltIn reports whether an object is one that Azure makes by itself inside
// its parent, such as a SQL server's master database.
func BuiltIn(azureID string) bool {
	name := azureID[strings.LastIndexByte(azureID, '/')+1:]
	return slices.ContainsFunc(azureFactsOf(azureID).builtIn, func(listed string) bool { return strings.EqualFold(listed, name) })
}

// IsSafeguard reports whether an argument of this name protects data while it is true.
func IsSafeguard(argument string) bool { return slices.Contains(safeguards, argument) }

var safeguards = strings.Fields(`
	purge_protection_enabled soft_delete_enabled versioning_enabled geo_redundant_backup_enabled
	geo_backup_enabled cross_region_restore_enabled rdb_backup_enabled aof_backup_enabled`)

var placeOf = map[string]Place{
	"azurerm": InARM, "azapi": InARM, "azuread": Directory, "msgraph": Directory,
	"random": StateOnly, "tls": StateOnly, "time": StateOnly,
}

func (i *Info) add(f facts) {
	i.HoldsData = i.HoldsData || f.data
	i.OneCall = i.OneCall || f.oneCall
	i.RepeatsCreate = i.RepeatsCreate || f.repeats
	i.RunsScript = i.RunsScript || f.script
	i.ImportsByValue = i.ImportsByValue || f.byValue
	i.Protects = i.Protects || f.protects
	i.Guards = append(i.Guards, f.guards...)
	i.Children = append(i.Children, f.children...)
	i.unreadable = append(i.unreadable, f.unreadable...)
	i.mirrors = append(i.mirrors, f.mirrors...)
	i.identity = append(i.identity, f.identity...)
}
