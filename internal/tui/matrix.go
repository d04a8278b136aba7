package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"tftriage/internal/model"
)

// entry is one line of the matrix: a row, or the heading of a module.
type entry struct {
	// row indexes the diagnosis. For a heading it is the module's worst row.
	row int
	// members counts the rows under a heading. It is 0 for a row.
	members int
}

type matrixPane struct {
	s *session
	cursor
	entries []entry
	matches int

	search    textinput.Model
	searching bool
	// class is "" where every class is shown.
	class    model.Class
	byModule bool
	unfolded map[string]bool
}

func (p *matrixPane) typing() bool { return p.searching }

func (p *matrixPane) input(msg tea.Msg) {
	before := p.search.Value()
	p.search, _ = p.search.Update(msg)
	if p.search.Value() != before {
		p.refilter()
	}
}

func (p *matrixPane) move(by int) { p.cursor.move(by, len(p.entries)) }

// selected returns the row under the cursor, or nil.
func (p *matrixPane) selected() *model.Row {
	if p.at >= len(p.entries) || p.entries[p.at].members > 0 {
		return nil
	}
	return &p.s.data.rows[p.entries[p.at].row]
}

func (p *matrixPane) refilter() {
	p.cursor = cursor{}
	p.refresh(nil)
}

// refresh rebuilds the list. The cursor follows its row to its new place. A cursor at the top stays there, on the worst row.
func (p *matrixPane) refresh(keep *model.Row) {
	data := p.s.data
	terms := strings.Fields(strings.ToLower(p.search.Value()))
	p.entries = p.entries[:0]
	for i, text := range data.haystack {
		if (p.class == "" || data.rows[i].Class == p.class) && text.matches(terms) {
			p.entries = append(p.entries, entry{row: i})
		}
	}
	p.matches = len(p.entries)
	if p.byModule {
		p.group(len(terms) > 0)
	}
	if keep != nil && p.at > 0 {
		p.at = slices.IndexFunc(p.entries, func(e entry) bool { return e.members == 0 && data.rows[e.row].Slot == keep.Slot })
	}
	p.move(0)
}

// searchable is a row's text, in lower case.
type searchable struct{ text, id string }

func newSearchable(row *model.Row) searchable {
	id := strings.ToLower(row.AzureID)
	name := id[strings.LastIndex(id, "/")+1:]
	return searchable{strings.ToLower(row.Label() + " " + row.Finding + " " + string(row.Class) + " " + name), id}
}

// matches looks in the whole Azure ID only for a term with a slash, since every ID has words such as "subscriptions".
func (s searchable) matches(terms []string) bool {
	for _, term := range terms {
		if !strings.Contains(s.text, term) && (!strings.Contains(term, "/") || !strings.Contains(s.id, term)) {
			return false
		}
	}
	return true
}

// group puts the entries under their modules. A search looks into folded ones.
func (p *matrixPane) group(unfoldAll bool) {
	data := p.s.data
	members := make([][]entry, len(data.modules))
	for _, e := range p.entries {
		members[data.module[e.row]] = append(members[data.module[e.row]], e)
	}
	p.entries = p.entries[:0]
	for module, rows := range members {
		if len(rows) == 0 {
			continue
		}
		p.entries = append(p.entries, entry{row: rows[0].row, members: len(rows)})
		if unfoldAll || p.unfolded[data.modules[module]] {
			p.entries = append(p.entries, rows...)
		}
	}
}

// fold folds or unfolds the module that the cursor is in.
func (p *matrixPane) fold() {
	for p.entries[p.at].members == 0 {
		p.at--
	}
	name := p.s.data.rows[p.entries[p.at].row].Address.Module()
	p.unfolded[name] = !p.unfolded[name]
	p.refresh(nil)
}

// cycleClass shows the next class that has rows, and after the last one all of them.
func (p *matrixPane) cycleClass() {
	classes := model.Classes()
	rest := classes[slices.Index(classes, p.class)+1:]
	p.class = ""
	if i := slices.IndexFunc(rest, func(c model.Class) bool { return p.s.data.counts[c] > 0 }); i >= 0 {
		p.class = rest[i]
	}
	p.refilter()
}

func (p *matrixPane) setSearching(on bool) {
	if p.searching = on; on {
		p.search.Focus()
	} else {
		p.search.Blur()
	}
}

func (p *matrixPane) clear() {
	p.setSearching(false)
	p.search.Reset()
	p.class = ""
	p.refresh(p.selected())
}

func (p *matrixPane) bindings() []binding {
	s := p.s
	if p.searching {
		return []binding{bind("enter", "keep", act(func() { p.setSearching(false) })), bind("esc", "clear", act(p.clear))}
	}
	var keys []binding
	row := p.selected()
	if row != nil {
		keys = append(keys, bind("enter", "open", func() tea.Cmd { return s.openRow(row) }))
	} else if len(p.entries) > 0 {
		keys = append(keys, bind("enter", "fold or unfold", act(p.fold)))
	}
	if p.class != "" || p.search.Value() != "" {
		keys = append(keys, bind("esc", "show all", act(p.clear)))
	}
	keys = append(keys,
		bind("/", "search", act(func() { p.setSearching(true) })),
		bind("f", "filter class", act(p.cycleClass)),
		bind("m", pick(p.byModule, "flat list", "fold by module"), act(func() {
			p.byModule = !p.byModule
			p.refilter()
		})))
	if p.byModule && len(p.entries) > 0 {
		keys = append(keys, bind("space", "fold", act(p.fold)))
	}
	if row != nil {
		keys = append(keys, s.rowBindings(row)...)
	}
	return keys
}
