package tui

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// fileList records the files that were written. A task can finish a write after the screen has closed, hence the lock.
type fileList struct {
	mu    sync.Mutex
	paths []string
}

func (l *fileList) add(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paths = append(l.paths, path)
}

func (l *fileList) list() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.paths)
}

const noImports = "There is no import block to write now. Follow the steps on screen 2."

const stillCollecting = "The verdict may still change. Wait for the collection, or stop it with x on screen 6."

// write asks for a file's name, and writes an output there.
func (s *session) write(kind incident.Output) tea.Cmd {
	d := s.data.Diagnosis
	switch {
	case d == nil:
		return s.refuse(s.cannotAdd())
	case s.collect.busy():
		return s.refuse(stillCollecting)
	case kind == incident.ImportBlocks && len(d.Imports) == 0:
		return s.refuse(noImports)
	}
	output := [...]struct{ what, name, about string }{
		incident.ImportBlocks:    {"the import blocks", "imports.tf", text.Count(len(d.Imports), "block") + ", for the stack's root module."},
		incident.ChangeRecord:    {"the change record", "change-record.md", "Markdown for a ticket or a pull request, for a second person to review."},
		incident.ShareableBundle: {"a bundle", "evidence.tar.gz", "The evidence with its secrets removed, for whoever you escalate or hand over to."},
	}[kind]
	if kind == incident.ImportBlocks {
		output.name = cmp.Or(s.stepFile(model.StepImport), filepath.Join(s.data.StackDir, output.name))
	}
	dir, _ := os.Getwd()
	file := textField("File", output.name, "A file that exists is never overwritten. The current folder is "+dir)
	f := &form{title: "Write " + output.what, intro: output.about, verb: "write", fields: []*field{file}}
	note := textField("Note", "", "Optional. Tell the reader what is done, and what is left.")
	if kind == incident.ShareableBundle {
		f.fields = append(f.fields, note)
	}
	f.submit = func() tea.Cmd {
		if file.value() == "" {
			return f.reject(file, "Name the file to write.")
		}
		path := s.absolute(file.value())
		from, warning := model.Handover{Sender: s.opts.Operator, Note: note.value()}, ""
		return f.save(func() (err error) {
			if warning, err = s.service.Write(kind, path, from); err == nil {
				s.written.add(path)
			}
			return err
		}, func() tea.Cmd {
			if warning != "" {
				return s.refuse("Wrote the file. " + warning)
			}
			var tick tea.Cmd
			if kind == incident.ImportBlocks {
				s.show(s.tab) // close the rehearsal, so that the next step shows
				tick = s.steps.tickImport()
			}
			return tea.Batch(tick, s.say("Wrote "+path))
		})
	}
	return s.ask(f)
}

// absolute reads a path as a shell would: from the current folder, with ~ for the home folder.
func (s *session) absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && s.opts.Env.Get("HOME") != "" {
		path = filepath.Join(s.opts.Env.Get("HOME"), rest)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
