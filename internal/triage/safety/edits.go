package safety

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
)

// hiddenEdits names someone's edits that a change drops, though no value of the two plans differs.
// A replace drops every edit, and a map that is unknown until the apply, such as tags with a timestamp, drops each added key.
func hiddenEdits(r *facts.Run, o *facts.Object, ch *model.Change) []string {
	if r.Amended != nil || !o.InState() {
		return nil
	}
	w := r.WrittenSinceApproval(o)
	written := w != nil && !w.ByPolicy && !o.Target.Hosted && w.Author != facts.UnknownAuthor
	return slices.DeleteFunc(slices.Clone(o.Drifted), func(name string) bool {
		if ch.Action.Replaces() {
			return !written || !o.ReplacePending() || ch.AfterUnknown.Get(name).Marked() || ch.Before.Get(name).Same(ch.After.Get(name)) || ch.Before.Get(name).Same(o.Before().Get(name))
		}
		added := false
		for key := range ch.Before.Get(name).Members {
			added = added || o.Recorded.Get().Attrs.Get(name, key).IsNull() && o.Before().Get(name, key).IsNull()
		}
		return ch.Action != model.Update || !ch.AfterUnknown.Get(name).IsTrue() || !ch.Before.Get(name).IsObject() || !added && !written
	})
}

// undoneSinceUpdate names what the run's update has set already, and someone has set back since.
func undoneSinceUpdate(r *facts.Run, o *facts.Object, ch *model.Change) []string {
	own, written := o.LastByRun(model.VerbWrite), r.EditedByOthers(o) != nil
	tookEffect := o.Finished() || written && own != nil && own.Outcome == model.Completed && !o.Target.Hosted
	return slices.DeleteFunc(plancheck.Changes(ch), func(name string) bool {
		return !tookEffect || name == "timeouts" || ch.AfterUnknown.Get(name).Marked() || !written && !slices.Contains(o.Drifted, name)
	})
}

// editedSinceCreate names what an update changes in an object that the run created, where the present value did not come with the run's own write.
func editedSinceCreate(r *facts.Run, o *facts.Object, ch *model.Change) []string {
	if r.About(o, model.Ours) != nil {
		return nil
	}
	written := r.EditedByOthers(o) != nil
	return slices.DeleteFunc(plancheck.Changes(ch), func(name string) bool {
		if o.InState() && !o.Predecessor {
			// The state holds what the provider read just after the create, unless a refresh has stored someone's edit since.
			return name == "timeouts" || !written && o.Recorded.Get().Attrs.Get(name).Same(ch.Before.Get(name))
		}
		// An import cannot read every value back, and leaves those empty.
		return !written || ch.Before.Get(name).IsEmpty() || o.Type.Unreadable(name)
	})
}

func undoes(r *facts.Run, o *facts.Object, names []string) result {
	why := facts.Detail{Clue: UndoesChange, Names: names}
	if why.Write = r.WrittenSinceApproval(o); why.Write != nil {
		why.Clue = UndoesWrite
	}
	return open(rules.Approval, rules.AskChanger, why)
}
