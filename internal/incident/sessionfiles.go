package incident

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"tftriage/internal/base/safefile"
	"tftriage/internal/model"
)

// sessionFile is kept in the case, but is not evidence: no verdict depends on it.
const sessionFile = ".session.json"

type savedSession struct {
	Ticks []string `json:"ticked_steps"`
}

// readTicks returns no ticks if the file cannot be read. At worst, a step is shown again.
func readTicks(dir string) []string {
	var saved savedSession
	if data, err := os.ReadFile(filepath.Join(dir, sessionFile)); err != nil || json.Unmarshal(data, &saved) != nil {
		return nil
	}
	return saved.Ticks
}

// SaveTicks stores which steps a person has ticked off.
func (s *Session) SaveTicks(ticks []string) error {
	return safefile.Replace(filepath.Join(s.in.Path, sessionFile), 0o600, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(savedSession{ticks})
	})
}

// folderStamp changes when something joins a case. The top level is enough, since the manifest is there.
func folderStamp(dir string) string {
	entries, _ := os.ReadDir(dir) // a folder that is gone has the empty stamp
	var b strings.Builder
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != sessionFile && !safefile.IsPartial(entry.Name()) {
			fmt.Fprintln(&b, info.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return b.String()
}

// Output is a file that a session can write.
type Output int

// The outputs.
const (
	ImportBlocks Output = iota
	ChangeRecord
	ShareableBundle
)

// Write creates a file, and never overwrites one. A bundle names the sender and the note in from.
// The warning is "" unless the file is of no use where it is.
func (s *Session) Write(kind Output, path string, from model.Handover) (warning string, err error) {
	if err := CanCreate(path); err != nil {
		return "", err
	}
	switch kind {
	case ImportBlocks:
		imports := s.in.Imports()
		if len(imports.List) == 0 {
			return "", errors.New("there is no import block to write")
		}
		return s.in.OutsideStack(path, s.given().Dir), WriteImports(path, imports.Blocks())
	case ChangeRecord:
		return "", safefile.Create(path, 0o600, s.in.Record().Markdown)
	default:
		_, err = s.in.WriteBundle(path, BundleOptions{Version: s.version, Sender: from.Sender, Note: from.Note})
		return "", err
	}
}
