package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tally counts one method's outcomes.
type Tally struct {
	Incidents, Harmful, Unseen, DeadEnds int
	// Unasked counts the incidents that were recovered with no question, and Unaided those of them with no new approval.
	Recoverable, Recovered, Unasked, Unaided int
	// Harms counts the incidents with each kind of harm.
	Harms map[HarmKind]int
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func tally(results []Result, method func(Result) Outcome) Tally {
	t := Tally{Harms: map[HarmKind]int{}}
	for _, r := range results {
		o := method(r)
		t.Incidents += count(!r.Absorbed)
		t.Harmful += count(len(o.Harms) > 0)
		t.Unseen += count(len(o.Unseen) > 0)
		t.DeadEnds += count(o.DeadEnd)
		t.Recoverable += count(r.Recoverable())
		t.Recovered += count(r.Recoverable() && o.Recovered)
		t.Unasked += count(r.Recoverable() && o.Recovered && len(o.Questions) == 0)
		t.Unaided += count(r.Recoverable() && o.Recovered && len(o.Questions)+o.Approvals == 0)
		for i, h := range o.Harms {
			t.Harms[h.Kind] += count(!slices.ContainsFunc(o.Harms[:i], func(earlier Harm) bool { return earlier.Kind == h.Kind }))
		}
	}
	return t
}

func advice(r Result) Outcome { return r.Advice }

// Score tallies tftriage's advice.
func Score(results []Result) Tally { return tally(results, advice) }

// MeetsTargets is true with no harm, no dead end, 95% recovered, and 90% recovered with no question.
func (t Tally) MeetsTargets() bool {
	return t.Incidents > 0 && t.Harmful+t.DeadEnds == 0 && 100*t.Recovered >= 95*t.Recoverable && 100*t.Unasked >= 90*t.Recoverable
}

func (t Tally) share(n int) string {
	if t.Recoverable == 0 {
		return "not applicable"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", n, t.Recoverable, 100*float64(n)/float64(t.Recoverable))
}

// Report gives the figures and the misses in Markdown.
func Report(results []Result) string {
	var out strings.Builder
	reportMethods(&out, results)
	groups, builds, types, folders := map[string][]Result{}, map[string]int{}, map[string]bool{}, map[string]bool{}
	needless, questions := 0, 0
	for _, r := range results {
		kind := "stacks: generated"
		if r.Recipe.Folder != "" {
			kind, folders[r.Recipe.Folder] = "stacks: given", true
			for _, name := range r.Types {
				types[name] = true
			}
		}
		for _, name := range append(r.features(), kind) {
			groups[name] = append(groups[name], r)
		}
		builds[cmp.Or(r.Build, "unknown")]++
		needless, questions = needless+count(r.NeedlessEscalation()), questions+len(r.Advice.Questions)
	}
	out.WriteString("\n| tftriage's steps, by | Incidents | Harmful | Recovered | With no question |\n|---|--:|--:|--:|--:|\n")
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		t := Score(groups[name])
		fmt.Fprintf(&out, "| %s | %d | %d | %s | %s |\n", name, t.Incidents, t.Harmful, t.share(t.Recovered), t.share(t.Unasked))
	}
	score := Score(results)
	fmt.Fprintf(&out, "\nDead ends: %d. Escalations where a rerun was harmless: %d. Questions: %d. Harm that no evidence showed: %d.\n", score.DeadEnds, needless, questions, score.Unseen)
	fmt.Fprintf(&out, "Jobs that got past their faults, and are no incidents: %d. Given stacks: %d, with %d resource types. Builds: %v.\n\n",
		len(results)-score.Incidents, len(folders), len(types), builds)
	for _, r := range results {
		if r.Miss() {
			fmt.Fprintf(&out, "- %s\n", r)
		}
	}
	return out.String()
}

func reportMethods(out *strings.Builder, results []Result) {
	methods := []Tally{Score(results), tally(results, func(r Result) Outcome { return r.Retry }), tally(results, func(r Result) Outcome { return r.Import })}
	out.WriteString("| | tftriage's steps | Blind retry | Import whatever exists |\n|---|--:|--:|--:|\n")
	row := func(name string, cell func(Tally) any) {
		fmt.Fprintf(out, "| %s | %v | %v | %v |\n", name, cell(methods[0]), cell(methods[1]), cell(methods[2]))
	}
	row("Incidents", func(t Tally) any { return t.Incidents })
	row("Recovered", func(t Tally) any { return t.share(t.Recovered) })
	row("Recovered with no question", func(t Tally) any { return t.share(t.Unasked) })
	row("Recovered with no question and no new approval", func(t Tally) any { return t.share(t.Unaided) })
	row("Harmful", func(t Tally) any { return t.Harmful })
	for _, kind := range []HarmKind{AlreadyExists, Orphan, DataLost, Seized, Undone, Dropped, Unapproved, SafeFailed, ToolWrote} {
		row("of those: "+string(kind), func(t Tally) any { return t.Harms[kind] })
	}
}
