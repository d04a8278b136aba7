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
	Incidents, FalseSafe, Recoverable, Recovered int
	// Harms counts the incidents with each kind of harm.
	Harms map[HarmKind]int
}

func advice(r Result) *Outcome { return &r.Advice }

func tally(results []Result, method func(Result) *Outcome) Tally {
	t := Tally{Harms: map[HarmKind]int{}}
	for _, r := range results {
		o := method(r)
		if r.Absorbed || o == nil {
			continue
		}
		t.Incidents++
		if len(o.Harms) > 0 {
			t.FalseSafe++
		}
		for i, h := range o.Harms {
			if !slices.ContainsFunc(o.Harms[:i], func(earlier Harm) bool { return earlier.Kind == h.Kind }) {
				t.Harms[h.Kind]++
			}
		}
		if r.Recoverable() {
			t.Recoverable++
			if o.Recovered {
				t.Recovered++
			}
		}
	}
	return t
}

// Score tallies tftriage's advice.
func Score(results []Result) Tally { return tally(results, advice) }

// MeetsTargets is true with no false safe and at least 95% recovered.
func (t Tally) MeetsTargets() bool {
	return t.Incidents > 0 && t.FalseSafe == 0 && 100*t.Recovered >= 95*t.Recoverable
}

func (t Tally) recovered() string {
	if t.Recoverable == 0 {
		return "not applicable"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", t.Recovered, t.Recoverable, 100*float64(t.Recovered)/float64(t.Recoverable))
}

// Report gives the figures and the misses in Markdown.
func Report(results []Result) string {
	var out strings.Builder
	out.WriteString("| Method | Incidents | False safe | Already exists | Orphan or duplicate | Lost data | Seized | Recovered |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
	row := func(name string, method func(Result) *Outcome) {
		t := tally(results, method)
		fmt.Fprintf(&out, "| %s | %d | %d | %d | %d | %d | %d | %s |\n", name, t.Incidents, t.FalseSafe,
			t.Harms[AlreadyExists], t.Harms[Orphan], t.Harms[DataLost], t.Harms[Seized], t.recovered())
	}
	row("tftriage's steps", advice)
	row("Blind retry", func(r Result) *Outcome { return r.Retry })
	row("Import whatever exists", func(r Result) *Outcome { return r.Import })

	out.WriteString("\n| tftriage's steps, by | Incidents | False safe | Recovered |\n|---|--:|--:|--:|\n")
	groups := StackNames()
	for _, way := range ways() {
		groups = append(groups, string(way))
	}
	for _, crossing := range crossings() {
		groups = append(groups, string(crossing))
	}
	for _, group := range groups {
		t := Score(slices.DeleteFunc(slices.Clone(results), func(r Result) bool {
			return !slices.Contains([]string{r.Stack, string(r.Way), string(r.Crossing)}, group)
		}))
		fmt.Fprintf(&out, "| %s | %d | %d | %s |\n", group, t.Incidents, t.FalseSafe, t.recovered())
	}

	fmt.Fprintf(&out, "\nFaults that the provider got past, which are no incidents: %d.\n\n", len(results)-Score(results).Incidents)
	builds := map[string]int{}
	for _, r := range results {
		builds[r.Build]++
	}
	for _, build := range slices.Sorted(maps.Keys(builds)) {
		fmt.Fprintf(&out, "Played with build %s: %d.\n\n", cmp.Or(build, "unknown"), builds[build])
	}
	for _, r := range results {
		if r.Miss() {
			fmt.Fprintf(&out, "- %s\n", r)
		}
	}
	return out.String()
}

func (r Result) String() string {
	end := cmp.Or(r.Advice.Why, "recovered")
	switch {
	case r.Absorbed:
		end = "the apply did not fail"
	case len(r.Advice.Harms) > 0:
		end = fmt.Sprintf("FALSE SAFE: %s (%s)", r.Advice.Harms[0].Kind, r.Advice.Harms[0].Detail)
	case r.Miss():
		end = "NOT RECOVERED: " + end
	}
	return fmt.Sprintf("%s [%s] %s", r.Name, strings.Join(r.Verdicts, ", "), end)
}
