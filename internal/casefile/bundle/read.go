package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing/fstest"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
)

// Bundle is a bundle in memory, with every file checked against the manifest.
type Bundle struct {
	Manifest *Manifest
	name     string
	files    fstest.MapFS
}

// Read checks a bundle and holds it in memory. It writes nothing.
func Read(path string, keys Keys) (*Bundle, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, usererr.New("check the path", "cannot read the bundle: %w", err)
	case info.IsDir() && Is(path):
		return read(path, folderSource(path, os.DirFS(path)))
	case !info.Mode().IsRegular():
		return nil, notABundle(path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, usererr.New("check its permissions", "cannot read the bundle: %w", err)
	}
	defer f.Close()
	start := head(path)
	if !isArchive(start) {
		return nil, noArchive(path, start)
	}
	packed := io.NewSectionReader(f, 0, info.Size())
	if begins(start, ageMagic) {
		if packed, err = keys.Decrypt(path, f, info.Size()); err != nil {
			return nil, err
		}
	}
	return read(path, archiveSource(path, packed))
}

// read finds the manifest first, so that nothing is held in memory that it does not list.
func read(name string, files source) (*Bundle, error) {
	manifest, err := findManifest(name, files)
	if err != nil {
		return nil, err
	}
	b := &Bundle{Manifest: manifest, name: name, files: fstest.MapFS{}}
	listed := map[string]Entry{}
	for _, e := range manifest.Files {
		listed[e.Path] = e
	}
	var faults []string
	seen := map[string]bool{}
	err = files(func(path string, size int64, content io.Reader) error {
		want, ok := listed[path]
		fault := ""
		switch {
		case seen[path]:
			fault = "is there twice"
		case path == manifestFile:
		case !ok:
			fault = "was added"
		case size < want.Size:
			fault = "is truncated or was changed"
		case size > want.Size:
			fault = "was changed"
		default:
			var data bytes.Buffer
			data.Grow(int(min(size, bombSize)))
			if _, sum, err := digest(&data, content); err != nil {
				return cutShort(name, "in "+path)
			} else if sum != want.SHA256 {
				fault = "was changed"
			}
			b.files[path] = &fstest.MapFile{Data: data.Bytes(), Mode: 0o600, ModTime: want.At}
		}
		if seen[path] = true; fault != "" {
			faults = append(faults, path+" "+fault)
		}
		return nil
	})
	if err != nil && len(faults) > 0 {
		return nil, fmt.Errorf("%w; %s", err, someOf(faults))
	} else if err != nil {
		return nil, err
	}
	for _, e := range manifest.Files {
		if !seen[e.Path] {
			faults = append(faults, e.Path+" is missing")
		}
	}
	if len(faults) > 0 {
		return nil, usererr.New(askAgain, "%s is damaged: %s", name, someOf(faults))
	}
	return b, nil
}

func someOf(faults []string) string {
	const most = 10
	if len(faults) > most {
		faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
	}
	return strings.Join(faults, "; ")
}

func findManifest(name string, files source) (*Manifest, error) {
	var data []byte
	err := files(func(path string, size int64, content io.Reader) (err error) {
		switch {
		case path != manifestFile:
			return nil
		case size > maxManifest:
			return tooLarge(name)
		}
		if data, err = io.ReadAll(content); err != nil {
			return cutShort(name, "in "+path)
		}
		return errStop
	})
	switch {
	case errors.Is(err, errStop):
		return parseManifest(name, data)
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("%w: %s is missing", notABundle(name), manifestFile)
}

// Case returns the evidence: redacted from a shareable bundle, raw from a full one.
func (b *Bundle) Case() (*model.Case, error) {
	if raw := b.Raw(); raw != nil {
		return casefile.LoadFS(raw, b.name)
	}
	return decodeCase(b.name, b.files)
}

// Raw returns the case folder of a full bundle, and nil for a shareable one.
func (b *Bundle) Raw() fs.FS {
	if b.Manifest.Kind != Full {
		return nil
	}
	raw, _ := fs.Sub(b.files, caseDir) // the name is valid
	return raw
}
