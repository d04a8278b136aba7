package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/base/textio"
	"tftriage/internal/model"
)

// events holds the moments at which Terraform calls an action, by their number in planfile.proto.
var events = [...]string{1: "before_create", 2: "after_create", 3: "before_update", 4: "after_update", 5: "before_destroy", 6: "after_destroy", 7: invoked}

// invoked is the event of an action that -invoke calls.
const invoked = "invoke"

// The field numbers of ActionInvocationInstance and of its trigger.
const (
	invocationAddress, invocationTrigger, invocationInvoked = 1, 6, 7
	triggerResource, triggerEvent                           = 1, 2
)

func (r *wireReader) invocation(message []byte) (call model.Invocation) {
	for tag, f := range r.fields(message) {
		switch tag {
		case invocationAddress:
			call.Action = string(f.bytes)
		case invocationInvoked:
			call.Event = invoked
		case invocationTrigger:
			for tag, f := range r.fields(f.bytes) {
				if tag == triggerResource {
					call.Trigger = model.Address(f.bytes)
				} else if tag == triggerEvent && f.number < uint64(len(events)) {
					call.Event = events[f.number]
				}
			}
		}
	}
	return call
}

func invocationFromJSON(v model.Value) model.Invocation {
	trigger := v.Get("lifecycle_action_trigger")
	call := model.Invocation{Action: v.Get("address").Text(), Trigger: model.Address(trigger.Get("triggering_resource_address").Text())}
	// The JSON spells after_create as AfterCreate.
	spelled := textio.Key(trigger.Get("action_trigger_event").Text())
	if i := slices.IndexFunc(events[:], func(event string) bool { return textio.Key(event) == spelled }); i > 0 {
		call.Event = events[i]
	} else if !v.Get("invoke_action_trigger").IsNull() {
		call.Event = invoked
	}
	return call
}

// tidy puts what both readers add to a plan in one order, and notes each change and action that they did not understand.
func tidy(p *model.Plan) {
	slices.SortStableFunc(p.Invocations, func(a, b model.Invocation) int {
		return cmp.Or(cmp.Compare(a.Trigger, b.Trigger), strings.Compare(a.Event, b.Event), strings.Compare(a.Action, b.Action))
	})
	for _, call := range p.Invocations {
		if call.Event == "" {
			p.NotUnderstood = append(p.NotUnderstood, "the trigger of "+call.Action)
		}
	}
	for i := range p.Changes {
		if p.Changes[i].Action == model.UnknownAction {
			p.NotUnderstood = append(p.NotUnderstood, "the change to "+p.Changes[i].Label())
		}
	}
	slices.Sort(p.NotUnderstood)
	p.NotUnderstood = slices.Compact(p.NotUnderstood)
}

var fieldName = regexp.MustCompile(`^[a-z_]{1,40}$`)

// unknownField describes a key of the plan's JSON. The result is never masked, so it quotes only what looks like a field's name.
func unknownField(key string) string {
	if !fieldName.MatchString(key) {
		return "a field with an unexpected name"
	}
	return fmt.Sprintf("the field %q", key)
}
