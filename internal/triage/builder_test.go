package triage_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// The cases in these tests are constructed. Each starts as a first apply that has done nothing yet.

const (
	group    = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/rg-shop"
	pipeline = "aaaaaaaa-0000-0000-0000-000000000001"
	stranger = "bbbbbbbb-0000-0000-0000-000000000002"
	runID    = "cccccccc-0000-0000-0000-000000000003"
	otherRun = "dddddddd-0000-0000-0000-000000000004"
	lineage  = "eeeeeeee-0000-0000-0000-000000000005"
)

var (
	started = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
	failed  = started.Add(time.Minute)
)

// thing is a resource of the test stack.
type thing struct {
	address model.Address
	armType string
	name    string
	extra   string
}

var (
	rg       = thing{address: "azurerm_resource_group.main", name: "rg-shop"}
	nsg      = thing{address: "azurerm_network_security_group.web", armType: "Microsoft.Network/networkSecurityGroups", name: "nsg-web"}
	vnet     = thing{address: `module.net["a.b"].azurerm_virtual_network.this[0]`, armType: "Microsoft.Network/virtualNetworks", name: "vnet-shop"}
	disk     = thing{address: "azurerm_managed_disk.data", armType: "Microsoft.Compute/disks", name: "disk-data"}
	routes   = thing{address: "azurerm_route_table.egress", armType: "Microsoft.Network/routeTables", name: "rt"}
	route    = thing{address: "azurerm_route.default", armType: "Microsoft.Network/routeTables/rt/routes", name: "default"}.with(`"route_table_name":"rt"`)
	identity = thing{address: "azurerm_user_assigned_identity.api", armType: "Microsoft.ManagedIdentity/userAssignedIdentities", name: "id-api-x7k2"}
	// The provider creates a server with several calls, and cannot read its password back.
	server = thing{address: "azurerm_postgresql_flexible_server.db", armType: "Microsoft.DBforPostgreSQL/flexibleServers", name: "pg"}
	// tftriage cannot look a release up.
	release = thing{address: "helm_release.app", name: "app"}
)

func (t thing) slot() model.Slot { return model.Slot{Address: t.address} }

func (t thing) id() string {
	if t.armType == "" {
		return group
	}
	return group + "/providers/" + t.armType + "/" + t.name
}

func (t thing) with(extra string) thing { t.extra = "," + extra; return t }

func (t thing) named(name string) thing { t.name = name; return t }

func (t thing) planned() model.Value {
	return model.Value(fmt.Sprintf(`{"location":"westeurope","name":%q,"resource_group_name":"rg-shop"%s}`, t.name, t.extra))
}

func (t thing) recorded() model.Value {
	return model.Value(fmt.Sprintf(`{"id":%q,`, t.id())) + t.planned()[1:]
}

type builder struct{ *model.Case }

func newCase() builder {
	b := builder{&model.Case{
		Name:     "inc",
		Context:  model.Context{Commit: "abc123", Workspace: "default", BackendKey: "shop.tfstate", Identity: pipeline, StartedAt: started, FailedAt: failed},
		Plan:     &model.Plan{Timestamp: started.Add(-time.Minute), Saved: &model.SavedPlan{Stamp: model.Stamp{Lineage: lineage, Serial: 4}, Workspace: "default"}},
		Log:      &model.ApplyLog{Attempts: 1, Ended: true},
		State:    &model.State{Stamp: model.Stamp{Lineage: lineage, Serial: 5}},
		Lock:     &model.Lock{},
		Config:   &model.Config{Resources: map[model.Address]model.Block{}},
		Activity: &model.ActivityLog{},
		Reality:  &model.Reality{},
		Replan:   &model.Plan{Timestamp: failed.Add(time.Minute)},
	}}
	return b.plans(rg, model.NoOp).records(rg).holds(rg, "Succeeded").replans(rg, model.NoOp)
}

func change(from, to thing, action model.Action) model.Change {
	ch := model.Change{Slot: to.slot(), Action: action, Before: from.recorded(), After: to.recorded()}
	if action == model.Create {
		ch.Before = "null"
	}
	if action.Creates() {
		ch.After, ch.AfterUnknown = to.planned(), `{"id":true}`
	}
	return ch
}

func (b builder) plans(t thing, action model.Action) builder { return b.plansChange(t, t, action) }

func (b builder) plansChange(from, to thing, action model.Action, forcedBy ...string) builder {
	ch := change(from, to, action)
	ch.ReplacePaths = forcedBy
	b.Plan.Changes = append(b.Plan.Changes, ch)
	return b
}

func (b builder) replans(t thing, action model.Action) builder { return b.replansChange(t, t, action) }

func (b builder) replansChange(from, to thing, action model.Action) builder {
	b.Replan.Changes = slices.DeleteFunc(b.Replan.Changes, func(ch model.Change) bool { return ch.Slot == to.slot() })
	b.Replan.Changes = append(b.Replan.Changes, change(from, to, action))
	return b
}

func (b builder) refreshFindsGone(t thing) builder {
	b.Replan.Drift = append(b.Replan.Drift, change(t, t, model.Delete))
	return b
}

func (b builder) records(t thing) builder {
	b.State.Objects = append(b.State.Objects, model.Object{Slot: t.slot(), ID: t.id(), Attrs: t.recorded()})
	return b
}

func (b builder) lastObject() *model.Object { return &b.State.Objects[len(b.State.Objects)-1] }

func (b builder) holds(t thing, state string) builder {
	b.Reality.Resources = append(b.Reality.Resources, model.Resource{
		ID: t.id(), Type: t.armType, Via: model.ViaGet, ProvisioningState: state,
		Body: model.Value(fmt.Sprintf(`{"id":%q,"name":%q,"location":"westeurope"}`, t.id(), t.name)),
	})
	if t.address == server.address {
		b.lastResource().Body = model.Value(fmt.Sprintf(`{"location":"westeurope","properties":{"state":%q}}`, state))
		b.lastResource().ProvisioningState = ""
	}
	// A collection lists the children of whatever is Failed.
	for _, children := range restype.Of(t.address, "").Children {
		if state == "Failed" {
			b.Reality.Listings = append(b.Reality.Listings, model.Listing{Via: model.ViaList, Path: t.id() + "/" + children, Complete: true})
		}
	}
	return b
}

func (b builder) lastResource() *model.Resource {
	return &b.Reality.Resources[len(b.Reality.Resources)-1]
}

func (b builder) answers(t thing, status int, code string) builder {
	b.Reality.Misses = append(b.Reality.Misses, model.Miss{ID: t.id(), Status: status, Code: code})
	return b
}

func (b builder) lacks(t thing) builder { return b.answers(t, 404, "ResourceNotFound") }

func (b builder) logs(t thing, action model.Action, outcome model.Outcome) builder {
	op := model.Operation{Slot: t.slot(), Action: action, Outcome: outcome, Attempt: b.Log.Attempts}
	if outcome == model.Completed || action != model.Create {
		op.ID = t.id()
	}
	b.Log.Operations = append(b.Log.Operations, op)
	return b
}

func (b builder) fails(t thing, action model.Action, cause model.Cause, stage model.Stage) builder {
	b.Log.Failures = append(b.Log.Failures, model.Failure{Slot: t.slot(), Cause: cause, Stage: stage, Attempt: b.Log.Attempts})
	return b.logs(t, action, model.Failed)
}

func (b builder) runFails(cause model.Cause) builder {
	b.Log.Failures = append(b.Log.Failures, model.Failure{Cause: cause, Attempt: b.Log.Attempts})
	return b
}

// writes logs an Azure operation that began at an offset from the run's start, in the casing that Azure likes.
func (b builder) writes(t thing, caller, correlation string, at time.Duration, statuses ...model.EventStatus) builder {
	for i, status := range append([]model.EventStatus{model.EventStarted}, statuses...) {
		b.Activity.Events = append(b.Activity.Events, model.Event{
			At: started.Add(at + time.Duration(i)*time.Second), ResourceID: strings.ToUpper(t.id()), Verb: model.VerbWrite,
			Status: status, Caller: caller, ObjectID: caller, CorrelationID: correlation,
		})
	}
	slices.SortStableFunc(b.Activity.Events, func(x, y model.Event) int { return x.At.Compare(y.At) })
	return b
}

func (b builder) runWrites(t thing, statuses ...model.EventStatus) builder {
	return b.writes(t, pipeline, runID, 10*time.Second, statuses...)
}

// converges adds a create that went well from end to end.
func (b builder) converges(t thing) builder {
	return b.plans(t, model.Create).logs(t, model.Create, model.Completed).runWrites(t, model.EventAccepted, model.EventSucceeded).
		records(t).holds(t, "Succeeded").replans(t, model.NoOp)
}

// wants adds a create that the state lacks.
func (b builder) wants(t thing) builder { return b.plans(t, model.Create).replans(t, model.Create) }

// killed makes the run one that died without saving, and left its lock.
func (b builder) killed() builder {
	b.Log.Ended, b.State.Serial = false, 4
	b.Lock = &model.Lock{Held: true, ID: "lock-1", Operation: "OperationTypeApply", Who: "runner@agent", Created: started.Add(time.Second)}
	return b
}

func (b builder) collectedAfter(d time.Duration) builder {
	b.Replan.Timestamp = failed.Add(d)
	return b
}

func (b builder) states(kind model.StatementKind, subject string) builder {
	b.Statements = append(b.Statements, model.Statement{Kind: kind, Subject: subject, By: "on-call", At: failed.Add(time.Hour), Reason: "checked"})
	return b
}

func (b builder) edit(f func(builder)) builder { f(b); return b }

// conflict is a run that a passing 409 stopped: the one kind that is safe at once.
func conflict() builder {
	return newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseConflict, model.Refused).
		runWrites(vnet, model.EventFailed).lacks(vnet)
}

// lostPoll is a run whose create Azure accepted and finished.
func lostPoll() builder {
	return newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseAuthExpired, model.Accepted).holds(vnet, "Succeeded")
}

// found is a run whose create ended "already exists".
func found() builder {
	return newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseAlreadyExists, model.NotSent).holds(vnet, "Succeeded")
}

// inFlight is a run that was killed during a create.
func inFlight() builder {
	return newCase().wants(vnet).logs(vnet, model.Create, model.InFlight).killed()
}

// leftFailed is a run whose create Azure accepted, and ended Failed.
func leftFailed(t thing) builder {
	return newCase().converges(nsg).wants(t).fails(t, model.Create, model.CauseProvisioningFailed, model.Accepted).
		runWrites(t, model.EventAccepted, model.EventFailed).holds(t, "Failed")
}

// keeps adds an object that the run leaves alone.
func (b builder) keeps(t thing) builder {
	return b.plans(t, model.NoOp).records(t).holds(t, "Succeeded").replans(t, model.NoOp)
}

// deletes is writes for a delete.
func (b builder) deletes(t thing, caller, correlation string, at time.Duration, statuses ...model.EventStatus) builder {
	b.writes(t, caller, correlation, at, statuses...)
	for i, e := range b.Activity.Events {
		if since := e.At.Sub(started.Add(at)); e.ResourceID == strings.ToUpper(t.id()) && since >= 0 && since <= time.Duration(len(statuses))*time.Second {
			b.Activity.Events[i].Verb = model.VerbDelete
		}
	}
	return b
}

// collected makes the case one that tftriage collected a minute after the failure.
func (b builder) collected(checkout model.Checkout) builder {
	at := failed.Add(time.Minute)
	b.Collection = &model.Collection{StartedAt: at, FinishedAt: at, StateAtEnd: &b.State.Stamp, Checkout: checkout}
	return b
}

func (b builder) declares(t thing, block model.Block) builder {
	b.Config.Resources[t.address.Block()] = block
	return b
}

// approves stores the fresh plan as one that a person has approved.
func (b builder) approves() builder {
	amended := *b.Replan
	amended.Changes = slices.Clone(amended.Changes)
	b.Amended = &amended
	return b.states(model.Approved, "")
}

// printed moves the approved plan into the log, as `apply -auto-approve` prints it.
func (b builder) printed(form model.Printed) builder {
	p := &model.Plan{Printed: form}
	for _, ch := range b.Plan.Changes {
		if !ch.Before.IsNull() {
			b.Log.Refreshed = append(b.Log.Refreshed, model.Object{Slot: ch.Slot, ID: ch.Before.Get("id").Text()})
		}
		if form == model.PrintedJSON {
			ch = model.Change{Slot: ch.Slot, Action: ch.Action}
		}
		if ch.Action != model.NoOp {
			p.Changes = append(p.Changes, ch)
		}
	}
	b.Plan, b.Log.Plan = nil, p
	return b
}

func (b builder) lastFresh() *model.Change { return &b.Replan.Changes[len(b.Replan.Changes)-1] }

func (b builder) lastPlanned() *model.Change { return &b.Plan.Changes[len(b.Plan.Changes)-1] }

func (b builder) lastFailure() *model.Failure { return &b.Log.Failures[len(b.Log.Failures)-1] }
