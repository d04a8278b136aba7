package standin

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// expand puts an object's own values into the JSON of its row: {name}, {id}, and a {guid} that goes with the ID.
func expand(text string, id armID) Object {
	if strings.Contains(text, "{name}") || strings.Contains(text, "{id}") || strings.Contains(text, "{guid}") {
		quoted := func(s string) string { data := encode(s); return string(data[1 : len(data)-1]) }
		text = strings.NewReplacer("{name}", quoted(id.name), "{id}", quoted(id.text), "{guid}", stableGUID(id.key())).Replace(text)
	}
	return literal(text)
}

// implied is a child that exists as soon as its parent does, such as blobServices/default, until it is written.
func (l *Lab) implied(id armID) Object {
	if !id.child || l.world.visible(id.parent) == nil {
		return nil
	}
	parent := parseID(id.parent)
	for path, body := range l.service(parent).Implied {
		if strings.EqualFold(id.parent+"/"+path, id.text) {
			o := expand(body, parent)
			o["id"], o["name"], o["type"] = id.text, id.name, id.kind
			return o
		}
	}
	return nil
}

// impliedUnder lists the implied children of a resource that have not been written.
func (l *Lab) impliedUnder(parent string) (children []*Resource) {
	r := l.world.visible(parent)
	if r == nil {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(l.service(parseID(parent)).Implied)) {
		if id := r.ID + "/" + path; l.world.visible(id) == nil {
			children = append(children, &Resource{ID: id, Body: l.implied(parseID(id)), Created: r.Created, Changed: r.Created})
		}
	}
	return children
}

// IsImplied is true of a child that Azure makes with its parent, such as a web app's config/web
// or a cluster's first node pool. The record holds it, but Terraform has no resource for it.
func (l *Lab) IsImplied(id string) bool {
	parsed := parseID(id)
	if !parsed.child {
		return false
	}
	defer l.enter()()
	service, path := l.service(parseID(parsed.parent)), id[len(parsed.parent)+1:]
	paths := slices.Collect(maps.Keys(service.Implied))
	for _, change := range l.world.Changes {
		if service.Spill != nil && change.After != nil && strings.EqualFold(change.ID, parsed.parent) {
			paths = slices.AppendSeq(paths, maps.Keys(service.Spill(change.After)))
		}
	}
	return slices.ContainsFunc(paths, func(p string) bool { return strings.EqualFold(p, path) })
}

// named gives a Nameless child the name under which it is stored.
func (l *Lab) named(path string) string {
	if isCollection(path) && l.service(parseID(path+"/default")).Nameless {
		return path + "/default"
	}
	return path
}

// listsSecrets is true of a path that asks for all of a setting, with what a GET of it hides.
func (l *Lab) listsSecrets(path string) bool {
	target, last := splitLast(path)
	return strings.EqualFold(last, "list") && l.service(parseID(target)).Listed
}

func (l *Lab) wholeSetting(c *call) response {
	target, _ := splitLast(c.path)
	body := l.implied(parseID(target))
	if r := l.world.visible(target); r != nil {
		body = deepCopy(r.Body)
	}
	if body == nil {
		return l.notFound(parseID(target))
	}
	if c.method == http.MethodPost {
		l.logAction(c, target, "list")
	}
	return ok(body)
}
