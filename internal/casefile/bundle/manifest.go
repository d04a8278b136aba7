// Package bundle is a case as one file. A shareable bundle is a .tar.gz of the
// redacted evidence and its reports; a full bundle holds the raw case, and is
// always encrypted with age. docs/bundle.md describes the format.
package bundle

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// FormatVersion is the format that this release writes, and the newest that it reads.
const FormatVersion = 1

const (
	formatName   = "tftriage-bundle"
	manifestFile = "manifest.json"
	// topFolder holds every entry, so that unpacking makes one folder.
	topFolder   = "tftriage-bundle"
	evidenceDir = "evidence"
	caseDir     = "case"
)

// The limits on what is unpacked.
const (
	maxUnpacked = 4 << 30
	maxManifest = 32 << 20
	maxEntries  = 100_000
	// Past bombSize, an archive may not claim more than bombRatio times its own
	// size. Evidence packs about a hundredfold at best; zeros, a thousandfold.
	bombSize  = 256 << 20
	bombRatio = 500
)

// Kind says what a bundle holds.
type Kind string

// The kinds of bundle.
const (
	Shareable Kind = "shareable"
	Full      Kind = "full"
)

// Manifest is a bundle's first file, and lists all the others.
type Manifest struct {
	Format        string        `json:"format"`
	FormatVersion int           `json:"format_version"`
	Kind          Kind          `json:"kind"`
	ToolVersion   string        `json:"tool_version"`
	CreatedAt     time.Time     `json:"created_at"`
	DeleteAfter   time.Time     `json:"delete_after"`
	Verdict       model.Verdict `json:"verdict"`
	model.Handover
	Files   []Entry    `json:"files"`
	LeftOut []Omission `json:"left_out"`
}

// Entry describes one file of a bundle.
type Entry struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Source names what the file was made from, and At is when that was obtained.
	Source string    `json:"source"`
	At     time.Time `json:"at"`
}

// Omission is something of the case that the bundle lacks.
type Omission struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Expired reports whether the bundle should have been deleted by now.
func (m *Manifest) Expired(now time.Time) bool {
	return !m.DeleteAfter.IsZero() && now.After(m.DeleteAfter)
}

const askAgain = "ask its sender for a new copy"

func parseManifest(name string, data []byte) (*Manifest, error) {
	// A newer format may change everything but these two keys.
	var head struct {
		Format        string `json:"format"`
		FormatVersion int    `json:"format_version"`
	}
	damaged := usererr.New(askAgain, "%s is damaged: its %s cannot be read", name, manifestFile)
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, damaged
	case head.FormatVersion > FormatVersion:
		return nil, usererr.New("upgrade tftriage to open it",
			"%s has format version %d, which a newer tftriage wrote; this one reads up to version %d", name, head.FormatVersion, FormatVersion)
	case head.Format != formatName:
		return nil, notABundle(name)
	}
	var m Manifest
	if err := json.Unmarshal(data, &m); err != nil || m.FormatVersion < 1 || m.Kind != Shareable && m.Kind != Full {
		return nil, damaged
	}
	var total int64
	for _, e := range m.Files {
		if !isSafePath(e.Path) {
			return nil, refused(name, "it lists a path outside itself, %q", e.Path)
		}
		if total += min(e.Size, maxUnpacked+1); e.Size < 0 || total > maxUnpacked {
			return nil, tooLarge(name)
		}
	}
	return &m, nil
}

// isSafePath reports whether a path stays inside a folder on every system.
func isSafePath(path string) bool {
	drive := len(path) > 1 && path[1] == ':'
	return fs.ValidPath(path) && path != "." && !drive && !strings.ContainsAny(path, "\\\x00")
}

func notABundle(name string) error {
	return usererr.New("name a file that `tftriage bundle` wrote; if this is a packed case folder, unpack it and name the folder",
		"%s is not a tftriage bundle", name)
}

func refused(name, why string, args ...any) error {
	return usererr.New("do not unpack it; "+askAgain, "%s is refused: %s", name, fmt.Sprintf(why, args...))
}

func tooLarge(name string) error {
	return refused(name, "it would unpack past the size limit (%d GiB, or %d times its own size)", maxUnpacked>>30, bombRatio)
}
