package incident

import (
	"testing"
	"time"

	"tftriage/internal/model"
)

func TestOnlyARecentWholeRefreshOfALargeStackIsReused(t *testing.T) {
	now, stamp := time.Now(), model.Stamp{Lineage: "one", Serial: 7}
	for name, spoil := range map[string]func(*model.Case){
		"":                  func(*model.Case) {},
		"a small stack":     func(c *model.Case) { c.State.Objects = c.State.Objects[:250] },
		"no fresh plan":     func(c *model.Case) { c.Replan = nil },
		"only its JSON":     func(c *model.Case) { c.Replan.Saved = nil },
		"an old plan":       func(c *model.Case) { c.Replan.Timestamp = now.Add(-16 * time.Minute) },
		"a plan of no date": func(c *model.Case) { c.Replan.Timestamp = time.Time{} },
		"a newer state":     func(c *model.Case) { c.State.Serial++ },
		"a failed plan":     func(c *model.Case) { c.Replan.Errored = true },
		"-target":           func(c *model.Case) { c.Replan.Saved.Targets = []string{"a.b"} },
		"-destroy":          func(c *model.Case) { c.Replan.Saved.Destroy = true },
		"a move":            func(c *model.Case) { c.Replan.Changes[0].MovedFrom = "a.b" },
		"an import":         func(c *model.Case) { c.Replan.Changes[0].Importing = true },
		"a removed block":   func(c *model.Case) { c.Replan.Changes[0].Action = model.Forget },
	} {
		c := &model.Case{
			State:  &model.State{Stamp: stamp, Objects: make([]model.Object, 251)},
			Replan: &model.Plan{Timestamp: now.Add(-14 * time.Minute), Saved: &model.SavedPlan{Stamp: stamp}, Changes: []model.Change{{Action: model.Create}}},
		}
		if spoil(c); reusesRefresh(c, now) != (name == "") {
			t.Errorf("with %q, the answer is %v", name, name != "")
		}
	}
}
