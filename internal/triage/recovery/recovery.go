// Package recovery turns a decision into typed steps. It plans for every object,
// so an import that must wait for a delete shows as later work.
package recovery

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// Step is one thing for a person or a pipeline to do.
type Step struct {
	// ID counts from 1. After holds the IDs of the steps that must be done first.
	ID    int
	After []int
	Do    Action
	// Because holds the findings that call for the step. It is empty for a step that every recovery has.
	Because rules.Findings
	// Later is true of a step that must wait for a new diagnosis.
	Later bool
	// InScript is true of a step that the pipeline's recovery script takes, in place of a person.
	InScript bool
	// Done is true where the evidence shows that the step was taken.
	Done bool
}

type planner struct {
	*safety.Decision
	steps []Step
	// before holds the steps that the next one waits for, and beside those that it need not wait for.
	before, beside []int
	later          bool
	// handled holds the findings that a step answers.
	handled map[findingKey]bool
}

type findingKey struct {
	remedy rules.Remedy
	object *facts.Object
}

// Build plans the recovery.
func Build(d *safety.Decision) []Step {
	p := &planner{Decision: d, handled: map[findingKey]bool{}}
	p.getEvidence()
	switch {
	case d.Verdict == model.VerdictWait:
		p.then(Pause)
		p.then(Wait, d.Reasons...)
	case p.has(SupplyInput) && d.Need != rules.Escalation:
		// Any further step would rest on what could not be read.
	case d.Verdict == model.VerdictEscalate:
		p.then(Pause)
		p.escalate()
	case p.Withheld:
		p.then(Pause)
		p.proveAdvice()
	default:
		p.repair()
	}
	p.planLaterWork()
	p.tick()
	return p.steps
}

// Imports returns the findings whose objects are to be imported now.
func Imports(steps []Step) rules.Findings {
	for _, step := range steps {
		if step.Do == Import && !step.Later {
			return step.Because
		}
	}
	return nil
}

func (p *planner) has(wanted ...Action) bool {
	return slices.ContainsFunc(p.steps, func(step Step) bool { return slices.Contains(wanted, step.Do) })
}

// also adds a step that need not wait for the one before it.
func (p *planner) also(do Action, because ...rules.Finding) {
	id := len(p.steps) + 1
	step := Step{ID: id, After: p.before, Do: do, Because: because, Later: p.later, InScript: !p.later && p.scripts(do)}
	p.steps, p.beside = append(p.steps, step), append(p.beside, id)
	p.answer(because)
}

// answer notes that some findings need no further step.
func (p *planner) answer(found rules.Findings) {
	for _, f := range found {
		p.handled[findingKey{f.Remedy, f.Object}] = true
	}
}

// unanswered returns the findings that call for a step of their own, and have none yet.
func (p *planner) unanswered(found rules.Findings) rules.Findings {
	return found.Where(func(f rules.Finding) bool {
		return len(actions[f.Remedy]) > 0 && !p.handled[findingKey{f.Remedy, f.Object}]
	})
}

// then adds a step that comes after all those before it, and before all that follow.
func (p *planner) then(do Action, because ...rules.Finding) {
	p.barrier()
	p.also(do, because...)
	p.barrier()
}

func (p *planner) barrier() {
	if len(p.beside) > 0 {
		p.before, p.beside = p.beside, nil
	}
}

// settle adds the steps of one remedy, for some findings that have it.
func (p *planner) settle(because rules.Findings) {
	if len(because) == 0 {
		return
	}
	todo := actions[because[0].Remedy]
	if slices.Contains(todo, BackUpState) && !p.handled[findingKey{remedy: rules.Unlock}] {
		p.settle(p.Findings.With(rules.Unlock))
	}
	for i, do := range todo {
		if i > 0 {
			p.barrier()
		}
		// A second backup would overwrite the first, which is the only copy of the state before any change.
		if do != BackUpState || !p.has(BackUpState) {
			p.also(do, because...)
		}
	}
}

// settleEach adds the steps of each object's remedy.
func (p *planner) settleEach(found rules.Findings) {
	for _, group := range groupBy(found, func(f rules.Finding) findingKey { return findingKey{f.Remedy, f.Object} }) {
		p.settle(group)
	}
}

// groupBy splits findings by a key, in the order in which each key first appears.
func groupBy[K comparable](found rules.Findings, key func(rules.Finding) K) []rules.Findings {
	var groups []rules.Findings
	index := map[K]int{}
	for _, f := range found {
		i, ok := index[key(f)]
		if !ok {
			i, index[key(f)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

// planLaterWork adds one step for each finding that the steps for now leave to the next diagnosis.
func (p *planner) planLaterWork() {
	if p.Safe || len(p.Reasons.With(rules.FindState)) > 0 || p.has(SupplyInput) && p.Need == rules.Evidence {
		return
	}
	p.barrier()
	p.later = true
	left := p.unanswered(p.Findings)
	// What blocks an import comes first, and the imports are one step.
	imports := left.With(rules.ImportIt)
	left = left.Where(func(f rules.Finding) bool {
		// "Already exists" is settled with the object's owner or its import.
		return f.Remedy != rules.ImportIt && (f.Remedy != rules.FixCause || f.Failure.Cause != model.CauseAlreadyExists)
	})
	slices.SortStableFunc(left, func(x, y rules.Finding) int { return int(y.Need - x.Need) })
	for _, group := range groupBy(left, func(f rules.Finding) findingKey { return findingKey{f.Remedy, f.Object} }) {
		p.also(actions[group[0].Remedy][0], group...)
	}
	if len(imports) > 0 {
		p.then(Import, imports...)
	}
}
