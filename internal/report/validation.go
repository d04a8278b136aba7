package report

import (
	"cmp"
	"strconv"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// A validationItem is one item of the validation, with what it found.
type validationItem struct {
	Name    string
	Status  model.Status
	Summary string
	Details []string
}

// stillToCome is the status of an item that was not run.
const stillToCome model.Status = "not_run_yet"

func notRun(name string) validationItem { return validationItem{Name: name, Status: stillToCome} }

// Line is the item's name with its summary.
func (v validationItem) Line() string { return strings.TrimSuffix(v.Name+": "+v.Summary, ": ") }

func statusOf(passed bool) model.Status {
	if passed {
		return model.Pass
	}
	return model.Fail
}

func (r *Record) validationItems() []validationItem {
	v := r.Validation
	var items []validationItem
	if v.Rehearsal != nil {
		items = append(items, r.rehearsalItem())
	} else if r.Verdict == model.VerdictImport {
		items = append(items, notRun("Rehearsal of the imports"))
	}
	for _, check := range v.Checks[max(0, len(v.Checks)-10):] {
		item := validationItem{Name: "Check of " + check.Plan, Status: statusOf(check.Passed), Summary: text.Instant(check.At)}
		if check.FullPlanOwed {
			item.Summary += "; this was a -target plan, so a full plan must follow"
		}
		for _, f := range check.Findings {
			item.Details = append(item.Details, strings.TrimPrefix(f.Label()+": "+f.Reason, ": "))
		}
		items = append(items, item)
	}
	if len(v.Checks) == 0 {
		items = append(items, notRun("Check of the recovery plan"))
	}
	for _, s := range v.Health[:min(len(v.Health), 20)] {
		target := cmp.Or(s.Target, string(s.Address), s.AzureID)
		items = append(items, validationItem{"Health (" + text.Spaced(s.Kind) + ") of " + target, s.Status, strings.TrimSpace(text.Instant(s.At) + " " + s.Detail), nil})
	}
	verified := notRun("Verification after the recovery")
	if v.Verification != nil {
		verified.Status, verified.Summary = statusOf(v.Verification.Passed), text.Instant(v.Verification.At)
		for _, g := range v.Verification.Gates {
			verified.Details = append(verified.Details, string(g.Status)+": "+strings.Join(append([]string{g.Label}, FirstLines(g.Evidence, 3)...), ". "))
		}
	}
	return append(items, verified)
}

func (r *Record) rehearsalItem() validationItem {
	rehearsal := r.Validation.Rehearsal
	item := validationItem{Name: "Rehearsal of the imports", Status: model.Pass}
	item.Summary = text.Instant(rehearsal.At) + ", on serial " + strconv.FormatInt(rehearsal.State.Serial, 10)
	if r.State != nil && *r.State != rehearsal.State {
		item.Status, item.Summary = model.Unknown, item.Summary+", but the state has changed since"
	}
	if rehearsal.Error != "" {
		item.Status, item.Details = model.Fail, []string{shortened(rehearsal.Error, 1000)}
	}
	for _, imp := range rehearsal.Imports {
		line := string(imp.To) + ": " + text.Spaced(imp.Result)
		if len(imp.Attributes) > 0 {
			line += " (" + strings.Join(FirstLines(imp.Attributes, 10), ", ") + ")"
		}
		if imp.Result == model.ImportReplaces || imp.Result == model.ImportFails || len(imp.Conflicts) > 0 {
			item.Status = model.Fail
		}
		item.Details = append(item.Details, line)
	}
	return item
}
