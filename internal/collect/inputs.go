package collect

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/config"
)

// inputs is what the run left behind.
type inputs struct {
	// folder holds the evidence that was seen in the stack's folder.
	folder []found

	log *model.ApplyLog
	// logFiles and planFiles are to be stored; they are empty where the case has them already.
	logFiles  []found
	planFiles []found
	// approved is nil for a plan that is still encrypted.
	approved *model.Plan
	// planTree is the configuration in the saved plan.
	planTree *config.Tree
	// planErr says why a plan that was found, not named, cannot be used.
	planErr error
}

// searches reports whether the folder is looked through. A later round does
// not, since by then the folder holds the recovery's own plans and logs.
func (s *Setup) searches() bool { return !s.Options.NoRun && s.stored == nil }

func (s *Setup) findLogs() error {
	if !s.Options.NoRun {
		s.folder = scan(s.Options.Dir, s.workDir)
	}
	candidates := ofKind(s.folder, applyLog)
	s.LogCandidates = pathsOf(candidates)
	switch {
	case len(s.Options.Logs) > 0:
		return s.useNamedLogs()
	case s.stored != nil:
		s.log, s.Logs = s.stored.Log, s.storedFiles(casefile.RoleLog)
		return nil
	}
	// Only the newest is taken: an older one may be of another change, and would claim its objects for this run.
	for _, f := range candidates {
		if log, err := readLog(f.path); err == nil && log.Attempts > 0 {
			s.log, s.logFiles, s.Logs = log, []found{f}, []string{f.path}
			if len(candidates) > 1 {
				s.notef("the folder has %d logs, and only %s is used; for several attempts, give each with --log, oldest first", len(candidates), filepath.Base(f.path))
			}
			break
		}
	}
	return nil
}

func (s *Setup) useNamedLogs() error {
	stored := s.storedFiles(casefile.RoleLog)
	kept := stored
	if s.Options.ReplaceLogs {
		kept = nil
	}
	logs, seen := map[string]*model.ApplyLog{}, map[string]bool{}
	for _, name := range slices.Concat(kept, s.Options.Logs) {
		f, err := inspectNamed(s.locate(name), "--log")
		if err != nil {
			return err
		}
		f.copied = slices.Contains(stored, name)
		if sum := digest(f.path); !seen[sum] {
			seen[sum] = true
			if logs[f.path], err = readLog(f.path); err != nil {
				return fmt.Errorf("reading the log %s: %w", name, err)
			}
			s.logFiles = append(s.logFiles, f)
		}
	}
	// The user's order stands, unless the logs are dated or some are the case's own.
	if !slices.ContainsFunc(s.logFiles, func(f found) bool { return logs[f.path].Start.IsZero() }) {
		slices.SortStableFunc(s.logFiles, func(a, b found) int { return logs[a.path].Start.Compare(logs[b.path].Start) })
	} else if len(kept) > 0 {
		slices.SortStableFunc(s.logFiles, func(a, b found) int { return a.modified.Compare(b.modified) })
	}
	var attempts []*model.ApplyLog
	for _, f := range s.logFiles {
		attempts = append(attempts, logs[f.path])
	}
	s.log, s.Logs = applylog.Join(attempts...), pathsOf(s.logFiles)
	return nil
}

func inspectNamed(path, flag string) (found, error) {
	f, err := inspect(path)
	if err == nil && f.modified.IsZero() {
		err = fmt.Errorf("%s is not a plain file", path)
	}
	if err != nil {
		return f, usererr.New("give "+flag+" the path of a file that you can read", "%w", err)
	}
	return f, nil
}

func readLog(path string) (*model.ApplyLog, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head := make([]byte, 4)
	n, _ := io.ReadFull(f, head) // a shorter file is no zip
	if info, err := f.Stat(); err == nil && applylog.IsZip(head) {
		return applylog.ReadZip(f, info.Size())
	}
	return applylog.Read(io.MultiReader(bytes.NewReader(head[:n]), f))
}

// digest returns a file's SHA-256, or "" if it cannot be read.
func digest(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}
