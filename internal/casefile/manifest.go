package casefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// FormatVersion is the format of the cases that this release writes, and the newest that it reads.
const FormatVersion = 1

// Retention is how long after its newest round a case should be deleted.
const Retention = 30 * 24 * time.Hour

const (
	formatName  = "tftriage-case"
	roundPrefix = "round-"
	recordsDir  = "records"
)

// Manifest lists what tftriage itself wrote into a case.
type Manifest struct {
	Format        string    `json:"format"`
	FormatVersion int       `json:"format_version"`
	CreatedAt     time.Time `json:"created_at"`
	DeleteAfter   time.Time `json:"delete_after"`
	// Rounds holds the collections, oldest first.
	Rounds  []RoundEntry `json:"rounds"`
	Records []FileEntry  `json:"records,omitempty"`
}

// RoundEntry is one collection.
type RoundEntry struct {
	Number    int       `json:"number"`
	StartedAt time.Time `json:"started_at"`
	// Asked holds the sources that the round set out to collect.
	Asked []model.Source `json:"asked,omitempty"`
	// Found holds the files that people had added before the round, as sha256sum prints them.
	Found    []string    `json:"found,omitempty"`
	Files    []FileEntry `json:"files,omitempty"`
	Failures []model.Gap `json:"failures,omitempty"`
}

// FileEntry is one stored file.
type FileEntry struct {
	// Path is relative to the case.
	Path string `json:"path"`
	// Name is the usual name, which gives the file's role.
	Name   string       `json:"name,omitempty"`
	Source model.Source `json:"source,omitempty"`
	Origin string       `json:"origin,omitempty"`
	At     time.Time    `json:"at"`
	Size   int64        `json:"size"`
	SHA256 string       `json:"sha256"`
}

func newManifest(now time.Time) *Manifest {
	now = now.UTC()
	return &Manifest{Format: formatName, FormatVersion: FormatVersion, CreatedAt: now, DeleteAfter: now.Add(Retention), Rounds: []RoundEntry{}}
}

func roundDir(number int) string { return fmt.Sprint(roundPrefix, number) }

// ErrNewerFormat means that a later release wrote the case.
var ErrNewerFormat = errors.New("a newer tftriage wrote it")

func newerFormat(version int) error {
	return usererr.New("upgrade tftriage", "%w: it has format version %d, and this release reads up to %d",
		ErrNewerFormat, version, FormatVersion)
}

var errForeignManifest = errors.New("it is not the manifest of a case")

// ReadManifest reads a case's manifest. For a hand-made case, the error matches fs.ErrNotExist.
func ReadManifest(fsys fs.FS) (*Manifest, error) {
	data, err := readFile(fsys, ManifestFile)
	if err != nil {
		return nil, err
	}
	text, err := textio.JSON(data)
	if err != nil {
		return nil, err
	}
	if model.Value(text).Get("format").Text() != formatName {
		return nil, errForeignManifest
	}
	// The version is read first, since a newer format may give any key another type.
	var m Manifest
	_ = json.Unmarshal([]byte(model.Value(text).Get("format_version")), &m.FormatVersion)
	if m.FormatVersion > FormatVersion {
		return nil, newerFormat(m.FormatVersion)
	}
	if json.Unmarshal([]byte(text), &m) != nil || m.FormatVersion < 1 {
		return nil, errors.New("a value in it has the wrong type")
	}
	if slices.ContainsFunc(m.files(), func(f FileEntry) bool { return !fs.ValidPath(f.Path) }) {
		return nil, errors.New("it lists a path outside the case")
	}
	return &m, nil
}

func (m *Manifest) files() []FileEntry {
	var all []FileEntry
	for _, r := range m.Rounds {
		all = append(all, r.Files...)
	}
	return append(all, m.Records...)
}
