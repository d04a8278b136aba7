package standin

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
)

// PolicyIdentity is the managed identity of every policy assignment.
const PolicyIdentity Identity = "policy-assignment"

// Assignment is a policy that changes or adds to what is written. A deny policy is the fault Policy.
type Assignment struct {
	// Scope and Type pick the objects. With no Scope it applies everywhere, and with no Type to every top-level resource.
	Scope, Type string
	// Modify is JSON that replaces those parts of each write's body, with no event of its own.
	Modify string
	// Deploy is a path below the object's ID. If nothing is there Delay after a write has
	// succeeded, PolicyIdentity puts Body there, as deployIfNotExists does.
	Deploy, Body string
	Delay        time.Duration
}

// deployment is what a deployIfNotExists policy has yet to do.
type deployment struct {
	Due      time.Time
	ID, Body string
}

// Assign puts policies in force for later writes. They are part of a snapshot, and Lift leaves them.
func (l *Lab) Assign(policies ...Assignment) {
	defer l.enter()()
	l.world.Assignments = append(l.world.Assignments, policies...)
}

func (a Assignment) covers(id armID) bool {
	return within(id.text, a.Scope) && (a.Type == "" && id.tracked() || id.is(a.Type))
}

func (l *Lab) modifyByPolicy(id armID, body Object) {
	for _, a := range l.world.Assignments {
		if a.covers(id) {
			overwrite(body, literal(a.Modify))
		}
	}
}

// overwrite copies each value of from into o, at any depth.
func overwrite(o, from Object) {
	for name, value := range from {
		have, isObject := o[name].(Object)
		if inner, fromObject := value.(Object); isObject && fromObject {
			overwrite(have, inner)
		} else {
			o[name] = value
		}
	}
}

func (l *Lab) scheduleDeployments(op *operation) {
	for _, a := range l.world.Assignments {
		if a.Deploy != "" && a.covers(parseID(op.ID)) && op.By != PolicyIdentity {
			l.world.Deployments = append(l.world.Deployments, deployment{op.At.Add(a.Delay), op.ID + "/" + a.Deploy, cmp.Or(a.Body, "{}")})
		}
	}
}

// deployByPolicy makes the deployments that are due. Each is logged as a template
// deployment and the write that it makes, under one correlation ID.
func (l *Lab) deployByPolicy() {
	for _, d := range slices.Clone(l.world.Deployments) {
		if l.now().Before(d.Due) {
			continue
		}
		l.world.Deployments = slices.DeleteFunc(l.world.Deployments, func(other deployment) bool { return other == d })
		id := parseID(d.ID)
		if l.world.get(d.ID) != nil || !l.exists(id.parent) {
			continue
		}
		c := directCall(PolicyIdentity, http.MethodPut, d.ID, d.Body)
		template := l.newOperation(c)
		template.ID = id.groupID() + "/providers/Microsoft.Resources/deployments/PolicyDeployment_" + uuid.NewString()[:8]
		l.log(template, "Started", 0, nil)
		l.write(c)
		template.At = l.now()
		l.log(template, succeeded, 0, nil)
	}
}
