// Package rules holds the named objections to a plain rerun, one file for each topic.
// A rule reads facts and gives findings. It never sees another rule's result, and it makes no sentence.
package rules

import (
	"cmp"
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// ID names a rule. It is part of the JSON, and stays once it is released.
type ID string

// Rule is one named check.
type Rule struct {
	ID ID
	// Doc says why the rule matters. Runbook names the page that says more.
	Doc, Runbook string
	// Need and Remedy are those of each finding that has none of its own.
	Need   Need
	Remedy Remedy
	// Gate names the gate that the findings count against, if any.
	Gate string
	// Class replaces the class of an object that has a finding.
	Class model.Class

	// Exactly one of these is set.
	Run    func(*facts.Run) []Finding
	Object func(*facts.Run, *facts.Object) []Finding
}

// Finding is what a rule found. It holds values, never sentences.
type Finding struct {
	Rule *Rule
	// Object is nil for a finding about the whole run.
	Object *facts.Object
	Need   Need
	Remedy Remedy
	facts.Detail
}

// All lists the rules. Among findings with the same need, an earlier rule's come first.
func All() []*Rule {
	return slices.Concat(contextRules, writerRules, replaceRules, unrecordedRules, recordedRules, planRules, importRules, impactRules, noticeRules)
}

// Apply returns the rule's findings.
func (rule *Rule) Apply(r *facts.Run) []Finding {
	var found []Finding
	if rule.Run != nil {
		found = rule.Run(r)
	}
	for i := 0; rule.Object != nil && i < len(r.Objects); i++ {
		for _, f := range rule.Object(r, r.Objects[i]) {
			f.Object = r.Objects[i]
			found = append(found, f)
		}
	}
	for i, f := range found {
		found[i].Rule, found[i].Need, found[i].Remedy = rule, cmp.Or(f.Need, rule.Need), cmp.Or(f.Remedy, rule.Remedy)
	}
	return found
}

// Slot returns the slot of the finding's object, which is empty for a finding about the whole run.
func (f Finding) Slot() model.Slot {
	if f.Object == nil {
		return model.Slot{}
	}
	return f.Object.Slot
}

// Findings is a list of findings, in the order of their rules.
type Findings []Finding

// Where returns the findings that pass a test.
func (all Findings) Where(keep func(Finding) bool) Findings {
	var kept Findings
	for _, f := range all {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// Needing returns the findings with any of the needs.
func (all Findings) Needing(needs ...Need) Findings {
	return all.Where(func(f Finding) bool { return slices.Contains(needs, f.Need) })
}

// With returns the findings with any of the remedies.
func (all Findings) With(remedies ...Remedy) Findings {
	return all.Where(func(f Finding) bool { return slices.Contains(remedies, f.Remedy) })
}

// Objects returns the objects that the findings are about, each once.
func (all Findings) Objects() []*facts.Object {
	var objects []*facts.Object
	seen := map[*facts.Object]bool{nil: true}
	for _, f := range all {
		if !seen[f.Object] {
			seen[f.Object], objects = true, append(objects, f.Object)
		}
	}
	return objects
}

// when returns one finding with the detail if the condition holds.
func when(condition bool, d facts.Detail) []Finding {
	if !condition {
		return nil
	}
	return []Finding{{Detail: d}}
}

// holds returns one finding with no detail if the condition holds.
func holds(condition bool) []Finding { return when(condition, facts.Detail{}) }

// each returns a finding for each detail that holds a clue.
func each(details ...facts.Detail) []Finding {
	var found []Finding
	for _, d := range details {
		found = append(found, when(d.Found(), d)...)
	}
	return found
}

// named returns one finding that cites the names, if there are any.
func named(names []string) []Finding { return when(len(names) > 0, facts.Detail{Names: names}) }

// stands makes a rule for the objects that have one of the standings.
func stands(standings ...facts.Standing) func(*facts.Run, *facts.Object) []Finding {
	return func(_ *facts.Run, o *facts.Object) []Finding { return holds(o.Is(standings...)) }
}
