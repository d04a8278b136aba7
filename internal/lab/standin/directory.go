package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// DirectoryURL is where Microsoft Graph is. It is also the scope that Deny takes.
const DirectoryURL = "https://" + directoryHost

var directoryTypes = map[string]string{"applications": "application", "servicePrincipals": "servicePrincipal", "groups": "group"}

// Directory sends a request to Microsoft Graph as who, whatever the faults. The path has no version.
func (l *Lab) Directory(who Identity, method, path, body string) (Object, error) {
	defer l.enter()()
	answer := l.directory(hostCall(who, method, DirectoryURL+"/beta"+path, body))
	o, _ := answer.body.(Object)
	return deepCopy(o), answer.err()
}

func (l *Lab) directory(c *call) response {
	parts := strings.Split(c.path+"////", "/")[2:] // past the version
	var body Object
	_ = json.Unmarshal(c.body, &body) // a read has none
	collection, id := parts[0], parts[1]
	o := l.world.Directory[id]
	switch {
	case collection == "directory" && id == "deletedItems":
		return l.deletedItem(parts[2], parts[3] == "restore")
	case collection == "directoryObjects" || o == nil && id != "":
		return l.anyObject(id)
	case directoryTypes[collection] == "":
		return failure(http.StatusBadRequest, "BadRequest", fmt.Sprintf("Resource not found for the segment '%s'.", collection))
	case id == "" && c.method == http.MethodPost:
		return l.addObject(c, collection, body)
	case id == "":
		return l.listObjects(c, collection)
	case o.Collection != collection || !o.Deleted.IsZero():
		return noSuchObject(id)
	case parts[2] != "":
		return l.inObject(c, o, parts[2], parts[3], body)
	case c.method == http.MethodDelete:
		o.Deleted = l.now()
	case c.method == http.MethodPatch:
		maps.Copy(o.Body, body)
	default:
		return ok(o.view())
	}
	return response{status: http.StatusNoContent}
}

func noSuchObject(id string) response {
	return failure(http.StatusNotFound, "Request_ResourceNotFound", fmt.Sprintf("Resource '%s' does not exist or one of its queried reference-property objects are not present.", id))
}

func (o *directoryObject) view() Object {
	view := deepCopy(o.Body)
	view["@odata.type"], view["deletedDateTime"] = "#microsoft.graph."+directoryTypes[o.Collection], nil
	view["createdDateTime"] = o.Created.At.UTC().Format(time.RFC3339)
	if !o.Deleted.IsZero() {
		view["deletedDateTime"] = o.Deleted.UTC().Format(time.RFC3339)
	}
	return view
}

// anyObject finds an object of any type, or one of the identities that sign in.
func (l *Lab) anyObject(id string) response {
	if o := l.world.Directory[id]; o != nil && o.Deleted.IsZero() {
		return ok(o.view())
	}
	for _, who := range identities() {
		if kind := "servicePrincipal"; who.ObjectID() == id {
			if who.person() {
				kind = "user"
			}
			return ok(Object{"@odata.type": "#microsoft.graph." + kind, "id": id, "displayName": string(who)})
		}
	}
	return noSuchObject(id)
}

func (l *Lab) deletedItem(id string, restore bool) response {
	o := l.world.Directory[id]
	if o == nil || o.Deleted.IsZero() {
		return noSuchObject(id)
	}
	if restore {
		o.Deleted = time.Time{}
	}
	return ok(o.view())
}

// addObject makes an object. Only a service principal can clash with another: names need not be unique.
func (l *Lab) addObject(c *call, collection string, body Object) response {
	for _, other := range l.world.Directory {
		if collection == "servicePrincipals" && other.Collection == collection && other.Deleted.IsZero() && other.Body["appId"] == body["appId"] {
			return failure(http.StatusConflict, "Request_MultipleObjectsWithSameKeyValue", "The service principal cannot be created, because its name is already in use.")
		}
	}
	id := uuid.NewString()
	o := &directoryObject{Collection: collection, Body: Object{"id": id}, Created: Stamp{By: c.who, At: l.now()}, Lists: map[string][]Object{}}
	if collection == "applications" {
		o.Body["appId"] = uuid.NewString()
	}
	for key, value := range body {
		list, bound := strings.CutSuffix(key, "@odata.bind")
		links, _ := value.([]any)
		if !bound {
			o.Body[key] = value
			continue
		}
		for _, link := range links {
			o.Lists[list] = append(o.Lists[list], l.linked(fmt.Sprint(link)))
		}
	}
	l.world.Directory[id] = o
	return response{status: http.StatusCreated, body: o.view()}
}

// linked returns the object at the end of a reference's URL. One that the lab lacks counts as a user.
func (l *Lab) linked(link string) Object {
	_, id := splitLast(link)
	if found := l.anyObject(id); !found.failed() {
		return found.body.(Object)
	}
	return Object{"@odata.type": "#microsoft.graph.user", "id": id}
}

var directoryFilter = regexp.MustCompile(`^(?:(\w+) eq '((?:[^']|'')*)'|startswith\((\w+), ?'((?:[^']|'')*)'\))?$`)

// filtered returns the items that pass a request's $filter: one `eq`, or one `startswith`.
func (l *Lab) filtered(c *call, items []Object) response {
	m := directoryFilter.FindStringSubmatch(c.query.Get("$filter"))
	if m == nil {
		return failure(http.StatusBadRequest, "BadRequest", "Invalid filter clause.")
	}
	want := strings.ToLower(strings.ReplaceAll(m[2]+m[4], "''", "'"))
	items = slices.DeleteFunc(slices.Clone(items), func(item Object) bool {
		have := strings.ToLower(Text(item, m[1]+m[3]))
		return m[1] != "" && have != want || !strings.HasPrefix(have, want)
	})
	return hostPage(l, c, items, 100, "@odata.nextLink", func(item Object) Object { return item })
}

func (l *Lab) listObjects(c *call, collection string) response {
	var items []Object
	for _, id := range slices.Sorted(maps.Keys(l.world.Directory)) {
		if o := l.world.Directory[id]; o.Collection == collection && o.Deleted.IsZero() {
			items = append(items, o.view())
		}
	}
	return l.filtered(c, items)
}

// inObject serves an object's passwords and lists. member is the ID in the path that follows the list's name.
func (l *Lab) inObject(c *call, o *directoryObject, list, member string, body Object) response {
	if list == "addPassword" || list == "removePassword" {
		return l.changePassword(o, body)
	}
	if member == "$ref" && c.method == http.MethodPost {
		body = l.linked(fmt.Sprint(body["@odata.id"]))
	}
	id := cmp.Or(Text(body, "id"), member)
	at := slices.IndexFunc(o.Lists[list], func(item Object) bool { return item["id"] == id })
	switch {
	case c.method == http.MethodPost && at >= 0:
		return failure(http.StatusBadRequest, "Request_BadRequest", fmt.Sprintf("One or more added object references already exist for the following modified properties: '%s'.", list))
	case c.method == http.MethodPost && member == "":
		fillIn(body, Object{"id": uuid.NewString()})
		if list == "appRoleAssignedTo" {
			body["createdDateTime"] = timestamp(l.now())
		}
		o.Lists[list] = append(o.Lists[list], body)
		return response{status: http.StatusCreated, body: body}
	case c.method == http.MethodPost:
		o.Lists[list] = append(o.Lists[list], body)
	case member == "":
		return l.filtered(c, slices.DeleteFunc(slices.Clone(o.Lists[list]), func(item Object) bool {
			// v1.0 leaves service principals out of a group's members.
			return list == "members" && strings.HasPrefix(c.path, "/v1.0/") && item["@odata.type"] == "#microsoft.graph.servicePrincipal"
		}))
	case at < 0:
		return noSuchObject(member)
	case c.method == http.MethodDelete:
		o.Lists[list] = slices.Delete(o.Lists[list], at, at+1)
	default:
		return ok(o.Lists[list][at])
	}
	return response{status: http.StatusNoContent}
}

// changePassword removes the password that the body names by keyId, or else adds one.
func (l *Lab) changePassword(o *directoryObject, body Object) response {
	passwords, _ := o.Body["passwordCredentials"].([]any)
	if key := body["keyId"]; key != nil {
		o.Body["passwordCredentials"] = slices.DeleteFunc(passwords, func(p any) bool { return Lookup(p.(Object), "keyId") == key })
		return response{status: http.StatusNoContent}
	}
	password := Object{
		"keyId": uuid.NewString(), "displayName": Lookup(body, "passwordCredential.displayName"), "hint": "lab",
		"startDateTime": timestamp(l.now()), "endDateTime": timestamp(l.now().AddDate(2, 0, 0)),
	}
	o.Body["passwordCredentials"] = append(passwords, password)
	shown := maps.Clone(password)
	shown["secretText"] = "lab-password-" + uuid.NewString()
	return ok(shown)
}
