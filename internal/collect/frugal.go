package collect

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"tftriage/internal/azure/armread"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

const (
	// fewRequests is the number of reads up to which it is quicker to send them all at once than to work out which can be
	// skipped.
	fewRequests = 100
	// fewSiblings is how many reads a listing must replace to be worth making. The listing itself needs one more read to check
	// it.
	fewSiblings = 4
)

// The answers that are worked out, and not asked for.
var (
	errParentAbsent = &armread.Error{Status: http.StatusNotFound, Code: "ParentResourceNotFound"}
	errNotListed    = &armread.Error{Status: http.StatusNotFound, Code: "NotListed"}
)

// sendFrugally sends the requests from parents down to children, and skips everything below an object that is absent. It
// always works this way below a management group, since Azure answers 403 there if the group does not exist.
func (o *objectReader) sendFrugally(ctx context.Context, requests []request) {
	many := len(requests) > fewRequests
	for len(requests) > 0 {
		pending := map[string]bool{}
		for _, r := range requests {
			pending[resid.Key(r.path)] = !r.list
		}
		var now, later []request
		for _, r := range requests {
			switch inferable := many && !r.expected || armread.ManagementGroupOf(r.path) != ""; {
			case inferable && anyAncestor(r.path, o.absent):
				o.settle(r, nil, errParentAbsent)
			case inferable && anyAncestor(r.path, func(key string) bool { return pending[key] }):
				later = append(later, r)
			default:
				now = append(now, r)
			}
		}
		if many {
			now = o.settleByListing(ctx, now)
		}
		each(ctx, o.timeout, now, o.send)
		requests = later
	}
}

// anyAncestor reports whether a test holds for the key of anything that a path lies in.
func anyAncestor(path string, test func(key string) bool) bool {
	path, _, _ = strings.Cut(path, "?")
	for key := collectionOf(path); key != ""; key = collectionOf(key) {
		if test(key) {
			return true
		}
	}
	return false
}

func collectionOf(id string) string {
	key := resid.Key(id)
	return key[:max(strings.LastIndexByte(key, '/'), 0)]
}

// settleByListing lists each collection in which many objects are planned that the run never reached.
// It returns the requests that still need a direct read.
func (o *objectReader) settleByListing(ctx context.Context, requests []request) []request {
	siblings := map[string][]request{}
	for _, r := range requests {
		if !r.list && !r.expected && !r.started {
			siblings[collectionOf(r.path)] = append(siblings[collectionOf(r.path)], r)
		}
	}
	each(ctx, o.timeout, slices.Collect(maps.Values(siblings)), o.listSiblings)
	return slices.DeleteFunc(requests, func(r request) bool { return o.absent(r.path) })
}

func (o *objectReader) listSiblings(ctx context.Context, siblings []request) {
	if len(siblings) < fewSiblings {
		return
	}
	defer o.sent.Add(1)
	first := siblings[0]
	items, err := o.client.ListPages(ctx, first.path[:strings.LastIndexByte(first.path, '/')], first.version, len(siblings)/2)
	if err != nil {
		return
	}
	listed := map[string]bool{}
	for _, item := range items {
		listed[resid.Key(item.Get("id").Text())] = true
	}
	// An item whose ID has another form could be any of them.
	if slices.ContainsFunc(items, func(item model.Value) bool { return collectionOf(item.Get("id").Text()) != collectionOf(first.path) }) {
		return
	}
	unlisted := slices.DeleteFunc(slices.Clone(siblings), func(r request) bool { return listed[resid.Key(r.path)] })
	if len(unlisted) == 0 {
		return
	}
	// A listing silently leaves out what the caller may not read. Only a caller who may read the whole
	// collection gets a 404, and not a 403, for a member that does not exist.
	if _, err := o.client.Get(ctx, unlisted[0].path, first.version); miss(unlisted[0].path, err).Absent() {
		for _, r := range unlisted {
			o.settle(r, nil, errNotListed)
		}
	}
}
