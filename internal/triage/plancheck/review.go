package plancheck

import (
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Review looks for what a plan would lose, with no incident to hold it to.
// config, which may be nil, is the configuration at hand: a plan's JSON does
// not show prevent_destroy, and a saved plan only where its own code still has it.
func Review(p *model.Plan, config *model.Config) *model.Check {
	check, moves := newCheck(p), findMoves(p)
	check.Findings = slices.Concat(check.Findings, moves.findings(),
		moves.except(dataLoss(p)), moves.except(lostProtection(p)), forbidden(p, config))
	named := map[model.Slot]bool{}
	for _, f := range check.Findings {
		named[f.Slot] = true
	}
	for ch := range changes(p) {
		switch {
		case ch.Importing && ch.Action.Destroys():
			check.Findings = append(check.Findings, importThenReplace(ch))
		case ch.Action.Destroys() && !named[ch.Slot]:
			check.Warnings = append(check.Warnings, finding(ch.Slot, RuleDestroys, "the plan would %s", deed(ch)))
		}
	}
	check.Findings = append(check.Findings, liveDeposed(p)...)
	if check.Findings == nil {
		check.Findings = []model.Finding{}
	}
	if p.Partial {
		check.Warnings = append(check.Warnings, finding(model.Slot{}, RuleTargeted, "the plan covers only part of the stack; a full plan must follow it"))
	}
	if p.Saved == nil && config == nil {
		check.Unchecked = append(check.Unchecked, "prevent_destroy: a plan's JSON does not show it; give the saved plan, or the stack's folder with --dir")
	}
	if others := otherProviders(p); len(others) > 0 {
		check.Unchecked = append(check.Unchecked, "whether these destroyed types hold data, since only Azure's are listed: "+strings.Join(others, ", "))
	}
	settle(check)
	check.Blocks = strings.TrimPrefix(moves.blocks(), "\n")
	check.Stages = stages(p, check.Findings)
	check.Headline = "PASSES. No known risk in this plan."
	if !check.Passed {
		check.Headline = "RISKY. Do not apply this plan as it is: " + text.Count(len(check.Findings), "risk") + "."
		check.Next = append(check.Next, "Change the plan, or have each risk accepted by the owner of what it affects.")
	}
	return check
}

func importThenReplace(ch *model.Change) model.Finding {
	return finding(ch.Slot, RuleImportThenReplace, "the plan takes it into the state and would then %s; align the configuration with the object, or use ignore_changes", deed(ch))
}

// liveDeposed finds a deposed object whose deletion would delete the current one.
func liveDeposed(p *model.Plan) (findings []model.Finding) {
	deposed := map[model.Address][]*model.Change{}
	for ch := range changes(p) {
		if ch.Deposed != "" && ch.Action == model.Delete && ch.Address.InAzure() {
			deposed[ch.Address] = append(deposed[ch.Address], ch)
		}
	}
	for ch := range changes(p) {
		for _, old := range deposed[ch.Address] {
			if ch.Deposed == "" && ch.Action != model.Delete && idOf(ch) != "" && idOf(ch) == idOf(old) {
				findings = append(findings, finding(old.Slot, RuleDestroysHealthy, "it has the live object's ID, so deleting it deletes the live object"))
			}
		}
	}
	return findings
}

func forbidden(p *model.Plan, config *model.Config) (findings []model.Finding) {
	protected := map[model.Address]bool{}
	if p.Saved != nil {
		for _, block := range p.Saved.Protected {
			protected[block] = true
		}
	}
	for ch := range changes(p) {
		if !ch.Action.Destroys() || ch.Deposed != "" {
			continue
		}
		if block := ch.Address.Block(); protected[block] || config != nil && config.Resources[block].PreventDestroy {
			findings = append(findings, finding(ch.Slot, RulePreventDestroy, "it is marked prevent_destroy, and the plan would %s", deed(ch)))
		}
	}
	return findings
}

// otherProviders returns the destroyed types of which nothing is known.
func otherProviders(p *model.Plan) (types []string) {
	for ch := range changes(p) {
		kind := ch.Address.Type()
		if ch.Action.Destroys() && !ch.Address.InAzure() && kind != "terraform_data" && kind != "null_resource" {
			types = append(types, kind)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// stages proposes a way to the same end in which no single apply can lose data.
func stages(p *model.Plan, findings []model.Finding) (list []model.Commit) {
	add := func(stage, text string, addresses ...[]model.Address) {
		all := slices.Concat(addresses...)
		slices.Sort(all)
		if len(all) > 0 {
			list = append(list, model.Commit{Stage: stage, Text: text, Addresses: slices.Compact(all)})
		}
	}
	index := active(p)
	protection := addressesUnder(findings, RuleProtectionRemoved)
	precious := slices.DeleteFunc(append(addressesUnder(findings, RuleDataLoss), addressesUnder(findings, RulePreventDestroy)...), func(a model.Address) bool {
		ch := index[model.Slot{Address: a}]
		return ch != nil && isProtector(ch)
	})
	replaced := slices.DeleteFunc(slices.Clone(precious), func(a model.Address) bool {
		ch := index[model.Slot{Address: a}]
		return ch == nil || !ch.Action.Replaces()
	})
	add("protect", "Put back the code as it was, with prevent_destroy. Keep every lock and backup. Take a backup, and try a restore.", precious, protection)
	add("create beside", "Declare each successor as a new resource with another name, with its own locks and backups. The plan must only add.", replaced)
	add("move", "Add the moved blocks. The plan must destroy nothing at these addresses.", addressesUnder(findings, RuleShouldMove))
	add("move", "Copy or replicate the data to the successor, and compare the two.", replaced)
	add("switch", "Point whatever uses the old object at the successor, or stop using it. Watch the service; reverting this commit is the way back.", precious)
	add("retire", "When nothing has used it for a while, remove the old object with its prevent_destroy and locks. Remove its backups last, in a later commit.", precious, protection)
	return list
}
