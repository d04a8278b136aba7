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
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"tftriage/internal/model"
)

// largeFile is the size from which it pays to free a file's text before the next is read.
const largeFile = 2 << 20

// manySpare is the unused capacity from which it pays to copy a list.
const manySpare = 1000

// readAll reads the files concurrently, the largest first. However many
// processors there are, it holds less than twice the largest one's size in text.
func (l *loader) readAll() {
	sizes, budget := map[*file]int64{}, int64(largeFile)
	for _, f := range l.files {
		if info, err := fs.Stat(l.fsys, f.Path); err == nil && !f.skip && likelyKind(f.Path) != kindLog && info.Size() <= MaxDocument && !l.passedOver(f, info.Size()) {
			sizes[f], budget = info.Size(), max(budget, info.Size()*7/4)
		}
	}
	// Saved plans and logs are small or streamed, but slow for their size, so they do not wait for last.
	slow := func(f *file) bool { return sizes[f] == 0 || usualRole(path.Base(f.Path)) == RoleSavedPlan }
	order := slices.SortedStableFunc(slices.Values(l.files), func(a, b *file) int {
		return cmp.Or(first(slow(a), slow(b)), cmp.Compare(sizes[b], sizes[a]))
	})
	const bytesPerString = 1500
	shared := &copies{of: make(map[string]string, budget/bytesPerString)}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	room := semaphore.NewWeighted(budget)
	for _, f := range order {
		_ = room.Acquire(context.Background(), sizes[f]) // it fails only when cancelled
		group.Go(func() error {
			defer room.Release(sizes[f])
			// A file far smaller than the largest comes after the peak, and does not raise it.
			if l.read(f); sizes[f] >= max(largeFile, budget/6) && (f.plan != nil && f.plan.Saved == nil || f.state != nil || f.activity != nil || f.snapshot != nil) {
				shared.detach(f.plan, f.state, f.activity)
				new(copies).detach(f.snapshot)
				// Left to itself, the collector would wait until the heap had doubled.
				runtime.GC()
			}
			return nil
		})
	}
	_ = group.Wait() // each file keeps its own error
}

// passedOver reports whether only the start of a huge file will be read.
func (l *loader) passedOver(f *file, size int64) bool {
	if size < hugeFile || f.Role != "" || likelyKind(f.Path) != kindUnknown {
		return false
	}
	s, err := readStart(l.fsys, f.Path)
	return err != nil || s.unrelated(f.Path)
}

// copies holds the strings that were copied out of a case's large files, each once.
// The states and the plans of a case say nearly the same of each object.
type copies struct {
	mu sync.Mutex
	// of is nil for strings that do not recur, such as Azure's answers.
	of map[string]string
}

// detach copies the strings that values hold. The parsers return slices of the
// text that they read, and one slice keeps all of it, though a plan's changes
// are a fifth of its JSON, and a state is half white space.
func (c *copies) detach(values ...any) {
	d := &detacher{copies: c}
	for _, v := range values {
		d.walk(reflect.ValueOf(v))
	}
}

// detacher copies the strings of one file.
type detacher struct {
	*copies
	buffer []byte
	// last and lastCopy save work on a no-op, whose values before and after are equal.
	last, lastCopy string
}

func (d *detacher) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		d.walk(v.Elem())
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[model.Object]() {
			d.object(v.Addr().Interface().(*model.Object))
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				d.walk(field)
			}
		}
	case reflect.Slice:
		if spare := v.Cap() - v.Len(); spare > manySpare {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			d.walk(v.Index(i))
		}
	case reflect.Map:
		if v.Len() > 0 {
			v.Set(d.copyMap(v))
		}
	case reflect.String:
		if v.Len() > 0 {
			v.SetString(d.copy(v.String(), v.Type() == reflect.TypeFor[model.Value]()))
		}
	default:
	}
}

func (d *detacher) copyMap(v reflect.Value) reflect.Value {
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

// object keeps an object's ID as a slice of its attributes.
func (d *detacher) object(o *model.Object) {
	o.Address, o.Attrs = model.Address(d.copy(string(o.Address), false)), model.Value(d.copy(string(o.Attrs), true))
	if at := strings.Index(string(o.Attrs), o.ID); at >= 0 {
		o.ID = string(o.Attrs[at : at+len(o.ID)])
	} else {
		o.ID = strings.Clone(o.ID)
	}
	o.Deposed = strings.Clone(o.Deposed)
	d.walk(reflect.ValueOf(&o.Sensitive))
	d.walk(reflect.ValueOf(&o.DependsOn))
}

func (d *detacher) copy(s string, isJSON bool) string {
	switch {
	case !isJSON:
		d.buffer = append(d.buffer[:0], s...)
	case s == d.last:
		return d.lastCopy
	case strings.IndexByte(s, '\n') < 0:
		d.buffer = append(d.buffer[:0], s...)
	default:
		d.buffer = model.Value(s).AppendCompact(d.buffer[:0])
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	copied, ok := d.of[string(d.buffer)]
	if !ok {
		if copied = string(d.buffer); d.of != nil {
			d.of[copied] = copied
		}
	}
	if isJSON {
		d.last, d.lastCopy = s, copied
	}
	return copied
}
