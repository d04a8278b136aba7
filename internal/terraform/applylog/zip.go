package applylog

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// IsZip reports whether head, the first bytes of a file, starts a zip archive.
func IsZip(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) }

// ReadZip reads the archive of logs that GitHub Actions or Azure Pipelines offers for download.
func ReadZip(r io.ReaderAt, size int64) (*model.ApplyLog, error) { return Reader{}.ReadZip(r, size) }

// ReadZip is the function of that name, within the reader's bounds. Each job is a unit.
func (rd Reader) ReadZip(r io.ReaderAt, size int64) (*model.ApplyLog, error) {
	archive, err := zip.NewReader(r, size)
	if archive == nil {
		return nil, damagedZip(err)
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "tfplan" }) {
		return nil, usererr.New("give the log of the apply; `tftriage check --plan` reviews a plan", "it is a saved plan, not a log")
	}
	p := rd.newParser()
	entries := logEntries(archive)
	room := uint64(p.left)
	for _, e := range entries {
		if e.UncompressedSize64 > room {
			return nil, ErrTooLarge
		}
		room -= e.UncompressedSize64
	}
	for _, e := range entries {
		if err := p.readEntry(e); err != nil {
			return nil, damagedZip(err)
		}
	}
	return p.finish()
}

func damagedZip(err error) error {
	return usererr.New("download the archive again, or unpack it and give the apply step's file", "reading the archive: %w", err)
}

// zipEntry is a whole job's log, "0_job.txt", or one step's, "job/3_step.txt".
type zipEntry struct {
	*zip.File
	job   string
	step  bool
	order int
}

// logEntries returns the logs in the order in which they ran. An archive holds
// each job twice, whole and by step; the steps are read only where the whole is missing.
func logEntries(archive *zip.Reader) []zipEntry {
	var entries []zipEntry
	whole := map[string]bool{}
	for _, f := range archive.File {
		dir, name := path.Split(strings.ReplaceAll(f.Name, `\`, "/"))
		ext := strings.ToLower(path.Ext(name))
		if !slices.Contains([]string{".txt", ".log", ".jsonl"}, ext) || strings.HasPrefix(name, "._") {
			continue
		}
		e := zipEntry{File: f, job: name[:len(name)-len(ext)], step: dir != ""}
		number, rest, _ := strings.Cut(e.job, "_")
		if n, err := strconv.Atoi(number); err == nil {
			e.order, e.job = n, rest
		}
		if e.step {
			e.job = path.Base(dir)
		} else {
			whole[e.job] = true
		}
		entries = append(entries, e)
	}
	entries = slices.DeleteFunc(entries, func(e zipEntry) bool { return e.step && whole[e.job] })
	slices.SortStableFunc(entries, func(a, b zipEntry) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.order, b.order))
	})
	return entries
}

func (p *parser) readEntry(e zipEntry) error {
	r, err := e.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", e.Name, err)
	}
	defer r.Close()
	p.enter(e.job, "")
	if err := p.read(r); err != nil {
		return fmt.Errorf("%s: %w", e.Name, err)
	}
	p.flushLine()
	return nil
}
