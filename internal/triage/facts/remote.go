package facts

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// What Azure's own answers show of an object.
const (
	Read           Clue = "read"
	ReadWithState  Clue = "read_with_state"
	HasContents    Clue = "has_contents"
	Answered404    Clue = "answered_404"
	ListLacksIt    Clue = "list_lacks_it"
	ExportLacksIt  Clue = "export_lacks_it"
	ParentLacksIt  Clue = "parent_lacks_it"
	ParentIsAbsent Clue = "parent_is_absent"
	HostLacksIt    Clue = "host_lacks_it"
	AtDefault      Clue = "at_default"
	HostIsAbsent   Clue = "host_is_absent"
	SoftDeleted    Clue = "soft_deleted"
	LookupLacksIt  Clue = "lookup_lacks_it"
	WriteRunning   Clue = "write_running"
)

// What the plans and the logs show, where Azure was not asked or did not tell.
const (
	RefreshReadIt       Clue = "refresh_read_it"
	RefreshFoundItGone  Clue = "refresh_found_it_gone"
	ErrorSaysDeleted    Clue = "error_says_soft_deleted"
	CreateRefused       Clue = "create_refused"
	CreateRefusedLogged Clue = "create_refused_in_activity_log"
	DeleteCompleted     Clue = "delete_completed"
)

// Why nothing is known of an object in Azure.
const (
	NoID                Clue = "no_id"
	NoAnswer            Clue = "no_answer"
	ReadRefused         Clue = "read_refused"
	NotLookedUp         Clue = "not_looked_up"
	LookupFailed        Clue = "lookup_failed"
	StateWordUnknown    Clue = "state_word_unknown"
	SubscriptionGuessed Clue = "subscription_guessed"
)

// Remote is what Azure holds at an object's ID.
type Remote struct {
	Condition model.Condition
	// How says how the condition is known.
	How Clue
	// Resource is the object or, for an association, its host.
	Resource *model.Resource
	// Word is the resource's own word for its state, such as Succeeded. Many types have none.
	Word string
	// Mismatch says why the object is not the planned one.
	Mismatch string
}

// ReadDirectly reports whether Azure itself, and not a log or a plan, gave the object's condition.
func (o *Object) ReadDirectly() bool { return o.Remote.from == model.SourceReality }

// Seen returns the evidence for an object's condition or, where that is unknown, the reason why.
func (r *Run) Seen(o *Object) Detail {
	if remote := o.Remote.value; remote.How != "" {
		return Detail{Clue: remote.How, Text: remote.Word, Write: o.LatestWrite()}
	}
	return r.WhyUnseen(o.Target)
}

// WhyUnseen says why Azure's answers do not show whether a target exists.
func (r *Run) WhyUnseen(t resid.Target) Detail {
	switch d := r.Unanswered(t); {
	case d.Found():
		return d
	case r.Guessed(t):
		return Detail{Clue: SubscriptionGuessed, Got: subscriptionOf(t)}
	case t.Why != "" && t.AzureID == "":
		return Detail{Clue: NoID, Text: t.Why}
	}
	return Detail{Clue: NotLookedUp}
}

// Unanswered says why a read of the target told nothing, if one was tried.
func (r *Run) Unanswered(t resid.Target) Detail {
	if t.Lookup {
		if match := r.ids.Find(t); match.Problem != "" {
			return Detail{Clue: LookupFailed, Text: strings.TrimSuffix(match.Problem+". "+match.Next, ". ")}
		}
		return Detail{}
	}
	for _, path := range []string{t.AzureID, t.ListPath} {
		switch m, asked := r.azure.misses[resid.Key(path)]; {
		case !asked || path == "" || m.Absent():
		case m.Status == 0:
			return Detail{Clue: NoAnswer}
		default:
			return Detail{Clue: ReadRefused, Count: m.Status, Text: m.Code}
		}
	}
	return Detail{}
}

// observe finds what Azure holds for each object.
func (r *Run) observe() {
	for _, o := range r.Objects {
		seen := r.Look(o.Target)
		if o.Predecessor && !o.KeepsID() && !seen.Condition.Exists() && o.OpenCreate() == nil && o.LastByRun(model.VerbWrite) == nil {
			// The successor was never made, so the row is about the object that the state has.
			o.Target, o.Writes.value, seen = *o.Old, r.WritesTo(o.Old.AzureID), r.Look(*o.Old)
		}
		if o.Target.Lookup && o.Action.Creates() && (!o.InState() || o.Predecessor) {
			seen = r.pickTwin(o, seen)
		}
		if seen.How == HasContents && o.Touched() && !o.Finished() && !IsGroup(o.Target.AzureID) {
			// After an error it matters whether the object is healthy, which its contents do not tell.
			seen = Remote{}
		}
		if o.Target.Hosted && o.Action.Creates() && o.Touched() && !o.OpenCreate().Completed() && !o.InState() && !r.Guessed(o.Target) {
			if match := r.ids.Find(o.Target); match.AtDefault {
				seen = Remote{Condition: model.RealityAbsent, How: AtDefault, Resource: match.Resource}
			}
		}
		if o.Remote = (Known[Remote]{seen, model.SourceReality}); seen.How == "" {
			o.Remote = r.infer(o)
		}
		if o.Condition() == model.RealityHealthy && r.stillRunning(o) {
			o.Remote.value.Condition, o.Remote.value.How = model.RealityProvisioning, WriteRunning
		}
		if writes := o.CurrentWrites(); o.failedInOneAnswer() && len(writes) > 0 && LastWrite(writes, func(w *Write) bool { return !w.ByRun }) == nil {
			// A service that works synchronously logs no Accepted event, and nobody else can have left it Failed.
			writes[len(writes)-1].Accepted = true
		}
		if o.Remote.value.How == StateWordUnknown && o.Refreshed && (o.Finished() || !o.Touched()) {
			o.Remote.value.Condition = model.RealityHealthy
		}
		o.OldDestroyed = r.destroyedOld(o)
		o.Unrecorded = o.isUnrecorded()
	}
}

// stillRunning reports whether neither log shows the end of the run's last write to
// a recorded object. Many types have no state word, and look healthy meanwhile.
func (r *Run) stillRunning(o *Object) bool {
	if !o.InState() || o.Target.Hosted || !o.Action.Writes() || o.Finished() {
		return false
	}
	w := o.LatestWrite()
	// A final state word ends an update whose last event is late.
	return r.MayStillRun(w) && w.ByRun && (w.Verb != model.VerbWrite || o.Remote.value.Word == "")
}

// failedInOneAnswer reports whether the object is Failed after an error that a service can send once it has stored the object.
func (o *Object) failedInOneAnswer() bool {
	return o.Condition() == model.RealityFailed && !o.Target.Hosted && o.Failure != nil &&
		slices.Contains([]model.Cause{model.CauseInvalidRequest, model.CauseServiceFault, model.CauseProvisioningFailed}, o.Failure.Cause)
}

// Look says what Azure's own answers show of a target.
func (r *Run) Look(t resid.Target) Remote {
	unknown := Remote{Condition: model.RealityUnknown}
	switch seen := r.look(t); {
	case seen.How == "" || r.Guessed(t) && !seen.Condition.Exists():
		return unknown
	default:
		return seen
	}
}

// Guessed reports whether nothing from the run shows that a target's subscription is the one that it used.
func (r *Run) Guessed(t resid.Target) bool {
	if !t.SubscriptionGuessed || r.Case.Log == nil && r.Approved == nil {
		return false
	}
	return !r.subscriptions[strings.ToLower(subscriptionOf(t))]
}

// subscriptionOf returns the subscription of a target, or of the collection in which its generated name is looked for.
func subscriptionOf(t resid.Target) string {
	id, _ := resid.Parse(cmp.Or(t.AzureID, t.ListPath+"/member"))
	return id.Subscription
}

func (r *Run) look(t resid.Target) (unknown Remote) {
	if r.Case.Reality == nil || t.AzureID == "" && t.ListPath == "" && !t.Lookup {
		return unknown
	}
	if t.Lookup {
		return r.lookUp(t)
	}
	if t.DataPlane {
		if r.azure.absence(t.AzureID) != "" {
			return Remote{Condition: model.RealityAbsent, How: HostIsAbsent}
		}
		return unknown
	}
	switch match := r.ids.Find(t); {
	case match.Presence == model.Present:
		return present(match)
	case match.Presence == model.Absent:
		return Remote{Condition: model.RealityAbsent, How: HostLacksIt, Resource: match.Resource}
	case !t.Hosted && r.azure.holdsChildOf(t.AzureID):
		return Remote{Condition: model.RealityHealthy, How: HasContents}
	case !t.Hosted && r.SoftDeleted(t.AzureID) != nil:
		return Remote{Condition: model.RealitySoftDeleted, How: SoftDeleted}
	}
	if how := r.azure.absence(t.AzureID); how != "" {
		return Remote{Condition: model.RealityAbsent, How: how}
	}
	return unknown
}

// SoftDeleted returns the deleted object that still holds an ID's name, or nil.
func (r *Run) SoftDeleted(azureID string) *model.SoftDeleted {
	return r.azure.softDeleted[resid.Key(azureID)]
}

func present(match resid.Match) Remote {
	seen := Remote{Condition: model.RealityHealthy, How: Read, Resource: match.Resource, Mismatch: match.Mismatch}
	if match.Resource != nil {
		state := restype.StateOf(match.Resource)
		if seen.Condition, seen.Word = state.Condition, state.Word; state.Condition != model.RealityHealthy {
			seen.How = ReadWithState
		}
		if state.Condition == model.RealityUnknown {
			seen.How = StateWordUnknown
		}
	}
	return seen
}

// HostCondition returns the condition of an association's host, where that was read.
func (o *Object) HostCondition() model.Condition {
	if !o.Target.Hosted || o.Resource() == nil {
		return model.RealityUnknown
	}
	return restype.StateOf(o.Resource()).Condition
}

// AskedAzure reports whether Azure's own answers bear on the change. A listing of something else does not count.
func (r *Run) AskedAzure() bool {
	writesToARM := slices.ContainsFunc(r.Objects, func(o *Object) bool { return o.Action.Writes() && o.InARM() })
	if r.Case.Reality == nil {
		return (r.Approved != nil || r.Fresh != nil) && !writesToARM && r.Collected()
	}
	// Before a first deployment has made anything, there is nothing to list.
	nothingYet := r.azure.exported && len(r.Case.Reality.Resources) == 0 && r.HasState() && len(r.Case.State.Objects) == 0
	return !writesToARM || nothingYet || slices.ContainsFunc(r.Objects, func(o *Object) bool { return r.look(o.Target).How != "" })
}

// OnlyAnExportLacks reports whether a saved listing, which may have been filtered, is all that shows the object absent.
func (r *Run) OnlyAnExportLacks(o *Object) bool {
	deleted := len(o.Writes.value) > 0 && len(o.CurrentWrites()) == 0
	return r.azure.exported && !o.Target.Hosted && !deleted && !r.azure.misses[resid.Key(o.Target.AzureID)].Absent()
}
