package model_test

import (
	"slices"
	"testing"

	"tftriage/internal/model"
)

func TestALaterPlanGivesOnlyTheFlagsThatNoEvidenceShows(t *testing.T) {
	logOf := func(action model.Action, printed *model.Plan) *model.ApplyLog {
		return &model.ApplyLog{Operations: []model.Operation{{Action: action}}, Plan: printed}
	}
	destroy, target := model.SavedPlan{Destroy: true}, model.SavedPlan{Targets: []string{"a.b"}, Replaces: []string{"a.b"}}
	for name, tc := range map[string]struct {
		c     model.Case
		later model.SavedPlan
		want  []string
	}{
		"a log of deletes":         {model.Case{Log: logOf(model.Delete, nil)}, destroy, []string{"-destroy"}},
		"a JSON log of deletes":    {model.Case{Log: logOf(model.Delete, &model.Plan{Printed: model.PrintedJSON})}, destroy, []string{"-destroy"}},
		"a log of creates":         {model.Case{Log: logOf(model.Create, nil)}, destroy, nil},
		"no log":                   {model.Case{}, target, []string{"-target=a.b"}},
		"a plan printed as text":   {model.Case{Log: logOf(model.Delete, &model.Plan{Printed: model.PrintedText})}, target, nil},
		"the run's own saved plan": {model.Case{Plan: &model.Plan{Saved: &model.SavedPlan{}}}, destroy, nil},
	} {
		tc.c.Amended = &model.Plan{Saved: &tc.later}
		if got := tc.c.Mode().Flags(); !slices.Equal(got, tc.want) {
			t.Errorf("with %s, the flags are %q, want %q", name, got, tc.want)
		}
	}
}
