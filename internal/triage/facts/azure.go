package facts

import (
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// azureView indexes what Azure said, by the comparable form of each ID.
type azureView struct {
	reality     *model.Reality
	writes      map[string][]*Write
	all         []*Write
	deployments map[string]*model.Event
	misses      map[string]model.Miss
	created     map[string]model.ResourceChange
	// updated holds the time of each object's last update in the change history.
	updated     map[string]time.Time
	softDeleted map[string]*model.SoftDeleted
	locks       []*model.Resource
	// listed holds the collections that were listed in full.
	listed map[string]bool
	// exported is true where a person's export holds every row that was asked for.
	exported bool
	// The rest is built when an absence is first in question.
	objects map[string]*model.Resource
	typesIn map[string]map[string]bool
	parents map[string]bool
	groups  int
	sorted  []string
}

func newAzureView(c *model.Case) *azureView {
	v := &azureView{
		reality: c.Reality, deployments: map[string]*model.Event{}, misses: map[string]model.Miss{},
		created: map[string]model.ResourceChange{}, updated: map[string]time.Time{},
		softDeleted: map[string]*model.SoftDeleted{}, listed: map[string]bool{},
	}
	if c.Activity != nil {
		v.writes, v.all = groupWrites(c.Activity.Events)
		for i, e := range c.Activity.Events {
			if e.Verb == model.VerbPolicy && strings.Contains(strings.ToLower(e.Operation), "deployifnotexists") {
				v.deployments[resid.Key(e.ResourceID)] = &c.Activity.Events[i]
			}
		}
	}
	if c.Reality == nil {
		return v
	}
	for _, m := range c.Reality.Misses {
		v.misses[resid.Key(m.ID)] = m
	}
	for _, change := range c.Reality.History {
		switch key := resid.Key(change.ID); strings.ToLower(change.Type) {
		case "create":
			v.created[key] = change
		case "delete":
			delete(v.created, key)
		default:
			v.updated[key] = change.At
		}
	}
	for i, d := range c.Reality.SoftDeleted {
		v.softDeleted[resid.Key(d.ID)] = &c.Reality.SoftDeleted[i]
	}
	for i, res := range c.Reality.Resources {
		if strings.EqualFold(res.Type, "Microsoft.Authorization/locks") {
			v.locks = append(v.locks, &c.Reality.Resources[i])
		}
	}
	partial := false
	for _, l := range c.Reality.Listings {
		switch {
		case l.Via == model.ViaList && l.Complete:
			v.listed[resid.Key(l.Path)] = true
		case l.Via == model.ViaExport:
			v.exported, partial = v.exported || l.Complete, partial || !l.Complete
		}
	}
	v.exported = v.exported && !partial
	return v
}

func (v *azureView) index() {
	if v.objects != nil {
		return
	}
	v.objects, v.typesIn = map[string]*model.Resource{}, map[string]map[string]bool{}
	v.parents = map[string]bool{}
	for i, r := range v.reality.Resources {
		v.objects[resid.Key(r.ID)] = &v.reality.Resources[i]
		id, ok := resid.Parse(r.ID)
		if !ok || r.Via != model.ViaExport {
			continue
		}
		v.parents[resid.Key(id.Parent)], v.parents[resid.Key("/subscriptions/"+id.Subscription+"/resourceGroups/"+id.Group)] = true, true
		if IsGroup(r.ID) {
			v.groups++
		}
		group := groupKey(id)
		if v.typesIn[group] == nil {
			v.typesIn[group] = map[string]bool{}
		}
		v.typesIn[group][strings.ToLower(id.Type)] = id.TopLevel || IsGroup(r.ID)
	}
}

func groupKey(id resid.ID) string { return strings.ToLower(id.Subscription + "/" + id.Group) }

// IsGroup reports whether an Azure ID is that of a resource group.
func IsGroup(id string) bool {
	return strings.Count(id, "/") == 4 && strings.Contains(strings.ToLower(id), "/resourcegroups/")
}

// holdsChildOf reports whether an export lists something inside the object. `az resource list` never lists a group itself.
func (v *azureView) holdsChildOf(azureID string) bool {
	if v.reality == nil || azureID == "" {
		return false
	}
	v.index()
	key := resid.Key(azureID)
	return v.parents[key] && !v.misses[key].Absent()
}

// absence says what proves that no object has the ID, or "" if nothing does.
// The caller has found that no source lists it.
func (v *azureView) absence(azureID string) Clue {
	if v.reality == nil || azureID == "" {
		return ""
	}
	v.index()
	key := resid.Key(azureID)
	if v.objects[key] != nil {
		return ""
	}
	if m, asked := v.misses[key]; asked {
		if m.Absent() {
			return Answered404
		}
		return ""
	}
	collection := key[:max(0, strings.LastIndexByte(key, '/'))]
	id, ok := resid.Parse(azureID)
	switch {
	case v.listed[collection]:
		return ListLacksIt
	case !ok:
		return ""
	case IsGroup(azureID):
		if v.exported && v.groups > 1 {
			return ExportLacksIt
		}
	case v.parentLacks(id, collection):
		return ParentLacksIt
	case v.exportCovers(id):
		return ExportLacksIt
	case strings.Count(id.Parent, "/") > 2 && len(id.Parent) < len(azureID) && v.absence(id.Parent) != "":
		return ParentIsAbsent
	}
	return ""
}

// parentLacks reports whether the parent embeds this kind of child. An embedded
// child is among the objects, so this one is not in that list.
func (v *azureView) parentLacks(id resid.ID, collection string) bool {
	parent := v.objects[resid.Key(id.Parent)]
	if parent == nil || parent.Via == model.ViaGraph || id.TopLevel {
		return false
	}
	name := collection[strings.LastIndexByte(collection, '/')+1:]
	for _, holder := range []model.Value{parent.Body.Get("properties"), parent.Body} {
		for key, member := range holder.Members {
			if strings.EqualFold(key, name) && member.IsArray() {
				for _, child := range member.Members {
					if strings.EqualFold(child.Get("name").Text(), id.Name) {
						return false
					}
				}
				return true
			}
		}
	}
	return false
}

// exportCovers reports whether a saved listing would have shown the object. The file may have been filtered
// by type. So it counts only if it lists another object of that type in that group, or objects of two top-level types.
func (v *azureView) exportCovers(id resid.ID) bool {
	types := v.typesIn[groupKey(id)]
	if !v.exported || id.Group == "" {
		return false
	}
	if _, holds := types[strings.ToLower(id.Type)]; holds {
		return true
	}
	// Role assignments, locks and policy assignments lie directly in a group, and no listing of its resources has them.
	if strings.HasPrefix(strings.ToLower(id.Type), "microsoft.authorization/") {
		return false
	}
	topLevel := 0
	for _, top := range types {
		if top {
			topLevel++
		}
	}
	return id.TopLevel && topLevel >= 2
}
