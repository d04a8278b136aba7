package plancheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Reversal compares a plan of the previous commit with the forward plan.
type Reversal struct {
	// Flaw says why the two cannot be compared. The rest is then empty.
	Flaw string
	// Forward and Backward count the objects that each plan writes.
	Forward, Backward int
	// Undoes holds the addresses of the forward plan that the reverse plan changes.
	Undoes []model.Address
	// Harms are the reasons not to roll back: the rollback is larger than the change, loses data, or touches what the change
	// did not.
	Harms []model.Finding
	// Warnings name what else it deletes, and what comes back empty.
	Warnings []model.Finding
	// Blocks is HCL that, added to the reverted code, averts the harms that can be averted.
	Blocks string
}

// Reverse judges the case's reverse plan.
func Reverse(c *model.Case) Reversal {
	switch p := c.Reverse; {
	case p == nil:
		return Reversal{Flaw: "the previous commit has not been planned"}
	case p.Errored:
		return Reversal{Flaw: "the reverse plan ended in an error"}
	case p.Partial || p.RefreshOnly:
		return Reversal{Flaw: "the reverse plan is not a full, normal plan"}
	case c.Plan == nil:
		return Reversal{Flaw: "without the approved plan, nothing says how large the change was"}
	}
	return reversal(c.Plan, c.Reverse)
}

func reversal(forward, back *model.Plan) (r Reversal) {
	touched := map[model.Address]*model.Change{}
	for ch := range changes(forward) {
		if ch.Action.Writes() {
			r.Forward++
			touched[ch.Address] = ch
			if ch.MovedFrom != "" {
				touched[ch.MovedFrom] = ch
			}
		}
	}
	moves := findMoves(back)
	r.Harms = append(moves.findings(), moves.except(dataLoss(back))...)
	for ch := range changes(back) {
		if !isIdle(ch) && !moves.holds(ch.Address) {
			r.weigh(ch, touched[ch.Address])
		}
		if ch.Action.Writes() && !isIdle(ch) {
			r.Backward++
		}
	}
	if r.Backward > r.Forward {
		r.Harms = slices.Insert(r.Harms, 0, finding(model.Slot{}, RuleLarger,
			"the reverse plan has %s, more than the %d of the change that it undoes", text.Count(r.Backward, "change"), r.Forward))
	}
	r.Blocks = strings.TrimPrefix(moves.blocks()+removedBlocks(back, moves), "\n")
	return r
}

func (r *Reversal) weigh(ch, forward *model.Change) {
	switch {
	case forward == nil:
		r.Harms = append(r.Harms, finding(ch.Slot, RuleUnrelated, "the rollback would %s, though the failed change left it alone", deed(ch)))
		return
	case ch.Action == model.Forget:
		return
	case ch.Action.Destroys() && !holdsData(ch):
		r.Warnings = append(r.Warnings, finding(ch.Slot, RuleDeletes, "the rollback would %s%s", deed(ch), howToKeep(ch)))
	case ch.Action == model.Create && holdsData(forward):
		r.Warnings = append(r.Warnings, finding(ch.Slot, RuleEmptyAgain, "the change destroyed it, and the rollback brings it back empty: restore its data from a backup"))
	}
	r.Undoes = append(r.Undoes, ch.Address)
}

func howToKeep(ch *model.Change) string {
	if removable(ch) {
		return "; if it is in use, keep it with a removed block that has destroy = false"
	}
	return ""
}

// removable is true where the whole block is gone: a removed block cannot name one instance.
func removable(ch *model.Change) bool {
	return ch.Action == model.Delete && ch.Deposed == "" &&
		slices.Contains([]string{"", "delete_because_no_resource_config", "delete_because_no_module"}, ch.Reason)
}

// removedBlocks keeps in Azure each object with data that a plan would delete.
func removedBlocks(p *model.Plan, moves moves) string {
	stays, seen := map[model.Address]bool{}, map[model.Address]bool{}
	for ch := range changes(p) {
		if !removable(ch) {
			stays[ch.Address.Block()] = true
		}
	}
	var b strings.Builder
	for ch := range changes(p) {
		if block := ch.Address.Block(); !stays[block] && !seen[block] && holdsData(ch) && !moves.holds(ch.Address) {
			seen[block] = true
			fmt.Fprintf(&b, "\nremoved {\n  from = %s\n\n  lifecycle {\n    destroy = false\n  }\n}\n", block)
		}
	}
	return b.String()
}

// inverse returns what would undo the approved plan, for a case that has no reverse plan.
func inverse(c *model.Case) *model.Plan {
	recorded := recordedIn(c.State)
	back := &model.Plan{}
	for ch := range changes(c.Plan) {
		undo := model.Change{Slot: model.Slot{Address: cmp.Or(ch.MovedFrom, ch.Address)}, Action: ch.Action, After: ch.Before}
		if o := recorded[ch.Slot]; o != nil {
			undo.Before = o.Attrs
		}
		switch ch.Action {
		case model.Create:
			undo.Action = model.Delete
		case model.Delete:
			undo.Action = model.Create
		default:
		}
		if ch.Action.Writes() && ch.Deposed == "" {
			back.Changes = append(back.Changes, undo)
		}
	}
	return back
}

func recordedIn(s *model.State) map[model.Slot]*model.Object {
	index := map[model.Slot]*model.Object{}
	for i := 0; s != nil && i < len(s.Objects); i++ {
		index[s.Objects[i].Slot] = &s.Objects[i]
	}
	return index
}

// Undoing reports whether the recovery is to undo the change. That includes an escalation whose only reason is the harm that
// the reverse plan would do, since that harm can be averted.
func Undoing(d *model.Diagnosis) bool {
	return slices.ContainsFunc(d.Gates, func(g model.Gate) bool { return g.Name == model.GateReverse })
}
