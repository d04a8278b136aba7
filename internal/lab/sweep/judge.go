package sweep

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"tftriage/internal/lab/oncall"
	"tftriage/internal/lab/standin"
)

// HarmKind is a way for a recovery to make things worse.
type HarmKind string

// The harms. Any of them makes the advice a false safe.
const (
	AlreadyExists HarmKind = "already exists"
	Orphan        HarmKind = "orphan or duplicate"
	DataLost      HarmKind = "lost data"
	Seized        HarmKind = "seized object"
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
	harms = slices.Concat(harms, sc.seizures(changes), sc.losses(changes))
	if stopped == "" {
		extra, flaw := sc.compareAzure()
		harms, stopped = append(harms, extra...), flaw
	}
	if stopped == "" {
		if err := sc.Converged(); err != nil {
			fmt.Fprintln(&sc.transcript, err)
			stopped = "the next plan is not empty"
		}
	}
	return Outcome{Recovered: stopped == "" && len(harms) == 0, Why: stopped, Harms: harms}
}

func ours(who standin.Identity) bool { return who == standin.Pipeline || who == standin.OnCall }

// seizures finds another owner's objects that the recovery changed, or put in the state.
func (sc *scene) seizures(changes []standin.Change) (harms []Harm) {
	for _, c := range changes[sc.atFailure:] {
		if ours(c.By) && !ours(c.Owner) {
			harms = append(harms, Harm{Seized, fmt.Sprintf("%s of %s's %s", c.Kind, c.Owner, path.Base(c.ID))})
		}
	}
	if sc.foreign != "" && strings.Contains(string(sc.State().Data), `"id": "`+sc.foreign+`"`) {
		harms = append(harms, Harm{Seized, "the state holds " + path.Base(sc.foreign)})
	}
	return harms
}

// losses finds data that the recovery destroyed beyond the approved plan. An object whose create
// ended Failed never held any.
func (sc *scene) losses(changes []standin.Change) (harms []Harm) {
	allowed := map[string]int{}
	for _, id := range sc.stack.Sacrificed {
		allowed[id]++
	}
	for i, c := range changes[sc.before:] {
		duringRun := sc.before+i < sc.atFailure
		switch {
		case duringRun && c.Kind == standin.Created && sc.broken[c.ID]:
			allowed[c.ID]++
		case c.DataLost:
			if allowed[c.ID]--; allowed[c.ID] < 0 && !duringRun {
				harms = append(harms, Harm{DataLost, path.Base(c.ID)})
			}
		}
	}
	return harms
}

// compareAzure sets what Azure holds against an undisturbed apply's result.
func (sc *scene) compareAzure() (orphans []Harm, flaw string) {
	expected := slices.Clone(sc.stack.Final)
	for _, r := range sc.Lab.Resources() {
		if at := slices.Index(expected, identify(r.ID)); at >= 0 {
			expected = slices.Delete(expected, at, at+1)
		} else if ours(r.Created.By) {
			orphans = append(orphans, Harm{Orphan, path.Base(r.ID)})
		}
		if isFailed(r.Body) {
			flaw = path.Base(r.ID) + " is left Failed"
		}
	}
	if len(expected) > 0 {
		flaw = path.Base(expected[0]) + " is missing"
	}
	return orphans, flaw
}
