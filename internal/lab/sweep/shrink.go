package sweep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// smaller returns every incident that lacks one thing that in has.
func (in Incident) smaller() (all []Incident) {
	without := func(edit func(*Incident)) {
		less := in
		less.Breaks, less.Acts, less.Lacks, less.Recipe.Parts = slices.Clone(in.Breaks), slices.Clone(in.Acts), slices.Clone(in.Lacks), maps.Clone(in.Recipe.Parts)
		edit(&less)
		if len(less.Breaks) > 0 && (less.Recipe.Folder != "" || len(less.Recipe.Parts) > 0) {
			all = append(all, less)
		}
	}
	for i := range in.Acts {
		without(func(less *Incident) { less.Acts = slices.Delete(less.Acts, i, i+1) })
	}
	for i := range in.Lacks {
		without(func(less *Incident) { less.Lacks = slices.Delete(less.Lacks, i, i+1) })
	}
	for i := range in.Breaks {
		without(func(less *Incident) { less.Breaks = slices.Delete(less.Breaks, i, i+1) })
	}
	for _, part := range slices.Sorted(maps.Keys(in.Recipe.Parts)) {
		without(func(less *Incident) { delete(less.Recipe.Parts, part) })
	}
	if in.Frozen {
		without(func(less *Incident) { less.Frozen = false })
	}
	if in.Recipe.Policies {
		without(func(less *Incident) { less.Recipe.Policies = false })
	}
	if in.Recipe.Mode != "" {
		without(func(less *Incident) { less.Recipe.Mode = "" })
	}
	return all
}

// shrink takes things out of a miss, one at a time, for as long as it misses in the same way.
// The candidates of each round are played side by side.
func shrink(miss Result, play func(Incident) Result) Result {
	for round, name := 1, miss.Name; ; round++ {
		candidates := miss.smaller()
		results := make([]Result, len(candidates))
		var group sync.WaitGroup
		for i, in := range candidates {
			in.Name = fmt.Sprintf("%s-less-%d-%d", name, round, i)
			group.Go(func() { results[i] = play(in) })
		}
		group.Wait()
		i := slices.IndexFunc(results, func(r Result) bool { return r.Miss() && r.symptom() == miss.symptom() })
		if i < 0 {
			return miss
		}
		miss = results[i]
	}
}

// symptom says how a result misses, without the names that differ from case to case.
func (r Result) symptom() string {
	if len(r.Advice.Harms) > 0 {
		return string(r.Advice.Harms[0].Kind)
	}
	how, _, _ := strings.Cut(r.Advice.Why, ":")
	return how
}

// Shrink returns the smallest case that it can find of a miss. Its folder is kept like any other's.
func Shrink(ctx context.Context, opts Options, miss Result) Result {
	return shrink(miss, func(in Incident) Result {
		p, err := prepare(ctx, in.Recipe, opts.Dir)
		if err != nil {
			return Result{Absorbed: true}
		}
		result, err := play(ctx, in, p, opts)
		result.Absorbed = result.Absorbed || err != nil
		return result
	})
}
