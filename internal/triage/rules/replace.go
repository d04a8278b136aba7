package rules

import (
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

var replaceRules = []*Rule{{
	ID: "replace_lost_data", Need: Escalation, Remedy: RestoreData, Runbook: "data-loss",
	Doc: "A rerun makes an empty object, and the application may start on it. Backups of the old one are expiring meanwhile.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		return holds(o.DataLost() && !o.Remade() && r.About(o, model.LossAccepted) == nil)
	},
}, {
	ID: "deposed_is_live", Need: Escalation, Remedy: Forget, Class: model.ClassDiverged, Runbook: "state-surgery",
	Doc: "The rerun destroys the deposed object by its ID, and that ID is now the live object's.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if o.Deposed == "" || o.StateID() == "" || o.Condition() == model.RealityAbsent || o.Is(facts.InWrongState) {
			return nil
		}
		current := r.At(model.Slot{Address: o.Address})
		return holds(current != nil && strings.EqualFold(current.StateID(), o.StateID()))
	},
}, {
	ID: "old_object_in_the_way", Runbook: "state-surgery",
	Doc: "Terraform skips an import to an address that the state has. So the old object's entry must go first.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		switch {
		case !o.Predecessor || !r.SoundOrphan(o) || o.ImportID() == "":
			return nil
		case r.Look(*o.Old).Condition == model.RealityProvisioning:
			return []Finding{{Need: Wait, Remedy: LookAgain, Detail: facts.Detail{Clue: OldBusy}}}
		case o.OldDestroyed:
			return []Finding{{Need: Step, Remedy: RefreshState, Detail: facts.Detail{Clue: OldStillRecorded}}}
		}
		return []Finding{{Need: Escalation, Remedy: MoveAside, Detail: facts.Detail{Clue: OldStillExists}}}
	},
}}

// What has become of the old object, where the new one is to be imported.
const (
	OldBusy          facts.Clue = "old_object_busy"
	OldStillRecorded facts.Clue = "old_object_still_recorded"
	OldStillExists   facts.Clue = "old_object_still_exists"
)
