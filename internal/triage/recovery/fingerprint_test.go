package recovery

import (
	"strings"
	"testing"

	"tftriage/internal/model"
)

func TestAnApprovalCoversOnlyTheSameChanges(t *testing.T) {
	plan := func(edit func(*model.Plan, *model.Change)) *model.Plan {
		p := &model.Plan{Changes: []model.Change{{
			Slot: model.Slot{Address: "azurerm_mssql_server.db"}, Action: model.Update,
			Before:         `{"etag":"1","tls":"1.0","tags":{"old":"x"},"login":[{"password":"a"}],"key":"k"}`,
			After:          `{"etag":"1","tls":"1.2","tags":{},"login":[{"password":"b"}],"key":"k"}`,
			AfterSensitive: `{"login":true,"key":true}`,
		}}}
		edit(p, &p.Changes[0])
		return p
	}
	swap := func(v *model.Value, from, to string) { *v = model.Value(strings.Replace(string(*v), from, to, 1)) }
	approved := Fingerprints(plan(func(*model.Plan, *model.Change) {}))
	for name, test := range map[string]struct {
		edit    func(*model.Plan, *model.Change)
		covered bool
	}{
		"less work":                     {func(_ *model.Plan, ch *model.Change) { ch.Action = model.NoOp }, true},
		"a value that it leaves alone":  {func(_ *model.Plan, ch *model.Change) { swap(&ch.Before, `"1"`, `"2"`); swap(&ch.After, `"1"`, `"2"`) }, true},
		"a secret, which is not hashed": {func(_ *model.Plan, ch *model.Change) { swap(&ch.After, `"b"`, `"c"`) }, true},
		"one more secret that changes":  {func(_ *model.Plan, ch *model.Change) { swap(&ch.After, `"k"`, `"l"`) }, false},
		"another new value":             {func(_ *model.Plan, ch *model.Change) { swap(&ch.After, "1.2", "1.1") }, false},
		"a hotfix to the old value":     {func(_ *model.Plan, ch *model.Change) { swap(&ch.Before, "1.0", "1.3") }, false},
		"one more tag to remove":        {func(_ *model.Plan, ch *model.Change) { swap(&ch.Before, `"old"`, `"new":"y","old"`) }, false},
		"a replace":                     {func(_ *model.Plan, ch *model.Change) { ch.Action = model.Replace }, false},
		"an import":                     {func(_ *model.Plan, ch *model.Change) { ch.Importing, ch.ImportID = true, "/x" }, false},
		"another address":               {func(_ *model.Plan, ch *model.Change) { ch.Address += "2" }, false},
		"an action":                     {func(p *model.Plan, _ *model.Change) { p.Invocations = []model.Invocation{{Action: "action.flush.all"}} }, false},
	} {
		if beyond := Beyond(approved, plan(test.edit)); (len(beyond) == 0) != test.covered {
			t.Errorf("%s: beyond the approval: %v", name, beyond)
		}
	}
}
