package standin

import (
	"cmp"
	"net/http"
	"strings"
)

// container answers a data-plane request for a blob container itself. It is the object that
// Resource Manager shows, but the Activity Log has no event for such a write.
func (l *Lab) container(c *call, account, name string) response {
	accounts := l.world.where(func(r *Resource) bool {
		id := parseID(r.ID)
		return id.is(storageAccountType) && strings.EqualFold(id.name, account)
	})
	if len(accounts) == 0 {
		return noContainer()
	}
	id := parseID(accounts[0].ID + "/blobServices/default/containers/" + name)
	r, stamp := l.world.visible(id.text), Stamp{By: c.who, At: l.now(), Correlation: c.correlation}
	const accessHeader = "x-ms-blob-public-access"
	access := cmp.Or(map[string]string{"blob": "Blob", "container": "Container"}[c.header.Get(accessHeader)], "None")
	body := Object{"properties": Object{"publicAccess": access}}
	creates := c.method == http.MethodPut && !c.query.Has("comp")
	switch {
	case creates && l.hasContainer(account, name):
		return storageError(http.StatusConflict, "ContainerAlreadyExists", "The specified container already exists.")
	case creates:
		l.store(stamp, id, body, nil)
		return response{status: http.StatusCreated}
	case !l.hasContainer(account, name):
		return noContainer()
	case r == nil: // the container of the states
	case c.method == http.MethodDelete:
		l.destroy(stamp, id.text)
		return response{status: http.StatusAccepted}
	case c.method == http.MethodPut && c.query.Get("comp") == "acl":
		fillIn(body, r.Body)
		l.store(stamp, id, body, r)
	case cmp.Or(Text(r.Body, "properties.publicAccess"), "None") != "None":
		return response{status: http.StatusOK}.with(accessHeader, strings.ToLower(Text(r.Body, "properties.publicAccess")))
	}
	return response{status: http.StatusOK}
}

func noContainer() response {
	return storageError(http.StatusNotFound, "ContainerNotFound", "The specified container does not exist.")
}
