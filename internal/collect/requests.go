package collect

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/usererr"
	"tftriage/internal/catalog/resid"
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
		return fmt.Errorf("%w (and %d more reads failed)", f.first, f.n-1)
	}
	return f.first
}

// roleHint gives a 403 the scope on which the Reader role is missing.
func roleHint(path string, err error) error {
	if status, _ := armread.Status(err); status != http.StatusForbidden {
		return err
	}
	id, _ := resid.Parse(path)
	if id.Subscription == "" {
		id, _ = resid.Parse(listedScope(path))
	}
	scope := armread.ActivityQuery{Subscription: id.Subscription, Group: id.Group, ManagementGroup: armread.ManagementGroupOf(path)}
	if scope == (armread.ActivityQuery{}) {
		return err
	}
	return usererr.New("get the Reader role on "+scope.String()+", then collect again", "%w", err)
}
