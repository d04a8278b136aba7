package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// Child is an object inside another that this state does not manage.
type Child struct {
	ID string
	// Resource is nil where only the Activity Log shows the child.
	Resource *model.Resource
	// Write is the first write to it that the Activity Log shows, and Edit is someone's last edit of it. Each may be nil.
	Write, Edit *Write
	// CameBack is true where the run had destroyed it.
	CameBack bool
}

// Name returns the last part of the child's ID.
func (c Child) Name() string { return c.ID[strings.LastIndexByte(c.ID, '/')+1:] }

// ListedIn reports whether an object's values name the child, as they do a block such as an IP configuration.
func (c Child) ListedIn(values model.Value) bool {
	for path, leaf := range values.Leaves {
		if strings.HasSuffix(path, ".name") && TopAttribute(path) != "tags" && strings.EqualFold(leaf.Text(), c.Name()) {
			return true
		}
	}
	return false
}

// MadeAt returns when the child was made, or at least first written. It is zero if nothing tells.
func (c Child) MadeAt() time.Time {
	switch {
	case c.Resource != nil && !c.Resource.CreatedAt.IsZero():
		return c.Resource.CreatedAt
	case c.Write != nil:
		return c.Write.Start
	}
	return time.Time{}
}

// Children returns what lies directly or further inside an Azure object, and is neither managed
// by this state, nor made by this run, nor made by Azure itself.
func (r *Run) Children(azureID string) []Child {
	if azureID == "" {
		return nil
	}
	var children []Child
	for _, key := range r.azure.below(resid.Key(azureID) + "/") {
		writes := sinceDeleted(r.azure.writes[key])
		child := Child{ID: key, Resource: r.azure.objects[key], Write: firstWrite(writes), Edit: lastEditIn(writes), CameBack: r.cameBack(key)}
		if child.Resource != nil {
			child.ID = child.Resource.ID
		}
		// What the parent's own create wrote into it, such as a vault's settings, is a part of the parent.
		if child.Edit != nil && child.Write != nil && r.writtenWith(child.Write, azureID) && r.writtenWith(child.Edit, azureID) {
			continue
		}
		// Extensions, such as tags and role assignments, hold nothing of their own.
		extension := strings.Contains(key[len(azureID):], "/providers/") && !IsGroup(azureID) || strings.Contains(key, "/providers/microsoft.resources/")
		gone := child.Resource == nil && (child.Write == nil || r.azure.absence(key) != "")
		byAzure := restype.BuiltIn(child.ID) || child.Resource != nil && child.Resource.ManagedBy != "" || child.Write != nil && child.Write.ByPolicy
		if !extension && !gone && !byAzure && !r.manages(key, azureID) && (child.Write == nil || !child.Write.ByRun) {
			children = append(children, child)
		}
	}
	return children
}

// writtenWith reports whether a write is from before the run, and is a part of the create of an Azure object.
// Pipelines can share a fixed correlation ID, so the write must also follow that create closely.
func (r *Run) writtenWith(w *Write, azureID string) bool {
	made := firstWrite(r.WritesTo(azureID))
	if made == nil || IsGroup(azureID) || w.CorrelationID == "" || w.correlation() != made.correlation() || !r.createdBy(made) {
		return false
	}
	return w.Start.Sub(cmp.Or(made.End, made.Start)) < followUp && w.Start.Before(r.ApprovedAt()) && !r.mayHold(w.Start)
}

// HoldsUnaddressed reports whether the run put something inside an Azure object that no address is known to stand for.
func (r *Run) HoldsUnaddressed(azureID string) bool {
	return slices.ContainsFunc(r.azure.below(resid.Key(azureID)+"/"), func(key string) bool {
		return !r.manages(key, azureID) && r.azure.absence(key) == "" && slices.ContainsFunc(r.azure.writes[key], func(w *Write) bool { return w.ByRun && w.Landed() })
	})
}

// manages reports whether an address manages an object, or one between it and an outer object.
func (r *Run) manages(key, outer string) bool {
	for ; len(key) > len(outer); key = key[:strings.LastIndexByte(key, '/')] {
		if len(r.managers[key])+len(r.writers[key]) > 0 && !r.cameBack(key) {
			return true
		}
	}
	return false
}

// cameBack reports whether the run destroyed an object for good, and Azure has one under its ID all the same.
func (r *Run) cameBack(key string) bool {
	stays := func(o *Object) bool {
		there := o.Condition().Exists() && o.Condition() != model.RealityProvisioning || r.RemadeByOther(key, r.Start) != nil
		return o.Action != model.Delete || o.InState() || !o.Target.Hosted && !there
	}
	whole := func(o *Object) bool { return !o.Target.Hosted }
	return len(r.managers[key]) == 0 && slices.ContainsFunc(r.writers[key], whole) && !slices.ContainsFunc(r.writers[key], stays)
}

// ChildrenListed reports whether the case holds a whole list of each kind of child that the object can have.
func (r *Run) ChildrenListed(o *Object) bool {
	body := cmp.Or(o.Resource(), &model.Resource{}).Body
	return !slices.ContainsFunc(o.Type.Children, func(path string) bool {
		return !r.azure.listed[resid.Key(o.Target.AzureID+"/"+path)] && !body.Get("properties", path).IsArray()
	})
}

// below returns, in order, the keys of the objects and the writes that begin with a prefix.
func (v *azureView) below(prefix string) []string {
	if v.sorted == nil {
		if v.reality != nil {
			v.index()
		}
		v.sorted = make([]string, 0, len(v.objects)+len(v.writes))
		for key := range v.objects {
			v.sorted = append(v.sorted, key)
		}
		for key := range v.writes {
			v.sorted = append(v.sorted, key)
		}
		slices.Sort(v.sorted)
		v.sorted = slices.Compact(v.sorted)
	}
	from, _ := slices.BinarySearch(v.sorted, prefix)
	to := from
	for to < len(v.sorted) && strings.HasPrefix(v.sorted[to], prefix) {
		to++
	}
	return v.sorted[from:to]
}

// membersOf is like below for the path of a collection, and leaves out what lies inside its members.
func (v *azureView) membersOf(prefix string) []string {
	return slices.DeleteFunc(slices.Clone(v.below(prefix)), func(key string) bool { return strings.Contains(key[len(prefix):], "/") })
}

// Ancestors returns the IDs of what must exist before a target can be created, nearest first.
func Ancestors(t resid.Target) []string {
	var all []string
	if t.Hosted && t.AzureID != "" {
		all = append(all, t.AzureID)
	}
	for id, ok := resid.Parse(t.AzureID); ok && strings.Count(id.Parent, "/") > 2; id, ok = resid.Parse(id.Parent) {
		if slices.Contains(all, id.Parent) {
			break
		}
		all = append(all, id.Parent)
	}
	return all
}

// ParentMissing returns the ancestor that Azure's 404 for a target says is missing, or "".
func (r *Run) ParentMissing(t resid.Target) string {
	switch ancestors, code := Ancestors(t), r.azure.misses[resid.Key(t.AzureID)].Code; {
	case len(ancestors) == 0:
	case code == "ResourceGroupNotFound":
		return ancestors[len(ancestors)-1]
	case code == "ParentResourceNotFound":
		return ancestors[0]
	}
	return ""
}

// ManagementLocks returns the locks that Azure was seen to hold.
func (r *Run) ManagementLocks() []*model.Resource { return r.azure.locks }

// LossAccepted returns the statement that an object may be lost, unless someone has put more into it since. It may be nil.
func (r *Run) LossAccepted(o *Object, azureID string) *model.Statement {
	st := r.About(o, model.LossAccepted)
	if st == nil || slices.ContainsFunc(r.Children(azureID), func(c Child) bool { return r.Newer(c.MadeAt(), st.At) || c.Edit != nil && r.Newer(c.Edit.Start, st.At) }) {
		return nil
	}
	return st
}
