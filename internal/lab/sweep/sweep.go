// Package sweep hunts for wrong advice. From a seed it draws stacks, faults, what other people do
// and which evidence is lost. It follows tftriage's steps mechanically, and judges the outcome by the
// stand-in's own record and by real Terraform. None of the product's logic takes part in the judgement.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"path/filepath"
	"sync"

	"tftriage/internal/lab/oncall"
)

// perRecipe is how many incidents are drawn for one stack and change, which take time to prepare.
const perRecipe = 8

// Options describes a run.
type Options struct {
	// Dir keeps the prepared stacks, the results, and the folder of each incident that went wrong.
	Dir string
	// Product is the tftriage binary under test, and Build a name for it in the results.
	Product, Build string
	// Jobs is how many incidents run side by side.
	Jobs int
	// Progress is told of each result, and of each stack that had to be left out.
	Progress func(line string)
}

// Batch is the incidents of one recipe. They are given, or are drawn once the recipe's calls are known.
type Batch struct {
	Recipe Recipe
	Given  []Incident

	name  string
	draws int
}

// source is a random source that depends only on a name, so that a longer run starts like a shorter one.
func source(name string) *rand.Rand {
	hash := fnv.New64a()
	fmt.Fprint(hash, name)
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

// Draw gives n incidents, on generated stacks or, if there are folders, on each of those in turn.
func Draw(seed uint64, n int, folders []string) (batches []Batch) {
	for i := 0; n > 0; i, n = i+1, n-perRecipe {
		b := Batch{name: fmt.Sprintf("%d-%d", seed, i), draws: min(n, perRecipe)}
		if len(folders) == 0 {
			b.Recipe = drawRecipe(source(b.name))
		} else {
			folder := folders[i%len(folders)]
			b.name = filepath.Base(folder) + "-" + b.name
			b.Recipe = drawForFolder(source(b.name), folder)
		}
		batches = append(batches, b)
	}
	return batches
}

// Replay gives some incidents again.
func Replay(incidents ...Incident) (batches []Batch) {
	at := map[string]int{}
	for _, in := range incidents {
		key := encode(in.Recipe)
		if _, seen := at[key]; !seen {
			at[key], batches = len(batches), append(batches, Batch{Recipe: in.Recipe})
		}
		batches[at[key]].Given = append(batches[at[key]].Given, in)
	}
	return batches
}

type runner struct {
	Options
	book *ledger
	// slots has a token for each running job. batches has one for each batch under way, so that
	// a run that is stopped early has results, and not only prepared stacks.
	slots, batches chan struct{}

	mu       sync.Mutex
	failures []error
}

// Run plays the batches, but no drawn incident that has a result in Dir. It returns all the results in Dir.
func Run(ctx context.Context, opts Options, batches []Batch) ([]Result, error) {
	book, err := openLedger(opts.Dir)
	if err != nil {
		return nil, err
	}
	r := &runner{Options: opts, book: book, slots: make(chan struct{}, opts.Jobs), batches: make(chan struct{}, opts.Jobs/2+1)}
	var group sync.WaitGroup
	for _, b := range batches {
		r.batches <- struct{}{}
		group.Go(func() {
			r.playBatch(ctx, b)
			<-r.batches
		})
	}
	group.Wait()
	return book.all(), errors.Join(append(r.failures, ctx.Err())...)
}

// job runs work when a slot is free, and notes its failure.
func (r *runner) job(ctx context.Context, name string, work func() error) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	if ctx.Err() != nil {
		return
	}
	err := work()
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil, ctx.Err() != nil:
	case errors.Is(err, errUnusable):
		r.Progress(fmt.Sprintf("left out: %s: %s", name, oncall.Gist(err.Error())))
	default:
		r.failures = append(r.failures, fmt.Errorf("%s: %w", name, err))
	}
}

func (r *runner) playBatch(ctx context.Context, b Batch) {
	var p *prepared
	r.job(ctx, b.Recipe.String(), func() (err error) {
		p, err = prepare(ctx, b.Recipe, r.Dir)
		return err
	})
	if p == nil {
		return
	}
	for i := range b.draws {
		if name := fmt.Sprintf("%s-%d", b.name, i); !r.book.has(name) {
			b.Given = append(b.Given, drawIncident(source(name), name, b.Recipe, p))
		}
	}
	var group sync.WaitGroup
	for _, in := range b.Given {
		group.Go(func() {
			r.job(ctx, in.Name, func() error {
				result, err := play(ctx, in, p, r.Options)
				if err != nil || ctx.Err() != nil {
					return err
				}
				r.Progress(result.String())
				return r.book.add(result)
			})
		})
	}
	group.Wait()
}
