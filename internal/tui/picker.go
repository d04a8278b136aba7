package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// picker chooses a file: one that detection found likely, or any other by its path.
type picker struct {
	s          *session
	title, how string
	likely     []string
	choose     func(path string) tea.Cmd

	path textinput.Model
	cursor
	entries []pickerEntry
	// listing holds the entries of dir, so that a key does not read the folder again.
	dir     string
	listing []os.DirEntry
}

type pickerEntry struct {
	path           string
	folder, likely bool
}

func (s *session) pickFile(title, how string, likely []string, choose func(string) tea.Cmd) tea.Cmd {
	p := &picker{s: s, title: title, how: how, likely: likely, choose: choose, path: newInput()}
	p.path.Focus()
	p.list()
	return s.push(p)
}

func (p *picker) list() {
	typed := strings.Trim(p.path.Value(), `'"`)
	dir, name := filepath.Split(typed)
	if abs := p.s.absolute(dir + "."); abs != p.dir {
		p.dir = abs
		p.listing, _ = os.ReadDir(abs) // a folder that cannot be read lists nothing
	}
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(name)) }
	p.entries, p.cursor = nil, cursor{}
	for _, path := range p.likely {
		if dir == "" && matches(filepath.Base(path)) {
			p.entries = append(p.entries, pickerEntry{path: path, likely: true})
		}
	}
	if dir == "" && name == "" {
		defer func() { p.entries = append(p.entries, pickerEntry{path: "..", folder: true}) }()
	}
	for _, e := range p.listing {
		hidden := strings.HasPrefix(e.Name(), ".") && !strings.HasPrefix(name, ".")
		if hidden || !matches(e.Name()) || dir == "" && slices.Contains(p.likely, filepath.Join(p.dir, e.Name())) {
			continue
		}
		if e.Name() == name {
			p.at = len(p.entries)
		}
		p.entries = append(p.entries, pickerEntry{path: dir + e.Name(), folder: isFolder(p.dir, e)})
	}
}

func isFolder(dir string, e os.DirEntry) bool {
	if e.Type()&os.ModeSymlink == 0 {
		return e.IsDir()
	}
	info, err := os.Stat(filepath.Join(dir, e.Name()))
	return err == nil && info.IsDir()
}

func (p *picker) typing() bool { return true }

func (p *picker) input(msg tea.Msg) {
	p.path, _ = p.path.Update(msg)
	p.list()
}

func (p *picker) move(by int) { p.cursor.move(by, len(p.entries)) }

func (p *picker) bindings() []binding {
	return []binding{
		bind("enter", "choose", func() tea.Cmd {
			if len(p.entries) == 0 || p.entries[p.at].folder {
				p.complete()
				return nil
			}
			p.s.back()
			return p.choose(p.s.absolute(p.entries[p.at].path))
		}),
		bind("tab", "complete", act(p.complete)),
		bind("esc", "cancel", p.s.back),
	}
}

func (p *picker) complete() {
	if len(p.entries) > 0 {
		e := p.entries[p.at]
		setText(&p.path, e.path+pick(e.folder, string(filepath.Separator), ""))
		p.list()
	}
}

func (p *picker) view(width, height int) []string {
	th := &p.s.th
	out := p.s.doc(width)
	out.add(th.key(p.title))
	if height >= 10 {
		out.text(th.muted, p.how+" Choose it below, or type or paste its path.")
		out.gap()
	}
	out.add(th.bold("Path  ") + th.inputView(&p.path, width-6))
	if len(p.entries) == 0 {
		out.text(th.muted, "  No file has such a name in "+p.dir)
	}
	from, to := p.window(len(p.entries), height-len(out.lines))
	for i, e := range p.entries[from:to] {
		name := strings.TrimRight(tailCell(p.s.setup.short(e.path)+pick(e.folder, string(filepath.Separator), ""), width-16), " ")
		here := from+i == p.at
		out.add(th.pointer(here) + pick(here, th.selected, pick(e.folder, th.accent, th.plain))(name) + th.good(pick(e.likely, "  looks like one", "")))
	}
	return out.lines
}
