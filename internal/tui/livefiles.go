package tui

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/incident"
	"tftriage/internal/report"
)

// sessionFile lies beside the evidence, and is none: no verdict depends on it.
const sessionFile = ".session.json"

type savedSession struct {
	Ticks []string `json:"ticked_steps"`
}

// readTicks gives none for a file that cannot be read, which at worst shows a step again.
func readTicks(dir string) []string {
	var saved savedSession
	if data, err := os.ReadFile(filepath.Join(dir, sessionFile)); err != nil || json.Unmarshal(data, &saved) != nil {
		return nil
	}
	return saved.Ticks
}

func (l *live) SaveTicks(ticks []string) error {
	return safefile.Replace(filepath.Join(l.in.Path, sessionFile), 0o600, func(w io.Writer) error {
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

func (l *live) Write(kind Output, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return usererr.New("give another name", "%s exists, and is never overwritten", path)
	}
	d := l.in.Diagnose()
	switch kind {
	case ImportBlocks:
		if len(d.Imports) == 0 {
			return fmt.Errorf("there is nothing to import any more: the verdict is %s", d.Verdict)
		}
		return safefile.Create(path, 0o644, safefile.Bytes(importgen.Blocks(d.Imports)))
	case ChangeRecord:
		return safefile.Create(path, 0o600, func(w io.Writer) error { return report.Markdown(w, l.in.Case, d) })
	}
	_, err := l.in.WriteBundle(path, incident.BundleOptions{Version: l.version})
	return err
}
