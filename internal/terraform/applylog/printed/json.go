package printed

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"tftriage/internal/base/lazy"
	"tftriage/internal/model"
)

// JSON reads the messages of `plan -json` or `apply -json`, from the first on.
type JSON struct {
	plan          model.Plan
	whole, broken bool
}

var (
	actionByWord = map[string]model.Action{
		"noop": model.NoOp, "move": model.NoOp, "import": model.NoOp, "remove": model.Forget,
		"create": model.Create, "update": model.Update, "replace": model.Replace, "delete": model.Delete,
	}
	reasonByWord = map[string]string{
		"tainted": "replace_because_tainted", "requested": "replace_by_request",
		"replace_triggered_by": "replace_by_triggers", "cannot_update": "replace_because_cannot_update",
	}
	wordStart = lazy.Regexp(`\B[A-Z]`)
)

// Take reads one message of the given type.
func (j *JSON) Take(kind, message string) {
	switch kind {
	case "planned_change":
		j.takeChange(gjson.Get(message, "change"))
	case "planned_action_invocation":
		call := gjson.Get(message, "invocation")
		j.plan.Invocations = append(j.plan.Invocations, model.Invocation{
			Action:  strings.Clone(call.Get("action_addr.addr").Str),
			Trigger: address(call.Get("lifecycle_trigger.triggering_resource.addr").Str),
			Event:   Event(call.Get("lifecycle_trigger.triggering_event").Str),
		})
	case "change_summary":
		if gjson.Get(message, "changes.operation").Str == "plan" {
			j.whole = true
			j.broken = j.broken || !agrees(&j.plan, gjson.Get(message, `\@message`).Str)
		}
	case "apply_start", "action_start":
		// The apply of a saved plan lists its changes with no summary.
		j.whole = j.whole || len(j.plan.Changes) > 0
	}
}

// Event spells an action's event as the configuration does: AfterCreate is after_create.
func Event(name string) string {
	return strings.Clone(strings.ToLower(wordStart().ReplaceAllString(name, "_$0")))
}

func (j *JSON) takeChange(change gjson.Result) {
	word, reason := change.Get("action").Str, change.Get("reason").Str
	c := model.Change{
		Slot:      model.Slot{Address: address(change.Get("resource.addr").Str)},
		Reason:    cmp.Or(reasonByWord[reason], strings.Clone(reason)),
		Importing: change.Get("importing").IsObject(),
	}
	if from := change.Get("previous_resource.addr"); from.Exists() {
		c.MovedFrom = address(from.Str)
	}
	if id := change.Get("importing.id").Str; !isMasked(id) {
		c.ImportID = strings.Clone(id)
	}
	var known bool
	switch c.Action, known = actionByWord[word]; {
	case word == "read" || word == "open" || c.Address.IsData():
	case c.Address == "" || word == "":
		j.broken = true
	case !known:
		j.plan.NotUnderstood = append(j.plan.NotUnderstood, "the change "+word+" of "+string(c.Address))
	default:
		j.plan.Changes = append(j.plan.Changes, c)
	}
}

// Plan returns nil unless the list of changes was seen to end, and none was lost.
func (j *JSON) Plan() *model.Plan {
	if !j.whole || j.broken {
		return nil
	}
	j.plan.Printed = model.PrintedJSON
	return &j.plan
}
