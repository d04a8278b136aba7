// Package sweep breaks real applies at every Azure write, in every way, follows tftriage's steps
// mechanically, and judges the outcome by the stand-in's own record and by real Terraform. No
// part of the product's logic takes part in the judgement.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Options describes a run.
type Options struct {
	// Dir keeps the prepared stacks, the results, and the folder of each incident that went wrong.
	Dir string
	// Product is the tftriage binary under test, and Build a name for it in the results.
	Product, Build string
	// Seed picks the variants, the crossed sample and the order.
	Seed uint64
	// Choose picks the incidents to run, given the earlier result if there is one. The default is those without.
	Choose func(in Incident, earlier *Result) bool
	// Limit stops after that many; 0 is no limit.
	Limit int
	// Jobs is how many incidents run side by side.
	Jobs int
	// SkipBaselines leaves out the blind retry and the blind import.
	SkipBaselines bool
	// Progress is told of each result.
	Progress func(r Result, done, total int)
}

// Run plays the chosen incidents, and returns their results together with the earlier ones in Dir.
func Run(ctx context.Context, opts Options) ([]Result, error) {
	book, err := openLedger(opts.Dir)
	if err != nil {
		return nil, err
	}
	stacks, err := prepareAll(ctx, opts)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(enumerate(stacks, opts.Seed), func(in Incident) bool {
		earlier := book.find(in.Name)
		if opts.Choose != nil {
			return !opts.Choose(in, earlier)
		}
		return earlier != nil
	})
	if opts.Limit > 0 {
		chosen = chosen[:min(opts.Limit, len(chosen))]
	}

	var (
		group    errgroup.Group
		mu       sync.Mutex
		done     int
		failures []error
	)
	group.SetLimit(max(opts.Jobs, 1))
	for _, in := range chosen {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			result, err := play(ctx, in, opts, book.find(in.Name))
			if ctx.Err() != nil {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			if done++; err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", in.Name, err))
				return nil
			}
			if opts.Progress != nil {
				opts.Progress(result, done, len(chosen))
			}
			return book.add(result)
		})
	}
	err = group.Wait()
	return book.all(), errors.Join(append(failures, err, ctx.Err())...)
}

func prepareAll(ctx context.Context, opts Options) ([]*prepared, error) {
	stacks := make([]*prepared, len(StackNames()))
	var group errgroup.Group
	for i, name := range StackNames() {
		group.Go(func() (err error) {
			if stacks[i], err = prepare(ctx, name, filepath.Join(opts.Dir, "stacks", name)); err != nil {
				return fmt.Errorf("preparing the stack %s: %w", name, err)
			}
			return nil
		})
	}
	return stacks, group.Wait()
}

func emptyFolder(dir string) error { return errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)) }
