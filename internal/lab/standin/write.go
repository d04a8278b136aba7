package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Put creates or replaces a resource as who, at once and whatever the faults.
func (l *Lab) Put(who Identity, id, body string) error {
	return l.direct(who, http.MethodPut, id, body)
}

// Patch changes a part of a resource as who, as an edit in the portal does.
func (l *Lab) Patch(who Identity, id, body string) error {
	return l.direct(who, http.MethodPatch, id, body)
}

// Delete removes a resource as who.
func (l *Lab) Delete(who Identity, id string) error { return l.direct(who, http.MethodDelete, id, "") }

func (l *Lab) direct(who Identity, method, id, body string) error {
	defer l.enter()()
	before := len(l.world.running)
	answer := l.write(directCall(who, method, id, body))
	if err := answer.err(); err != nil {
		return fmt.Errorf("%s %s: %w", method, id, err)
	}
	for _, op := range l.world.running[before:] {
		op.Due = l.now()
	}
	l.settle()
	return nil
}

func directCall(who Identity, method, id, body string) *call {
	return &call{who: who, api: APIResources, method: method, path: id, body: []byte(body), correlation: uuid.NewString()}
}

// write answers a PUT, PATCH or DELETE to ARM.
func (l *Lab) write(c *call) response {
	id := parseID(c.path)
	op := l.newOperation(c)
	l.log(op, "Started", 0, nil)

	var body Object
	refusal := c.fault.refusal(c, l.service(id))
	if c.method != http.MethodDelete && (json.Unmarshal(c.body, &body) != nil || body == nil) {
		refusal = failure(http.StatusBadRequest, "InvalidRequestContent", "The request content was invalid and could not be deserialized.")
	}
	if !refusal.failed() {
		refusal = l.obstacle(c, id, body)
	}
	if refusal.failed() {
		l.log(op, "Failed", refusal.status, refusal.body)
		return refusal
	}

	old, service := l.world.get(id.text), l.service(id)
	status := http.StatusOK
	switch {
	case c.method == http.MethodDelete && old == nil:
		l.log(op, "Succeeded", http.StatusNoContent, nil)
		return response{status: http.StatusNoContent}
	case c.method == http.MethodDelete:
		if service.Async && service.Polling != ByBody {
			status = http.StatusAccepted
		}
		status, op.Phase = cmp.Or(service.DeleteStatus, status), phaseDeleting
	case old == nil:
		op.Phase = phaseCreating
		status = cmp.Or(service.CreateStatus, http.StatusCreated)
		if l.implied(id) != nil && status != http.StatusAccepted {
			status = cmp.Or(service.UpdateStatus, http.StatusOK)
		}
		old = l.recoverVault(id, body)
		l.store(op.Stamp, id, body, old).Hidden = status == http.StatusAccepted || !service.showsOperations() && op.Held
	default:
		if c.method == http.MethodPatch {
			fillIn(body, old.Body)
		}
		status, op.Phase = cmp.Or(service.UpdateStatus, http.StatusOK), phaseUpdating
		l.store(op.Stamp, id, body, old)
	}
	if service.Amend != nil {
		defer l.world.remove(id.text)
	}
	return l.launch(c, op, status)
}

// obstacle finds what in the world stands against a write.
func (l *Lab) obstacle(c *call, id armID, body Object) response {
	if refusal := l.runningObstacle(id); refusal.failed() {
		return refusal
	}
	service := l.service(id)
	switch {
	case c.fault.Kind == EndFailed && !service.showsOperations():
		return c.fault.or(failure(http.StatusBadRequest, "OperationFailed", "The operation failed."))
	case c.method == http.MethodDelete:
		return l.deleteObstacle(id)
	case !l.exists(id.parent), c.method == http.MethodPatch && !l.exists(id.text):
		return l.notFound(id)
	}
	if service.Clash != nil {
		collection, _ := splitLast(id.text)
		for _, sibling := range l.world.all(l.world.members.get(collection)) {
			if code, message := service.Clash(body, sibling.Body); code != "" && !strings.EqualFold(sibling.ID, id.text) {
				return failure(http.StatusConflict, code, message)
			}
		}
	}
	return l.softDeletedObstacle(id, body)
}

func (l *Lab) deleteObstacle(id armID) response {
	if l.world.get(id.text) == nil {
		return response{}
	}
	for _, r := range l.world.where(func(*Resource) bool { return true }) {
		other := parseID(r.ID)
		if other.is("Microsoft.Authorization/locks") && !id.is(other.kind) && (within(id.text, other.parent) || within(other.parent, id.text)) {
			return failure(http.StatusConflict, "ScopeLocked", fmt.Sprintf(
				"The scope '%s' cannot perform delete operation because following scope(s) are locked: '%s'. Please remove the lock and try again.", id.text, other.parent))
		}
		code := l.service(other).InUseCode
		if code == "" || !within(r.ID, id.text) {
			continue
		}
		for _, user := range l.world.all(l.world.users.get(r.ID)) {
			if !within(user.ID, id.text) {
				return failure(http.StatusBadRequest, code, fmt.Sprintf("Resource %s is in use by %s and cannot be deleted.", r.ID, user.ID))
			}
		}
	}
	return response{}
}

// store saves a body, completed as its service would complete it, and records the change.
func (l *Lab) store(stamp Stamp, id armID, body Object, old *Resource) *Resource {
	service := l.service(id)
	r := &Resource{ID: id.text, Body: body, Created: stamp, Changed: stamp}
	change := Change{Stamp: stamp, Kind: Created, ID: id.text, Owner: stamp.By}
	w := &Write{ID: id.text, Name: id.name, Parent: id.parent, Body: body}
	if old != nil {
		r.Created, change.Owner, w.Old = old.Created, old.Created.By, old.Body
		r.Stopped = old.Stopped
		if l.world.get(id.text) != nil {
			change.Kind, change.Before = Updated, deepCopy(old.Body)
		}
	}
	if parent := l.world.get(id.parent); parent != nil && id.child {
		w.ParentBody = parent.Body
	}
	if old == nil {
		fillIn(body, l.implied(id))
	}
	change.Made = r.Created
	l.modifyByPolicy(id, body)
	service.complete(w, id)
	if service.Amend != nil {
		service.Amend(w.ParentBody, w)
	}
	for _, name := range service.Inline {
		l.storeInline(stamp, id.text+"/"+name, body, name)
	}
	l.world.insert(r)
	change.After = deepCopy(body)
	l.world.Changes = append(l.world.Changes, change)
	if service.Spill != nil {
		children := service.Spill(body)
		for _, path := range slices.Sorted(maps.Keys(children)) {
			child := parseID(id.text + "/" + path)
			l.store(stamp, child, children[path], l.world.get(child.text))
		}
	}
	return r
}

// storeInline makes a parent's list of children the truth: those that it leaves out are deleted.
func (l *Lab) storeInline(stamp Stamp, collection string, parent Object, name string) {
	if Lookup(parent, "properties."+name) == nil {
		return
	}
	listed := map[string]bool{}
	for _, body := range Items(parent, "properties."+name) {
		id := parseID(collection + "/" + Text(body, "name"))
		listed[id.key()] = true
		l.store(stamp, id, body, l.world.get(id.text))
	}
	for _, key := range l.world.members.get(collection) {
		if !listed[key] {
			l.destroy(stamp, key)
		}
	}
	delete(properties(parent), name)
}

// destroy removes a resource and everything under it.
func (l *Lab) destroy(stamp Stamp, id string) {
	for _, r := range l.world.where(func(r *Resource) bool { return within(r.ID, id) }) {
		service := l.service(parseID(r.ID))
		l.world.remove(r.ID)
		if service.SoftDelete {
			r.Changed = stamp
			l.world.SoftDeleted[strings.ToLower(r.ID)] = r
		}
		l.world.Changes = append(l.world.Changes, Change{
			Stamp: stamp, Kind: Deleted, ID: r.ID, Before: deepCopy(r.Body), Owner: r.Created.By, Made: r.Created,
			DataLost: service.HoldsData && !service.SoftDelete,
		})
	}
}
