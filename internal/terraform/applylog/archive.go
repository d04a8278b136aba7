package applylog

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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

// ReadZip reads an archive of logs within the reader's memory limit. Each job is a unit.
func (rd Reader) ReadZip(r io.ReaderAt, size int64) (*model.ApplyLog, error) {
	archive, err := zip.NewReader(r, size)
	if archive == nil {
		return nil, damagedZip(err)
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "tfplan" }) {
		return nil, usererr.New("give the log of the apply; `tftriage check --plan` reviews a plan", "it is a saved plan, not a log")
	}
	log, err := rd.ReadFolder(archive)
	if errors.As(err, new(*fs.PathError)) {
		return nil, damagedZip(err)
	}
	return log, err
}

// ReadFolder reads such an archive once it is unpacked, or any folder of logs. Each file is a job's.
func (rd Reader) ReadFolder(folder fs.FS) (*model.ApplyLog, error) {
	p := rd.newParser()
	files, err := logFiles(folder)
	if err != nil {
		return nil, err
	}
	room := p.left
	for _, f := range files {
		if room -= f.size; room < 0 || f.size < 0 {
			return nil, ErrTooLarge
		}
	}
	for _, f := range files {
		if err := p.readFile(folder, f); errors.Is(err, ErrTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, &fs.PathError{Op: "read", Path: f.path, Err: err}
		}
	}
	return p.finish()
}

func damagedZip(err error) error {
	return usererr.New("download the archive again, or unpack it and give the apply step's file", "reading the archive: %w", err)
}

// JobLog is the file of one attempt at a pipeline's job.
type JobLog struct{ Job, Path string }

// ReadJobs reads the logs of one run, oldest first. Those of one job are its attempts.
func (rd Reader) ReadJobs(logs []JobLog) (*model.ApplyLog, error) {
	p := rd.newParser()
	for _, l := range logs {
		p.enter(l.Job, "")
		p.unit.flush()
		p.unit.expect(line{}, false)
		if err := p.readFile(os.DirFS(filepath.Dir(l.Path)), logFile{path: filepath.Base(l.Path), job: l.Job}); err != nil {
			return nil, err
		}
	}
	return p.finish()
}

// logFile is a whole job's log, "0_job.txt", or one step's, "job/3_step.txt".
type logFile struct {
	path  string
	size  int64
	job   string
	order int
}

// logFiles returns the logs in the order in which they ran. An archive holds
// each job twice, whole and by step; the steps are read only where the whole is missing.
func logFiles(folder fs.FS) ([]logFile, error) {
	const deepest = 3
	var files []logFile
	// whole holds, for each job's whole log, the path that its folder of steps would have.
	whole := map[string]bool{}
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		dir, base := path.Split(name)
		hidden := name != "." && strings.HasPrefix(base, ".")
		if entry.IsDir() && (hidden || strings.Count(name, "/") >= deepest) {
			return fs.SkipDir
		}
		ext := path.Ext(base)
		if !entry.Type().IsRegular() || hidden || !slices.Contains([]string{".txt", ".log", ".jsonl"}, strings.ToLower(ext)) {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		f := logFile{path: name, size: info.Size(), job: strings.TrimSuffix(base, ext)}
		number, rest, _ := strings.Cut(f.job, "_")
		if n, err := strconv.Atoi(number); err == nil {
			f.order, f.job = n, rest
		}
		whole[dir+f.job] = true
		files = append(files, f)
		return nil
	})
	holdsJobs := map[string]bool{".": true}
	for _, f := range files {
		if dir := path.Dir(f.path); whole[dir] {
			holdsJobs[path.Dir(dir)] = true
		}
	}
	files = slices.DeleteFunc(files, func(f logFile) bool { return whole[path.Dir(f.path)] })
	for i, f := range files {
		if dir := path.Dir(f.path); !holdsJobs[dir] {
			files[i].job = path.Base(dir)
		}
	}
	slices.SortStableFunc(files, func(a, b logFile) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.order, b.order))
	})
	return files, err
}

func (p *parser) readFile(folder fs.FS, f logFile) error {
	r, err := folder.Open(f.path)
	if err != nil {
		return err
	}
	defer r.Close()
	p.enter(f.job, "")
	err = p.read(r)
	p.flushLine()
	return err
}
