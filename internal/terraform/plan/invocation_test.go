package plan_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"tftriage/internal/model"
	"tftriage/internal/terraform/plan"
)

func varint(tag protowire.Number, n uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, tag, protowire.VarintType), n)
}

func TestActionsAndUnknownWorkAreReadFromBothForms(t *testing.T) {
	change := func(address string, action uint64) []byte {
		emptyObject := field(2, field(1, []byte{0x80}))
		return field(3, field(13, []byte(address)), field(9, varint(1, action), emptyObject))
	}
	saved, _, err := plan.ParseSaved(savedWith(slices.Concat(
		varint(1, 3), change("a.kept", 9), change("a.new", 77),
		field(30, field(1, []byte("action.a.flush")), field(6, field(1, []byte("a.kept")), varint(2, 2))),
		field(30, field(1, []byte("action.a.stop")), field(7)),
		field(16, []byte("a.kept")), field(90, []byte("work")), varint(91, 1), field(19, []byte("checks")),
	), nil))
	if err != nil {
		t.Fatal(err)
	}
	fromJSON := must(plan.ParseJSON(`{"resource_changes": [
		{"address": "a.kept", "change": {"actions": ["forget", "create"], "after": {}}},
		{"address": "a.new", "change": {"actions": ["teleport"], "after": {}}}],
	"action_invocations": [
		{"address": "action.a.flush", "lifecycle_action_trigger": {"triggering_resource_address": "a.kept", "action_trigger_event": "AfterCreate"}},
		{"address": "action.a.stop", "invoke_action_trigger": {}}],
	"migrations": [{}], "Pa55word!": [1], "nothing_here": [], "a_flag": true, "checks": [{}]}`))

	calls := []model.Invocation{{Action: "action.a.stop", Event: "invoke"}, {Action: "action.a.flush", Trigger: "a.kept", Event: "after_create"}}
	for _, p := range []*model.Plan{saved, fromJSON} {
		if diff := cmp.Diff(calls, p.Invocations); diff != "" {
			t.Error(diff)
		}
		if kept := changeAt(t, p, "a.kept").Action; kept != model.ForgetThenCreate || !kept.Creates() || kept.Destroys() || !changeAt(t, p, "a.new").Action.Writes() {
			t.Errorf("%+v", p.Changes)
		}
	}
	merged := must(plan.Merge(saved, fromJSON))
	want := []string{"a field with an unexpected name", "field 90 of the saved plan", "the change to a.new", `the field "migrations"`}
	if diff := cmp.Diff(want, merged.NotUnderstood); diff != "" {
		t.Error(diff)
	}
	if got := merged.Mode().Replaces; !slices.Equal(got, []string{"a.kept"}) {
		t.Errorf("-replace was given for %q", got)
	}
}
