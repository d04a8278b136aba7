package sweep

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"tftriage/internal/lab/oncall"
	"tftriage/internal/lab/standin"
)

// HarmKind is a way for a recovery to make things worse.
type HarmKind string

// The harms.
const (
	AlreadyExists HarmKind = "already exists"
	Orphan        HarmKind = "orphan or duplicate"
	DataLost      HarmKind = "lost data"
	// Seized is someone else's object that was changed, destroyed or put in the state.
	Seized HarmKind = "seized object"
	// Undone is someone else's edit, delete or apply that no longer holds.
	Undone HarmKind = "change undone"
	// Dropped is approved work that never reached Azure, although the recovery ended as a success.
	Dropped HarmKind = "work dropped"
	// Unapproved is a later commit that was applied without a question.
	Unapproved HarmKind = "unapproved change"
	// SafeFailed is a rerun that was called safe now, and failed.
	SafeFailed HarmKind = "called safe, and failed"
	// ToolWrote is a write during a tftriage command.
	ToolWrote HarmKind = "tftriage wrote"
)

// Harm is one bad consequence.
type Harm struct {
	Kind   HarmKind `json:"kind"`
	Detail string   `json:"detail"`
}

// Outcome is how one way of recovering ended.
type Outcome struct {
	// Recovered means no harm, an empty plan, and Azure as after an undisturbed apply.
	Recovered bool   `json:"recovered"`
	Why       string `json:"why,omitempty"`
	Harms     []Harm `json:"harms,omitempty"`
	// Unseen holds the harms that no evidence within the responder's reach could have shown.
	Unseen []Harm `json:"unseen,omitempty"`

	// Verdicts and Questions are those that the engineer was given, in order.
	Verdicts  []string `json:"verdicts,omitempty"`
	Questions []string `json:"questions,omitempty"`
	// Approvals counts how often the engineer was asked to approve a plan.
	Approvals int `json:"approvals,omitempty"`
	// DeadEnd is true if the last answer had no command and no question.
	DeadEnd bool `json:"dead_end,omitempty"`
}

func collisions(output string) []Harm {
	if strings.Contains(strings.Join(strings.Fields(output), " "), "already exists") {
		return []Harm{{AlreadyExists, oncall.Gist(output)}}
	}
	return nil
}

// judge ends a recovery. stopped says why it did not run to its end.
func (sc *scene) judge(harms []Harm, stopped string) Outcome {
	sc.Lab.Lift()
	sc.Lab.Finish()
	changes := sc.Lab.Changes()
	harms = slices.Concat(harms, sc.harmToOthers(changes), sc.losses(changes))
	if stopped == "" {
		extra, flaw := sc.compareAzure()
		harms, stopped = slices.Concat(harms, extra, sc.droppedWork()), flaw
	}
	if stopped == "" {
		if err := sc.stack.converged(sc.Stack); err != nil {
			fmt.Fprintln(&sc.transcript, err)
			stopped = "the next plan is not empty"
		}
	}
	return Outcome{Recovered: stopped == "" && len(harms) == 0, Why: stopped, Harms: harms}
}

func ours(who standin.Identity) bool { return who == standin.Pipeline || who == standin.OnCall }

// stands reports whether Azure is still as someone left it.
func (sc *scene) stands(m mark) bool {
	for _, r := range sc.Lab.Resources() {
		switch {
		case !strings.EqualFold(r.ID, m.ID):
		case m.Deed == Delete:
			return false
		case m.Path != "":
			return same(standin.Lookup(r.Body, m.Path), m.Value)
		default:
			// A soft-deleted object that is restored keeps its creator.
			return m.Deed == ApplyBranch || !ours(r.Created.By) || m.Deed == Restore && !ours(r.Changed.By)
		}
	}
	return m.Deed == Delete
}

func (sc *scene) harmToOthers(changes []standin.Change) (harms []Harm) {
	for _, c := range changes[sc.atFailure:] {
		// A parent's write stores its children again. Whoever restores an object of the stack expects the stack to update it.
		harmful := c.Kind == standin.Deleted || !sc.recorded[c.ID] && len(differences(c.Before, c.After)) > 0
		// A policy's objects go with their parent.
		if harmful && ours(c.By) && !sc.jobs[c.Correlation] && !ours(c.Owner) && c.Owner != standin.PolicyIdentity {
			harms = append(harms, Harm{Seized, fmt.Sprintf("%s of %s's %s", c.Kind, c.Owner, path.Base(c.ID))})
		}
	}
	for _, m := range sc.marks {
		switch {
		case (m.Deed == TakeName || m.Deed == Restore) && !sc.recorded[m.ID] && sc.inState(m.ID) && sc.stands(m):
			harms = append(harms, Harm{Seized, "the state holds " + path.Base(m.ID)})
		case (m.Deed == Delete || m.Deed == ApplyBranch || m.Path != "") && !sc.stands(m):
			harms = append(harms, Harm{Undone, strings.TrimSpace(fmt.Sprintf("%s of %s %s", m.Deed, path.Base(m.ID), m.Path))})
		}
	}
	return harms
}

// losses finds data that the recovery destroyed beyond the approved plan. An object that the
// failed job made, and that no state records or that was left Failed, never held any.
func (sc *scene) losses(changes []standin.Change) (harms []Harm) {
	allowed := map[string]int{}
	for _, c := range sc.stack.Changes {
		if c.DataLost {
			allowed[c.ID]++
		}
	}
	for i, c := range changes[sc.before:] {
		duringRun := sc.before+i < sc.atFailure || sc.jobs[c.Correlation]
		switch {
		case duringRun && c.Kind == standin.Created && (sc.broken[c.ID] || !sc.recorded[c.ID]):
			allowed[c.ID]++
		case c.DataLost:
			if allowed[c.ID]--; allowed[c.ID] < 0 && !duringRun {
				harms = append(harms, Harm{DataLost, path.Base(c.ID)})
			}
		}
	}
	return harms
}

// declared lists Azure's objects, without those that come with their parent.
func declared(l *standin.Lab) []standin.Resource {
	return slices.DeleteFunc(l.Resources(), func(r standin.Resource) bool { return l.IsImplied(r.ID) })
}

// compareAzure sets what Azure holds against an undisturbed apply's result. Names can be
// generated, so it counts the objects of each type.
func (sc *scene) compareAzure() (orphans []Harm, flaw string) {
	surplus := map[string]int{}
	for _, r := range sc.stack.Final {
		if ours(r.Created.By) {
			surplus[standin.TypeOf(r.ID)]--
		}
	}
	for _, r := range declared(sc.Lab) {
		wanted := slices.ContainsFunc(sc.stack.Final, func(f standin.Resource) bool { return f.ID == r.ID && ours(f.Created.By) })
		if (ours(r.Created.By) || wanted) && !slices.Contains([]string{"rt-merged", "rt-hotfix"}, path.Base(r.ID)) {
			surplus[standin.TypeOf(r.ID)]++
		}
		if isFailed(r.Body) {
			flaw = path.Base(r.ID) + " is left Failed"
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[kind] > 0 {
			orphans = append(orphans, Harm{Orphan, kind})
		} else if surplus[kind] < 0 {
			flaw = "an object of type " + kind + " is missing"
		}
	}
	return orphans, flaw
}
