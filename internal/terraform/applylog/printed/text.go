// Package printed reads the plan that Terraform or OpenTofu prints in a log,
// as text or as -json lines. A plan that is not whole gives no result.
package printed

import (
	"cmp"
	"strconv"
	"strings"

	"tftriage/internal/base/lazy"
	"tftriage/internal/model"
)

// Text reads the lines that follow "Terraform will perform the following actions:".
type Text struct {
	plan model.Plan
	// change is the one whose heading was read last.
	change model.Change
	body   *bodyReader
	// isResource is true if the open body is a resource's, and not a data source's or an action's.
	isResource bool
	// when is "before" or "after", inside a change's list of actions.
	when  string
	whole bool
}

// Plan returns nil unless the plan's last line was read, and agrees with the changes above it.
func (t *Text) Plan() *model.Plan {
	if !t.whole {
		return nil
	}
	t.plan.Printed = model.PrintedText
	return &t.plan
}

// Take reads one line, without colour. It returns false once the plan has ended or broken off.
func (t *Text) Take(raw string) bool {
	if t.body != nil {
		if strings.TrimSpace(raw) != "" && !t.body.take(raw) {
			return false
		}
		t.endBody()
		return true
	}
	text := strings.TrimSpace(raw)
	switch {
	case text == "":
		return true
	case strings.HasPrefix(text, "# "):
		return t.takeComment(text[len("# "):])
	case strings.HasPrefix(text, "Plan: "):
		t.whole = t.change.Address == "" && agrees(&t.plan, text)
		return false
	}
	return t.takeOpening(text)
}

var (
	headingPattern = lazy.Regexp(`^((?:[^ "]|"(?:[^"\\]|\\.)*")+)(?: \(deposed object (\w+)\))? ((?:will|must|is|has) .*)$`)
	openingPattern = lazy.Regexp(`^(\S{0,3}) *(resource|data|action|ephemeral) "([^"]+)" "([^"]+)" \{(\}?)`)
	countPattern   = lazy.Regexp(`(\d+) to (\w+)`)
)

// reasons gives a plan's action_reason for the words that stand for it.
var reasons = [...]struct{ words, reason string }{
	{"is tainted, so", "replace_because_tainted"}, {"replaced, as requested", "replace_by_request"},
	{"changes in replace_triggered_by", "replace_by_triggers"}, {"must be replaced", "replace_because_cannot_update"},
	{"(because index ", "delete_because_count_index"}, {"(because key ", "delete_because_each_key"},
	{"(because resource ", "delete_because_wrong_repetition"}, {" was moved to ", "delete_because_no_move_target"},
	{"(because module.", "delete_because_no_module"}, {"(because ", "delete_because_no_resource_config"},
}

func reasonIn(text string) string {
	for _, r := range reasons {
		if strings.Contains(text, r.words) {
			return r.reason
		}
	}
	return ""
}

// takeComment reads a change's heading, or one of the notes under it.
func (t *Text) takeComment(text string) bool {
	c := &t.change
	if when, ok := strings.CutPrefix(text, "Actions to be invoked "); ok {
		when, _, _ = strings.Cut(when, " ")
		t.when = strings.Clone(when)
		return len(t.plan.Changes) > 0
	}
	if from, ok := strings.CutPrefix(text, "(moved from "); ok {
		c.MovedFrom = address(strings.TrimSuffix(from, ")"))
		return c.MovedFrom != ""
	}
	if id, ok := strings.CutPrefix(text, `(imported from "`); ok || text == "(will be imported first)" {
		if c.Importing = true; ok && !isMasked(id) {
			c.ImportID = strings.Clone(strings.TrimSuffix(id, `")`))
		}
		return true
	}
	m := headingPattern().FindStringSubmatch(text)
	if m == nil || text[0] == '(' {
		c.Reason = cmp.Or(c.Reason, reasonIn(text))
		return true
	}
	if c.Address != "" {
		return false
	}
	*c = model.Change{Slot: model.Slot{Address: address(m[1]), Deposed: strings.Clone(m[2])}, Reason: reasonIn(m[3]), Importing: m[3] == "will be imported"}
	if to, moved := strings.CutPrefix(m[3], "has moved to "); moved {
		c.MovedFrom, c.Address, c.Reason = c.Address, address(to), ""
	}
	t.when = ""
	return c.Address != "" || strings.HasPrefix(m[1], "ephemeral.") || strings.Contains(m[1], ".ephemeral.")
}

// address returns "" for text that is no address, as where a CI system has masked a part of it.
func address(text string) model.Address {
	a, _ := model.ParseAddress(text)
	if isMasked(text) {
		return ""
	}
	return a
}

var actionBySign = map[string]model.Action{
	"": model.NoOp, "+": model.Create, "~": model.Update, "!": model.Update, "-": model.Delete, ".": model.Forget,
	"-/+": model.Replace, "+/-": model.ReplaceCreateFirst,
}

func (t *Text) takeOpening(text string) bool {
	m := openingPattern().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	t.body, t.isResource = newBodyReader(m[5] != ""), m[2] == "resource"
	switch m[2] {
	case "action":
		if t.when == "" {
			return false
		}
		trigger := t.plan.Changes[len(t.plan.Changes)-1]
		event := t.when + "_update"
		if trigger.Action.Creates() {
			event = t.when + "_create"
		}
		// An action is declared in the module of the resource that calls it.
		name := strings.TrimPrefix(trigger.Address.Module()+".action."+m[3]+"."+m[4], ".")
		t.plan.Invocations = append(t.plan.Invocations, model.Invocation{Action: name, Trigger: trigger.Address, Event: event})
	case "resource":
		if t.change.Address.Type() != m[3] {
			return false
		}
		var known bool
		if t.change.Action, known = actionBySign[m[1]]; !known {
			// The other signs forget an object and create its successor.
			t.change.Action = model.Create
			t.plan.NotUnderstood = append(t.plan.NotUnderstood, "the change "+m[1]+" of "+string(t.change.Address))
		}
	}
	t.endBody()
	return true
}

func (t *Text) endBody() {
	if !t.body.isDone() {
		return
	}
	if c := t.change; t.isResource {
		t.body.fill(&c)
		if c.Importing && c.ImportID == "" {
			c.ImportID = c.Before.Get("id").Text()
		}
		t.plan.Changes = append(t.plan.Changes, c)
	}
	t.change, t.body = model.Change{}, nil
}

// agrees checks the changes against "Plan: 1 to add, 0 to change, 0 to destroy."
func agrees(plan *model.Plan, summary string) bool {
	counts := map[string]int{"invoke": len(plan.Invocations)}
	for i := range plan.Changes {
		c := &plan.Changes[i]
		for verb, counted := range map[string]bool{
			"add": c.Action.Creates(), "change": c.Action == model.Update, "destroy": c.Action.Destroys(), "import": c.Importing,
		} {
			if counted {
				counts[verb]++
			}
		}
	}
	stated := map[string]int{}
	for _, m := range countPattern().FindAllStringSubmatch(summary, -1) {
		stated[m[2]], _ = strconv.Atoi(m[1]) // a count too large for an int agrees with nothing
	}
	// An action that -invoke calls is printed after this line.
	if stated["invoke"] > counts["invoke"] {
		plan.NotUnderstood = append(plan.NotUnderstood, "an action that no resource calls")
	}
	_, complete := stated["destroy"]
	return complete && stated["add"] == counts["add"] && stated["change"] == counts["change"] &&
		stated["destroy"] == counts["destroy"] && stated["import"] == counts["import"]
}
