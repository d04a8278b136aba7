// Package plancheck judges plans: the risks in any plan, a recovery plan
// against the decision, and a reverse plan against the forward one. It does no I/O.
package plancheck

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// The rules that a finding or a warning can name. They are part of the JSON.
const (
	// About a whole plan.
	RuleErrored        = "errored_plan"
	RuleRefreshOnly    = "refresh_only"
	RuleTargeted       = "targeted_plan"
	RuleOtherMode      = "other_mode"
	RuleNotDecided     = "verdict_forbids_apply"
	RuleOtherLineage   = "other_lineage"
	RuleOtherWorkspace = "other_workspace"
	RuleOtherBackend   = "other_backend"
	RuleOtherProviders = "other_providers"
	RuleOldSerial      = "old_serial"
	RuleOpenGate       = "open_gate"

	// About a recovery.
	RuleOtherState        = "other_state"
	RuleAlreadyExists     = "already_exists"
	RuleUnapprovedAction  = "unapproved_action"
	RuleUnapprovedDestroy = "unapproved_destroy"
	RuleUnapprovedValue   = "unapproved_value"
	RuleUnapprovedImport  = "unapproved_import"
	RuleMissingImport     = "missing_import"
	RuleImportThenReplace = "import_then_replace"
	RuleDestroysHealthy   = "destroys_healthy"
	RuleMayExist          = "may_exist"
	RuleNameTaken         = "name_taken"

	// About a rollback.
	RuleLarger      = "reverse_larger"
	RuleUnrelated   = "reverse_unrelated"
	RuleNotReverted = "not_reverted"
	RuleDeletes     = "reverse_deletes"
	RuleEmptyAgain  = "recreated_empty"

	// About any plan.
	RuleDataLoss          = "data_loss"
	RuleProtectionRemoved = "protection_removed"
	RuleShouldMove        = "should_be_moved"
	RulePreventDestroy    = "prevent_destroy"
	RuleDestroys          = "destroys"
)

func finding(slot model.Slot, rule, format string, args ...any) model.Finding {
	return model.Finding{Slot: slot, Rule: rule, Reason: fmt.Sprintf(format, args...)}
}

// changes yields a plan's changes; a nil plan has none.
func changes(p *model.Plan) iter.Seq[*model.Change] {
	return func(yield func(*model.Change) bool) {
		for i := 0; p != nil && i < len(p.Changes); i++ {
			if !yield(&p.Changes[i]) {
				return
			}
		}
	}
}

// active indexes the changes that do or import something.
func active(p *model.Plan) map[model.Slot]*model.Change {
	index := map[model.Slot]*model.Change{}
	for ch := range changes(p) {
		if ch.Action != model.NoOp || ch.Importing {
			index[ch.Slot] = ch
		}
	}
	return index
}

// idOf returns the ID of the object that a change finds, in the form in which IDs are compared.
func idOf(ch *model.Change) string { return strings.ToLower(ch.Before.Get("id").Text()) }

func verb(a model.Action) string {
	if a.Replaces() {
		return "replace"
	}
	return string(a)
}

// deed describes a change, with what forces it: "replace it (because of zone)".
func deed(ch *model.Change) string {
	switch {
	case ch.Reason == reasonTainted:
		return "replace it (it is tainted)"
	case len(ch.ReplacePaths) > 0:
		// Only the attribute's name is shown. The rest of the path may be a map's key, which is the user's text and could be
		// secret.
		var names []string
		for _, path := range ch.ReplacePaths {
			if name, _, _ := strings.Cut(path, "."); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return "replace it (because of " + strings.Join(names, ", ") + ")"
	}
	return verb(ch.Action) + " it"
}

const reasonTainted = "replace_because_tainted"

func newCheck(p *model.Plan) *model.Check {
	check := &model.Check{
		FormatVersion: model.FormatVersion,
		Findings:      []model.Finding{}, Warnings: []model.Finding{}, Unchecked: []string{}, Next: []string{},
	}
	t := &check.Changes
	counts := map[model.Action]*int{
		model.Create: &t.Create, model.Update: &t.Update, model.Delete: &t.Delete, model.Forget: &t.Forget,
		model.Replace: &t.Replace, model.ReplaceCreateFirst: &t.Replace, model.ForgetThenCreate: &t.Replace,
	}
	for ch := range changes(p) {
		if n := counts[ch.Action]; n != nil {
			*n++
		}
		if ch.Importing {
			t.Import++
		}
		if ch.Action.Writes() && ch.Action != model.Delete {
			check.Writes = append(check.Writes, ch.Address)
		}
		if ch.Action.Forgets() {
			check.Kept = append(check.Kept, ch.Address)
		}
	}
	if p.Errored {
		check.Findings = append(check.Findings, finding(model.Slot{}, RuleErrored, "planning ended in an error, so the plan is incomplete and cannot be applied"))
	}
	return check
}

// settle puts the findings about the whole plan first, and says whether it passes.
func settle(check *model.Check) {
	for _, list := range [][]model.Finding{check.Findings, check.Warnings} {
		slices.SortStableFunc(list, func(a, b model.Finding) int {
			return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Deposed, b.Deposed))
		})
	}
	check.Passed = len(check.Findings) == 0
}

func addressesUnder(findings []model.Finding, rule string) (addresses []model.Address) {
	for _, f := range findings {
		if f.Rule == rule {
			addresses = append(addresses, f.Address)
		}
	}
	return slices.Compact(addresses)
}
