package collect

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	parallelRequests = 32
	// paceAllowance is the time that each request may wait for Azure's quota.
	paceAllowance = 50 * time.Millisecond
)

// each runs a request for every item, side by side, within the time given and the wait for the quota.
func each[T any](ctx context.Context, limit time.Duration, items []T, request func(context.Context, T)) {
	ctx, cancel := context.WithTimeout(ctx, limit+time.Duration(len(items))*paceAllowance)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for _, item := range items {
		group.Go(func() error {
			request(ctx, item)
			return nil
		})
	}
	_ = group.Wait() // each request keeps its own outcome
}

// failures counts the requests that failed, and keeps the first.
type failures struct {
	mu    sync.Mutex
	n     int
	first error
}

func (f *failures) add(what string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.n++; f.first == nil {
		f.first = fmt.Errorf("reading %s: %w", what, err)
	}
}

func (f *failures) err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.n > 1 {
		return fmt.Errorf("%w (and %d more failed)", f.first, f.n-1)
	}
	return f.first
}
