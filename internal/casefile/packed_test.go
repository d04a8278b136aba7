package casefile

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, content) // memory does not fail
	_ = w.Close()
	return b.String()
}

func zipped(files folder) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range files {
		entry, _ := w.Create(name) // memory does not fail
		_, _ = io.WriteString(entry, content)
	}
	_ = w.Close()
	return b.String()
}

func tarred(name, content string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}) // memory does not fail
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return b.String()
}

func TestCompressedFilesGiveTheSameEvidence(t *testing.T) {
	plain := handMade(t)
	plain[ErroredFile] = plain[StateFile]
	for ext, pack := range map[string]func(name, content string) string{
		".gz":  func(_, content string) string { return gzipped(content) },
		".zip": func(name, content string) string { return zipped(folder{name: content}) },
	} {
		packed := maps.Clone(plain)
		for name, content := range plain {
			if !strings.HasPrefix(name, ConfigDir) {
				packed.rename(name, "")[name+ext] = pack(name, content)
			}
		}
		sameEvidence(t, plain.load(t), packed.load(t))
	}
}

func TestEvidenceThatCannotBeOpenedIsDamaged(t *testing.T) {
	whole := handMade(t)
	noise := "Salted__\x00\x00\x00\x01\x02"
	log := gzipped(whole[LogFile])
	for name, content := range map[string]string{
		"errored.tfstate.enc": noise,
		"errored.tfstate.age": "-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----\n",
		"errored.7z":          noise,
		"retry.log.age":       "-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----\n",
		"retry.log.gz":        log[:len(log)-20],
		"retry.log.xz":        noise,
		"drop.zip":            zipped(folder{"out/" + ErroredFile: whole[StateFile], "out/notes.txt": "x"}),
		"drop.tar.gz":         gzipped(tarred("out/"+ErroredFile, whole[StateFile])),
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(whole)
			files[name] = content
			onlyGap(t, files.load(t), name, "cannot be used", true)
		})
	}
	whole["photos.zip"], whole["notes.txt.gpg"] = zipped(folder{"a.jpg": noise, "b.jpg": noise}), noise
	if gaps := whole.load(t).Gaps; len(gaps) > 0 {
		t.Errorf("unrelated files gave %+v", gaps)
	}
}

// watchedFS counts the bytes that are read, and refuses to open one name.
type watchedFS struct {
	fs.StatFS
	refused string
	read    *atomic.Int64
}

type watchedFile struct {
	*os.File
	read *atomic.Int64
}

func (w watchedFS) Open(name string) (fs.File, error) {
	if name == w.refused {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	f, err := w.StatFS.Open(name)
	if err != nil {
		return nil, err
	}
	return struct {
		fs.ReadDirFile
		io.ReaderAt
	}{watchedFile{f.(*os.File), w.read}, f.(*os.File)}, nil
}

func (w watchedFile) Read(p []byte) (int, error) {
	n, err := w.File.Read(p)
	w.read.Add(int64(n))
	return n, err
}

func TestAnUnopenedFileIsDamagedAndAHugeUnrelatedOneIsNotRead(t *testing.T) {
	dir := t.TempDir()
	must(t, small.Write(dir))
	for name, start := range map[string]string{"dump.bin": "", "orders.json": `[{"order": 1},`, "trace.txt": "GET /index.html\n", "a.csv": "a,b,c\n", "notes": "x"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Repeat(start, headSize)), 0o600))
		must(t, os.Truncate(filepath.Join(dir, name), 900<<20))
	}
	fsys := watchedFS{os.DirFS(dir).(fs.StatFS), "notes", &atomic.Int64{}}
	c, err := LoadFS(fsys, "case")
	must(t, err)
	onlyGap(t, c, "notes", "permission", true)
	found := addedByPeople(fsys)
	if n := fsys.read.Load(); n > 8<<20 || !slices.ContainsFunc(found, func(s string) bool { return strings.HasSuffix(s, StateFile) }) {
		t.Errorf("read %d MiB, and found %v", n>>20, found)
	}
}

func TestAHugeFileThatSuggestsEvidenceIsAGap(t *testing.T) {
	for _, name := range []string{"errored.tfstate.age", "activity-log-2.json.7z", "retry.log.gpg"} {
		dir := t.TempDir()
		must(t, small.Write(dir))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Repeat("\x00sealed", 100)), 0o600))
		must(t, os.Truncate(filepath.Join(dir, name), 900<<20))
		onlyGap(t, load(t, dir), name, "not text", true)
	}
}
