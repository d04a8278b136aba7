package applylog

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// takeAction reads "Action started: ADDRESS (triggered by RESOURCE)" and the lines that end a Terraform action. event, such as
// after_create, is "" unless the log is -json.
func (u *unit) takeAction(l line, text, event string) bool {
	text, ok := strings.CutPrefix(text, "Action ")
	if !ok {
		return false
	}
	verb, rest, _ := strings.Cut(text, ": ")
	inModule := strings.HasPrefix(rest, "module.") && strings.Contains(rest, ".action.")
	if !inModule && !strings.HasPrefix(rest, "action.") {
		return false
	}
	outcome := map[string]model.Outcome{"started": model.InFlight, "complete": model.Completed, "failed": model.Failed, "errored": model.Failed}[verb]
	if outcome == "" {
		return false
	}
	rest, _, _ = strings.Cut(rest, " - ")
	name, trigger, _ := strings.Cut(rest, " (triggered by ")
	call := model.Invocation{Action: strings.Clone(name), Event: event, Outcome: outcome}
	if address, _, valid := cutAddress(trigger); valid {
		call.Trigger = model.Address(strings.Clone(string(canonical(model.Address(address)))))
	}
	u.p.terraform = true
	a := u.current()
	if a == nil || outcome == model.InFlight && (u.expecting || a.isOver()) {
		a = u.newAttempt()
	}
	a.saw(parseStamp(l.stamp))
	const lookBack = 256
	recent := a.invocations[max(0, len(a.invocations)-lookBack):]
	at := slices.IndexFunc(recent, func(open model.Invocation) bool {
		return open.Outcome == model.InFlight && open.Action == call.Action && open.Trigger == call.Trigger
	})
	switch {
	case outcome != model.InFlight && at >= 0:
		recent[at].Outcome = outcome
	case u.p.spendOnContext(operationSize + len(rest)):
		a.invocations = append(a.invocations, call)
	default:
		u.p.memory.omitted++
	}
	return true
}
