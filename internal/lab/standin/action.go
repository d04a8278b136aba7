package standin

import (
	"fmt"
	"net/http"
	"strings"
)

// act answers a POST to ARM.
func (l *Lab) act(c *call) response {
	target, name := splitLast(c.path)
	id := parseID(target)
	switch strings.ToLower(name) {
	case "checknameavailability":
		return ok(Object{"nameAvailable": true})
	case "register":
		return ok(l.describeProvider(id.name))
	case "purge":
		return l.purgeVault(c, id.name)
	}
	if r := l.world.visible(target); r != nil {
		target = r.ID
	} else if l.implied(id) == nil {
		return l.notFound(id)
	}
	for action, result := range l.service(id).Actions {
		if strings.EqualFold(action, name) {
			l.logAction(c, target, action)
			return ok(expand(result, id))
		}
	}
	return failure(http.StatusNotFound, "InvalidResourceOperation", fmt.Sprintf("The lab does not imitate the action '%s' of type '%s'.", name, id.kind))
}

func (l *Lab) logAction(c *call, id, action string) {
	op := l.newOperation(c)
	op.ID, op.Verb = id, action+"/action"
	l.log(op, "Started", 0, nil)
	l.log(op, succeeded, http.StatusOK, nil)
}
