package applylog

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog/commands"
	"tftriage/internal/terraform/applylog/printed"
)

// preview is what Terraform prints before it writes: the refresh and the plan.
type preview struct {
	unit *unit
	line int
	// command is nil where the log does not show it.
	command   *commands.Command
	refreshed []model.Object
	// began is the time of the first refresh. A saved plan can be printed long after it was made, but only a new plan refreshes.
	began time.Time
	// text or json is set while the plan is being read.
	text *printed.Text
	json *printed.JSON
	plan *model.Plan
	// planOnly is true of the output of `terraform plan`. file is where that command saved the plan.
	planOnly bool
	file     string
	// targeted and destroys are what Terraform's own words show of the mode.
	targeted, destroys bool
	over               bool // later lines belong to another preview
	claimed            bool // an attempt applied it
}

// openPreview returns the preview that is being printed, or nil once the memory for previews is spent.
func (u *unit) openPreview(l line) *preview {
	const previewSize, recordSize = 1000, 100
	if !u.p.spendOnContext(recordSize + len(l.text)) {
		return nil
	}
	if u.preview == nil || u.preview.over {
		v := &preview{unit: u, line: l.number, command: u.job.Planning()}
		if v.command != nil {
			v.planOnly, v.file = v.command.Verb == "plan", v.command.PlanFile
		}
		u.p.spendOnContext(previewSize)
		u.preview, u.p.previews = v, append(u.p.previews, v)
	}
	return u.preview
}

func (u *unit) endPreview() {
	if u.preview != nil {
		u.preview.over = true
	}
}

func (u *unit) noteRefresh(l line, pr progress) {
	// An import that a plan prepares is refreshed too, but no state holds it yet.
	if slices.ContainsFunc(u.p.importing, func(i pendingImport) bool { return i.unit == u && i.address == pr.Address }) {
		return
	}
	if v := u.openPreview(l); v != nil {
		slot := model.Slot{Address: model.Address(strings.Clone(string(pr.Address))), Deposed: strings.Clone(pr.Deposed)}
		if len(v.refreshed) == 0 {
			v.began = parseStamp(l.stamp)
		}
		v.refreshed = append(v.refreshed, model.Object{Slot: slot, ID: strings.Clone(pr.id)})
	}
}

// takePlan reads a line of a plan in text, and reports whether it was one.
func (u *unit) takePlan(l line) bool {
	v := u.preview
	if v == nil || v.text == nil {
		return false
	}
	if u.p.spendOnContext(2*len(l.text)) && v.text.Take(l.text) {
		return true
	}
	v.plan, v.text, v.over = v.text.Plan(), nil, true
	u.dropRepeatedPlan()
	return false
}

// dropRepeatedPlan forgets a plan that only prints the one before again, as `terraform show` does.
func (u *unit) dropRepeatedPlan() {
	all := u.p.previews
	if len(all) < 2 || all[len(all)-1] != u.preview {
		return
	}
	first, again := all[len(all)-2], u.preview
	if first.unit == u && !first.claimed && first.command == again.command && len(again.refreshed) == 0 &&
		first.plan != nil && reflect.DeepEqual(first.plan, again.plan) {
		u.preview, u.p.previews = first, all[:len(all)-1]
	}
}

// startsPlanLine reports whether a line inside a plan is a new line, and not the wrapped rest of the full-width line before
// it.
func (u *unit) startsPlanLine(raw string) bool {
	if u.preview == nil || u.preview.text == nil {
		return false
	}
	text := u.p.cutLearned(cutPrefixes(stripColour(raw))).text
	return strings.HasPrefix(text, "  ") || strings.Contains(text, `resource "`)
}

// notePlanning takes a line that starts a plan, or says that there is nothing to do.
func (u *unit) notePlanning(l line) {
	empty := strings.HasPrefix(l.text, "No changes. ")
	if !empty && !strings.HasSuffix(l.text, "will perform the following actions:") {
		return
	}
	switch v := u.openPreview(l); {
	case v == nil:
	case empty:
		v.plan, v.over = &model.Plan{Printed: model.PrintedText}, true
		v.destroys = strings.HasSuffix(l.text, "No objects need to be destroyed.")
	default:
		v.text = &printed.Text{}
	}
}

// noteAfterPlan takes the lines after a plan that show how it was made.
func (u *unit) noteAfterPlan(text string) {
	v := u.preview
	if v == nil || v.claimed {
		return
	}
	if file, ok := strings.CutPrefix(text, "Saved the plan to: "); ok {
		v.planOnly, v.file = true, strings.Clone(file[strings.LastIndexAny(file, `/\`)+1:])
	}
	v.targeted = v.targeted || strings.HasSuffix(text, "Warning: Resource targeting is in effect")
	v.destroys = v.destroys || strings.HasPrefix(text, "Do you really want to destroy all resources")
}

// takePlanJSON reads a -json message that may be a part of a plan.
func (u *unit) takePlanJSON(l line, kind string) {
	switch v := u.preview; {
	case kind == "version":
		u.endPreview()
		u.sawVersion = true
	case v != nil && v.json != nil && !v.over:
		if !u.p.spendOnContext(len(l.text) / 2) {
			v.json = nil
			return
		}
		v.json.Take(kind, l.text)
		if v.plan = v.json.Plan(); v.plan != nil {
			v.json, v.over = nil, true
		}
	case u.sawVersion && (strings.HasPrefix(kind, "planned_") || kind == "change_summary"):
		// Without the first message, the log may lack the first changes too.
		u.sawVersion = false
		if v := u.openPreview(l); v != nil {
			v.json = &printed.JSON{}
			u.takePlanJSON(l, kind)
		}
	}
}

// claimPreview returns the preview that the command of a new attempt has printed itself, or nil.
func (u *unit) claimPreview(c *commands.Command) *preview {
	v := u.preview
	u.endPreview()
	u.sawVersion = false
	if v == nil || v.claimed || v.planOnly || v.command != nil && v.command != c {
		return nil
	}
	v.claimed = true
	return v
}

// findPreview gives the apply of a saved plan the output of the `terraform plan` that saved it.
// Where several plans could be the one, it gets none.
func (p *parser) findPreview(u *unit, a *attempt) {
	if a.preview != nil || a.command == nil || len(a.ops) == 0 {
		return
	}
	var found []*preview
	for _, v := range p.previews[max(0, len(p.previews)-maxUnits):] {
		sameJob := v.unit.name.job == u.name.job
		if v.claimed || v.plan == nil || v.unit.name.dir != u.name.dir || sameJob && v.line > a.line {
			continue
		}
		if (v.file == "" || a.command.PlanFile == "" || v.file == a.command.PlanFile) && v.couldBeAppliedBy(a.command) &&
			!slices.ContainsFunc(a.ops, notIn(v.plan)) {
			found = append(found, v)
		}
	}
	if len(found) == 0 {
		return
	}
	last := found[len(found)-1]
	overwritten := func(v *preview) bool {
		return v.unit == last.unit && v.file != "" && v.file == last.file && v.command != nil && last.command != nil &&
			!setUpDiffers(v.command.Settings, last.command.Settings)
	}
	if !slices.ContainsFunc(found[:len(found)-1], func(v *preview) bool { return !overwritten(v) }) {
		a.preview = last
		for _, v := range found {
			v.claimed = true
		}
	}
}

func (v *preview) couldBeAppliedBy(c *commands.Command) bool {
	if v.command == nil || c.Verb == "" {
		return true
	}
	planned, applied := v.command.Settings, c.Settings
	return planned.Dir == applied.Dir && (planned.Workspace == applied.Workspace || applied.Workspace == "") &&
		(len(applied.BackendConfig) == 0 || slices.Equal(planned.BackendConfig, applied.BackendConfig))
}

// notIn returns a test for an operation that the plan does not call for.
func notIn(plan *model.Plan) func(*operation) bool {
	lacks := lacksOperation(plan)
	return func(o *operation) bool { return lacks(o.Operation) }
}

func lacksOperation(plan *model.Plan) func(model.Operation) bool {
	type write struct {
		address model.Address
		action  model.Action
	}
	planned := map[write]bool{}
	for i := range plan.Changes {
		c := &plan.Changes[i]
		planned[write{c.Address, c.Action}] = true
		if c.Action.Replaces() {
			planned[write{c.Address, model.Create}], planned[write{c.Address, model.Delete}] = true, true
		}
	}
	return func(o model.Operation) bool { return !planned[write{o.Address, o.Action}] }
}
