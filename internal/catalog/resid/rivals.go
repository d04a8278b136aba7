package resid

import (
	"errors"
	"slices"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// seekers holds the planned creates of one type that may have made an object
// with a generated name. An empty collection or value in a key is not known.
type seekers struct {
	byCollection map[string][]*subject
	byValue      map[[2]string][]*subject
}

// hasRival reports whether another address fits an object at least as well as least. res is nil if only the object's event was
// seen.
func (s *subject) hasRival(collection string, res *model.Resource, least fit) bool {
	all := s.r.seekersOf(s.row)
	groups := [][]*subject{all.byCollection[collection]}
	if res != nil && len(s.row.Match) > 0 {
		if value := Key(property(res.Body, s.row.Match[0].Path).Normal()); value != "" {
			groups = [][]*subject{all.byValue[[2]string{collection, value}], all.byValue[[2]string{collection, ""}]}
		}
	}
	if least < yes {
		groups = append(groups, all.byCollection[""])
	}
	return slices.ContainsFunc(groups, func(group []*subject) bool {
		return slices.ContainsFunc(group, func(other *subject) bool {
			return other.addr != s.addr && (res == nil || other.fits(res) >= least)
		})
	})
}

func (r *Resolver) seekersOf(row *table.Row) *seekers {
	if all := r.searches.seekers[row.Type]; all != nil {
		return all
	}
	if r.searches.seekers == nil {
		r.searches.seekers = map[string]*seekers{}
	}
	all := &seekers{byCollection: map[string][]*subject{}, byValue: map[[2]string][]*subject{}}
	r.searches.seekers[row.Type] = all
	for _, change := range r.changes() {
		addr := change.Address
		if !change.Action.Creates() || addr.Type() != row.Type || !r.mayHaveRun(addr) {
			continue
		}
		obj, _ := r.recordOf(addr)
		if obj != nil || slices.ContainsFunc(r.logged()[addr], func(entry loggedID) bool { return entry.certain }) {
			continue
		}
		s := &subject{r: r, addr: addr, row: row}
		prefix, err := s.fill(row.Reads())
		if err == nil {
			continue
		}
		collection := ""
		if errors.Is(err, errGenerated) {
			collection = Key(prefix)
		}
		key := [2]string{collection, s.sought()}
		all.byCollection[collection], all.byValue[key] = append(all.byCollection[collection], s), append(all.byValue[key], s)
	}
	return all
}

// mayHaveRun is false of an address that a whole log shows was never started.
func (r *Resolver) mayHaveRun(addr model.Address) bool {
	return r.c.Log == nil || !r.c.Log.Ended || r.started()[addr]
}
