package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// Deed is something that another person does.
type Deed string

// The deeds. docs/sweep.md describes each.
const (
	Edit        Deed = "edit"
	SetBack     Deed = "set-back"
	Delete      Deed = "delete"
	Restore     Deed = "restore"
	TakeName    Deed = "take-name"
	AddChild    Deed = "add-child"
	Retry       Deed = "retry"
	Merge       Deed = "merge"
	ApplyBranch Deed = "apply-branch"
)

// When is a moment, relative to the failed apply. Before is after the plan was approved.
type When string

// The moments.
const (
	Before When = "before"
	During When = "during"
	After  When = "after"
)

// Act is a deed at a moment. Pick chooses the object and the person.
type Act struct {
	Deed Deed `json:"deed"`
	When When `json:"when"`
	Pick int  `json:"pick"`
}

func (a Act) String() string { return string(a.Deed) + " " + string(a.When) }

// mark is what a deed left in Azure, and a recovery must leave there.
type mark struct {
	Deed Deed
	ID   string
	// Path and Value are those of an edit.
	Path  string
	Value any
}

// hotfixes holds, for some types, a setting that people change in an emergency. Other types get a tag.
var hotfixes = map[string]mark{
	"Microsoft.Network/publicIPAddresses":                   {Path: "properties.idleTimeoutInMinutes", Value: 25.0},
	"Microsoft.Network/routeTables":                         {Path: "properties.disableBgpRoutePropagation", Value: true},
	"Microsoft.Network/networkSecurityGroups/securityRules": {Path: "properties.access", Value: "Deny"},
	"Microsoft.Storage/storageAccounts":                     {Path: "properties.publicNetworkAccess", Value: "Disabled"},
	"Microsoft.Compute/disks":                               {Path: "properties.networkAccessPolicy", Value: "DenyAll"},
}

// children holds, for each type that people add to, the path and the body of such a child.
var children = map[string][2]string{
	"Microsoft.Resources/resourceGroups":        {"providers/Microsoft.Network/applicationSecurityGroups/asg-theirs", `{"location":"westeurope"}`},
	"Microsoft.Network/virtualNetworks":         {"subnets/snet-theirs", `{"properties":{"addressPrefix":"10.99.0.0/24"}}`},
	"Microsoft.Network/routeTables":             {"routes/theirs", `{"properties":{"addressPrefix":"10.99.0.0/16","nextHopType":"None"}}`},
	"Microsoft.Storage/storageAccounts":         {"blobServices/default/containers/theirs", `{}`},
	"Microsoft.Sql/servers":                     {"databases/theirs", `{"location":"westeurope"}`},
	"Microsoft.ServiceBus/namespaces":           {"queues/theirs", `{}`},
	"Microsoft.DBforPostgreSQL/flexibleServers": {"databases/theirs", `{}`},
	"Microsoft.Network/networkSecurityGroups": {"securityRules/theirs", `{"properties":{"priority":4000,"direction":"Inbound","access":"Deny",` +
		`"protocol":"*","sourcePortRange":"*","destinationPortRange":"*","sourceAddressPrefix":"*","destinationAddressPrefix":"*"}}`},
}

// act does the deeds of one moment. A deed is left out where no object allows it.
func (sc *scene) act(when When) (err error) {
	for _, a := range sc.Acts {
		switch {
		case a.When != when:
		case a.Deed == Retry:
			err = errors.Join(err, sc.pressRetry())
		case a.Deed == Merge:
			sc.merged = true
		case a.Deed == ApplyBranch:
			err = errors.Join(err, sc.applyBranch())
		default:
			sc.actInAzure(a)
		}
	}
	return err
}

func (sc *scene) actInAzure(a Act) {
	who := []standin.Identity{standin.PortalUser, standin.OtherTeam}[a.Pick/7%2]
	objects := slices.DeleteFunc(declared(sc.Lab), func(r standin.Resource) bool { return !ours(r.Created.By) || r.Hidden })
	switch a.Deed {
	case TakeName:
		objects = slices.DeleteFunc(slices.Clone(sc.stack.Final), func(r standin.Resource) bool {
			// Nobody can take a name that the run has yet to draw.
			fixed := slices.ContainsFunc(sc.stack.Calls, func(c Call) bool { return c.Match != "" && strings.HasSuffix(r.ID, c.Match) })
			return !fixed || !ours(r.Created.By) || r.Body["location"] == nil || sc.Lab.Get(r.ID) != nil
		})
	case Restore:
		for _, c := range sc.Lab.Changes()[sc.before:] {
			if c.Kind == standin.Deleted && sc.Lab.Get(c.ID) == nil {
				objects = append(objects, standin.Resource{ID: c.ID, Body: c.Before})
			}
		}
	}
	for i := range objects {
		if m, done := sc.try(a, who, objects[(a.Pick+i)%len(objects)]); done {
			sc.mu.Lock()
			defer sc.mu.Unlock()
			sc.marks = append(sc.marks, m)
			return
		}
	}
}

// try does a deed to one object, unless the object does not suit it or Azure refuses.
func (sc *scene) try(a Act, who standin.Identity, r standin.Resource) (m mark, done bool) {
	kind, isGroup := standin.TypeOf(r.ID), !strings.Contains(r.ID, "/providers/")
	switch a.Deed {
	case Edit:
		if m = hotfixes[kind]; m.Path == "" || a.Pick%3 == 0 {
			m = mark{Path: "tags.hotfix", Value: "keep"}
		}
		takesTags := r.Body["location"] != nil && strings.Count(kind, "/") == 1
		done = (takesTags || m.Path != "tags.hotfix") && sc.set(who, r.ID, m.Path, m.Value) == nil
	case SetBack:
		updates := sc.stack.updates()[r.ID]
		for _, path := range slices.Sorted(maps.Keys(updates)) {
			if u := updates[path]; !done && u.from != nil && same(standin.Lookup(r.Body, path), u.to) {
				m, done = mark{Path: path, Value: u.from}, sc.set(who, r.ID, path, u.from) == nil
			}
		}
	case Delete:
		done = !isGroup && sc.Lab.Delete(who, r.ID) == nil
	case Restore:
		if done = !isGroup && r.Body["location"] != nil && sc.Lab.Delete(who, r.ID) == nil; done && sc.Lab.Put(who, r.ID, encode(r.Body)) != nil {
			a.Deed = Delete // a soft-deleted object holds the name
		}
	case TakeName:
		done = sc.Lab.Put(who, r.ID, encode(r.Body)) == nil
	case AddChild:
		child, has := children[kind]
		r.ID += "/" + child[0]
		done = has && sc.Lab.Put(who, r.ID, child[1]) == nil
	}
	m.Deed, m.ID = a.Deed, r.ID
	return m, done
}

// set changes one value of an object, and keeps the rest.
func (sc *scene) set(who standin.Identity, id, path string, value any) error {
	body := standin.Object{}
	if tags := sc.Lab.Get(id)["tags"]; tags != nil {
		body["tags"] = tags
	}
	standin.Set(body, path, value)
	return sc.Lab.Patch(who, id, encode(body))
}

func encode(value any) string {
	data, _ := json.Marshal(value) // the stand-in's bodies came from JSON
	return string(data)
}

func same(a, b any) bool { return encode(a) == encode(b) }

// pressRetry runs the job again, with its causes unfixed. Only the new attempt's files are kept.
func (sc *scene) pressRetry() error {
	defer sc.NewProvider()
	sc.rearm()
	// An attempt that cannot plan leaves neither file.
	if err := errors.Join(os.RemoveAll(sc.Path(rig.PlanFile)), os.RemoveAll(sc.contextFile())); err != nil {
		return err
	}
	r := sc.Terraform(append([]string{"plan", "-no-color", "-out=" + rig.PlanFile}, sc.stack.Flags...)...)
	sc.planStep, sc.attempt = "", r
	if r.Exit != 0 {
		return nil
	}
	thaw, err := sc.freeze()
	defer thaw()
	sc.planStep, sc.attempt = r.Output, sc.Terraform("apply", "-no-color", rig.PlanFile)
	return err
}

// mergedAddress is what someone's commit adds to the stack after the failure.
const mergedAddress = "azurerm_route_table.merged"

func (sc *scene) mergeCommit() error {
	const source = "resource \"azurerm_route_table\" \"merged\" {\n  name = \"rt-merged\"\n  location = \"westeurope\"\n  resource_group_name = %q\n}\n"
	if err := sc.Write("merged.tf", fmt.Sprintf(source, appGroup)); err != nil {
		return err
	}
	_, err := sc.Commit("Add a route table")
	return err
}

// applyBranch has the pipeline apply another branch to the state, breaking a lock if it must.
func (sc *scene) applyBranch() error {
	defer sc.NewProvider()
	sc.releaseLock()
	sc.marks = append(sc.marks, mark{Deed: ApplyBranch, ID: standin.GroupID(appGroup) + "/providers/Microsoft.Network/routeTables/rt-hotfix"})
	return sc.SecondWriter(standin.Pipeline, appGroup)
}

func (sc *scene) releaseLock() {
	if sc.State().LeaseID != "" {
		sc.Lab.EditBlob(sc.BlobName(), func(b *standin.Blob) { b.LeaseID, b.Metadata = "", map[string]string{} })
	}
}
