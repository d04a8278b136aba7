package casefile

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// largeFile is the size from which it pays to free a file's text before the next is read.
const largeFile = 2 << 20

// readAll reads the files concurrently, the largest first. However many
// processors there are, it holds little more than the largest one's size in text.
func (l *loader) readAll() {
	sizes, budget := map[*file]int64{}, int64(largeFile)
	for _, f := range l.files {
		if info, err := fs.Stat(l.fsys, f.Path); err == nil && !f.skip && likelyKind(f.Path) != kindLog && info.Size() <= MaxDocument {
			sizes[f], budget = info.Size(), max(budget, 2*info.Size())
		}
	}
	// Saved plans and logs are small or streamed, but slow for their size, so they do not wait for last.
	slow := func(f *file) bool { return sizes[f] == 0 || usualRole(path.Base(f.Path)) == RoleSavedPlan }
	order := slices.SortedStableFunc(slices.Values(l.files), func(a, b *file) int {
		return cmp.Or(first(slow(a), slow(b)), cmp.Compare(sizes[b], sizes[a]))
	})
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	room := semaphore.NewWeighted(budget)
	for _, f := range order {
		_ = room.Acquire(context.Background(), sizes[f]) // it fails only when cancelled
		group.Go(func() error {
			defer room.Release(sizes[f])
			if l.read(f); sizes[f] >= largeFile && (f.plan != nil && f.plan.Saved == nil || f.state != nil || f.activity != nil) {
				detach(f.plan, f.state, f.activity)
				// Left to itself, the collector would wait until the heap had doubled.
				runtime.GC()
			}
			return nil
		})
	}
	_ = group.Wait() // each file keeps its own error
}

// detach copies the strings that values hold. The parsers return slices of the
// text that they read, and one slice keeps all of it, though a plan's changes
// are a fifth of its JSON.
func detach(values ...any) {
	d := detacher{}
	for _, v := range values {
		d.walk(reflect.ValueOf(v))
	}
}

// detacher holds the recent copies, since strings recur: a change's values
// before and after, a mask of sensitive values, a caller's claims.
type detacher map[string]string

func (d detacher) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		d.walk(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				d.walk(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			d.walk(v.Index(i))
		}
	case reflect.Map:
		if v.Len() > 0 {
			v.Set(d.copyMap(v))
		}
	case reflect.String:
		if v.Len() > 0 {
			v.SetString(d.copy(v.String()))
		}
	default:
	}
}

func (d detacher) copyMap(v reflect.Value) reflect.Value {
	copied := reflect.MakeMapWithSize(v.Type(), v.Len())
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entry := v.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		value.SetIterValue(entry)
		d.walk(key)
		d.walk(value)
		copied.SetMapIndex(key, value)
	}
	return copied
}

func (d detacher) copy(s string) string {
	const recent = 1024
	copied, ok := d[s]
	if !ok {
		if len(d) == recent {
			clear(d)
		}
		copied = strings.Clone(s)
		d[copied] = copied
	}
	return copied
}
