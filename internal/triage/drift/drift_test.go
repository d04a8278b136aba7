package drift_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage/drift"
)

const group = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/rg"

// object is a constructed stack of one resource: its attributes in the state, in Azure ("" for gone) and in the configuration.
type object struct {
	address              model.Address
	state, azure, config string
	by                   string
}

func (o object) build() *model.Case {
	id := group + "/providers/Microsoft.Network/networkSecurityGroups/nsg"
	value := func(attrs string) model.Value {
		if attrs == "" {
			return "null"
		}
		return model.Value(fmt.Sprintf(`{"id":%q,%s}`, id, attrs))
	}
	slot := model.Slot{Address: o.address}
	fresh := model.Change{Slot: slot, Action: model.NoOp, Before: value(o.azure), After: value(o.config)}
	change := model.Change{Slot: slot, Action: model.Update, Before: value(o.state), After: value(o.azure)}
	event := model.Event{At: time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC), ResourceID: strings.ToUpper(id), Verb: model.VerbWrite, Status: model.EventSucceeded, Caller: o.by}
	switch {
	case o.azure == "":
		fresh.Action, change.Action, event.Verb = model.Create, model.Delete, model.VerbDelete
	case o.azure != o.config:
		fresh.Action = model.Update
	}
	c := &model.Case{
		State:    &model.State{Objects: []model.Object{{Slot: slot, ID: id, Attrs: value(o.state)}}},
		Replan:   &model.Plan{Changes: []model.Change{fresh}},
		Activity: &model.ActivityLog{},
	}
	if o.state != o.azure {
		c.Replan.Drift = []model.Change{change}
	}
	if o.by != "" {
		c.Activity.Events = []model.Event{event}
	}
	return c
}

func TestExamine(t *testing.T) {
	const (
		nsg, disk        = "azurerm_network_security_group.web", "azurerm_managed_disk.data"
		a, b, c          = `"tags":{"env":"a"}`, `"tags":{"env":"b"}`, `"tags":{"env":"c"}`
		person           = "admin@example.com"
		noRule, withRule = `"security_rule":[]`, `"security_rule":[{"name":"rdp"}]`
	)
	for name, tc := range map[string]struct {
		object
		policy  drift.Policy
		want    drift.Recommendation
		pending int
	}{
		"clean":                      {object: object{nsg, a, a, a, ""}},
		"null to empty":              {object: object{nsg, `"tags":null`, `"tags":{}`, `"tags":{}`, ""}},
		"merged, not applied":        {object: object{nsg, a, a, b, ""}, pending: 1},
		"edited":                     {object: object{nsg, a, b, a, person}, want: drift.Revert},
		"deleted":                    {object: object{nsg, a, "", a, person}, want: drift.Revert},
		"edited, and merged alike":   {object: object{nsg, a, b, b, person}, want: drift.Accept},
		"edited, and merged apart":   {object: object{nsg, a, b, c, person}, want: drift.Review, pending: 1},
		"edited by nobody known":     {object: object{nsg, a, b, a, ""}, want: drift.Review},
		"data edited":                {object: object{disk, a, b, a, person}, want: drift.Review},
		"data deleted":               {object: object{disk, a, "", a, person}, want: drift.Review},
		"a rule that nobody manages": {object: object{nsg, noRule, withRule, withRule, person}, want: drift.Review},
		"a rule among inline ones":   {object: object{nsg, noRule, withRule, noRule, person}, want: drift.Revert},
		"critical":                   {object{nsg, a, b, a, person}, drift.Policy{Critical: []string{"azurerm_network_*"}}, drift.Review, 0},
		"by the pipeline":            {object{nsg, a, b, a, person}, drift.Policy{PipelineIdentities: []string{"ADMIN@example.com"}}, drift.Review, 0},
		"in a window":                {object{nsg, a, b, a, person}, drift.Policy{InDeployWindow: func(time.Time) bool { return true }}, drift.Review, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := drift.Examine(tc.build(), "stack", tc.policy)
			if len(s.Pending) != tc.pending {
				t.Errorf("pending %+v, want %d", s.Pending, tc.pending)
			}
			if tc.want == "" {
				if s.Status != drift.Clean {
					t.Errorf("not clean: %+v", s)
				}
				return
			}
			if s.Status != drift.Drifted || len(s.Findings) != 1 {
				t.Fatalf("want one finding: %+v", s)
			}
			if f := s.Findings[0]; f.Recommendation != tc.want || f.By != tc.by || (f.Command == "") != (tc.want == drift.Review) {
				t.Errorf("want %s by %q: %+v", tc.want, tc.by, f)
			}
		})
	}
}

func TestAStackThatCannotBePlannedIsNotClean(t *testing.T) {
	unplanned := object{"azurerm_subnet.a", `"a":1`, `"a":1`, `"a":1`, ""}.build()
	unplanned.Replan, unplanned.Gaps = nil, []model.Gap{{Source: model.SourceReplan, Cause: "no binary", Next: "install it"}}
	failed := drift.Examine(unplanned, "a", drift.Policy{})
	if failed.Status != drift.Failed || failed.Error != "no binary" {
		t.Errorf("got %+v", failed)
	}
	drifted := drift.Examine(object{"azurerm_subnet.a", `"a":1`, `"a":2`, `"a":1`, ""}.build(), "b", drift.Policy{})
	const want = "DRIFT: 1 change outside Terraform, in 1 of 2 stacks. NOT CHECKED: 1 of 2 stacks."
	if r := drift.Summarise([]drift.Stack{failed, drifted}); r.Status != drift.Failed || r.Summary != want {
		t.Errorf("got %s: %s", r.Status, r.Summary)
	}
}
