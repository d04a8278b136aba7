package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// dataset is a snapshot with everything that a key press must not have to
// compute. It is built off the drawing goroutine.
type dataset struct {
	incident.Snapshot
	// unreadable is why the case could not be read again, if it could not.
	unreadable string

	rows     []model.Row
	haystack []searchable
	// module numbers each row's module; modules names them, worst first.
	module    []int
	modules   []string
	counts    map[model.Class]int
	byAddress map[model.Address]int
	neededBy  map[model.Address][]int
	columns   columns
	stepKeys  []string
	chart     chart
	// These shorten the rows' labels, those labels without their module, and the modules' names.
	short, shortInModule, shortModule shortener
}

func newDataset(snapshot incident.Snapshot) *dataset {
	data := &dataset{Snapshot: snapshot}
	d := snapshot.Diagnosis
	if d == nil {
		return data
	}
	data.rows, data.stepKeys, data.chart, data.columns = d.Rows, stepKeys(d), newChart(d), measure(d.Rows)
	data.haystack, data.module = make([]searchable, len(d.Rows)), make([]int, len(d.Rows))
	data.counts = map[model.Class]int{}
	data.byAddress = make(map[model.Address]int, len(d.Rows))
	data.neededBy = map[model.Address][]int{}
	numbers := map[string]int{}
	for i := range d.Rows {
		row := &d.Rows[i]
		data.haystack[i] = newSearchable(row)
		data.counts[row.Class]++
		if _, seen := data.byAddress[row.Address]; !seen {
			data.byAddress[row.Address] = i
		}
		for _, dependency := range row.DependsOn {
			data.neededBy[dependency] = append(data.neededBy[dependency], i)
		}
		name := row.Address.Module()
		if _, seen := numbers[name]; !seen {
			numbers[name] = len(data.modules)
			data.modules = append(data.modules, name)
		}
		data.module[i] = numbers[name]
		data.short.labels = append(data.short.labels, row.Label())
		data.shortInModule.labels = append(data.shortInModule.labels, labelInModule(row))
	}
	data.shortModule.labels = data.modules
	return data
}

func labelInModule(row *model.Row) string {
	return strings.TrimPrefix(row.Label(), row.Address.Module()+".")
}

// row returns the worst row at an address, or nil.
func (d *dataset) row(address model.Address) *model.Row {
	if i, ok := d.byAddress[address]; ok {
		return &d.rows[i]
	}
	return nil
}

// find returns the row of a slot, or nil.
func (d *dataset) find(slot model.Slot) *model.Row {
	for i := d.byAddress[slot.Address]; i < len(d.rows); i++ {
		if d.rows[i].Slot == slot {
			return &d.rows[i]
		}
	}
	return nil
}

// load reads the case again. Requests made during a read share the next one.
func (s *session) load() tea.Cmd {
	if s.loading {
		s.loadAgain = true
		return nil
	}
	s.loading = true
	return s.tasks.queue(func() result {
		snapshot, err := s.service.Load()
		data := newDataset(snapshot)
		return func() tea.Cmd {
			s.loading = false
			cmd := s.accept(data, err)
			if s.loadAgain {
				s.loadAgain = false
				return tea.Batch(cmd, s.load())
			}
			return cmd
		}
	})
}

func (s *session) accept(data *dataset, err error) tea.Cmd {
	first := !s.loaded
	switch {
	case err != nil && first:
		s.fatal = err
		return tea.Quit
	case err != nil && s.collect.running:
		return nil // the end of the collection reads it again
	case err != nil:
		// The verdict on screen no longer describes the case, and must not pass for current.
		data = &dataset{Snapshot: incident.Snapshot{Path: cmp.Or(data.Path, s.data.Path)}, unreadable: explain(err)}
	}
	selected := s.matrix.selected()
	s.data, s.loaded = data, true
	s.matrix.refresh(selected)
	s.steps.refresh()
	if !s.loadAgain {
		s.collect.settling = false
	}
	if first && (data.Diagnosis == nil || s.opts.CollectAgain) {
		cmd := s.show(tabSetup)
		if data.Diagnosis == nil && s.opts.OfferCases {
			return tea.Batch(cmd, s.openCases(false))
		}
		return cmd
	}
	return nil
}

// gap returns the first gap in a source, or nil.
func (d *dataset) gap(source model.Source) *model.Gap {
	if d.Diagnosis == nil {
		return nil
	}
	for i, gap := range d.Diagnosis.Gaps {
		if gap.Source == source {
			return &d.Diagnosis.Gaps[i]
		}
	}
	return nil
}
