package collect

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/textio"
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

	// logs holds every log, oldest first. log is the part of them that belongs to this stack.
	logs []*model.ApplyLog
	log  *model.ApplyLog
	// frozen holds the frozen contexts, oldest first, and frozenOrigin says where they are from.
	frozen       []model.Context
	frozenOrigin string
	// logFiles and planFiles are to be stored; they are empty where the case has them already.
	logFiles  []found
	planFiles []found
	// approved is nil for a plan that is still encrypted.
	approved *model.Plan
	// planTree is the configuration in the saved plan.
	planTree *config.Tree
	// planFound is true if the plan was found in the folder, and not named by the user.
	planFound bool
	// planErr says why a plan that was found, not named, cannot be used.
	planErr error
}

// searches reports whether the folder is looked through. A later round does
// not, since by then the folder holds the recovery's own plans and logs.
func (s *Setup) searches() bool { return !s.Options.NoRun && (s.stored == nil || s.Continues) }

// artifacts returns the files that were downloaded with the run.
func (s *Setup) artifacts() []string { return cmp.Or(s.Options.Run, &Download{}).Artifacts }

func (s *Setup) findLogs() error {
	switch {
	case s.Options.Run != nil:
		// What lies in a laptop's folder is not from the run.
		s.folder = s.recognise(s.artifacts())
	case !s.Options.NoRun:
		s.folder = s.recognise(filesIn(s.startDir, s.Options.Dir, s.workDir))
	}
	candidates := ofKind(s.folder, applyLog)
	s.LogCandidates = pathsOf(candidates)
	if len(s.Options.Logs) > 0 {
		return s.useLogs(s.Options.Logs)
	}
	// Only the newest is taken: an older one may be of another change, and would claim its objects for this run.
	for _, f := range candidates {
		if !s.searches() {
			break
		}
		if log, err := readLog(f.path); err == nil && log.Attempts > 0 {
			if len(candidates) > 1 {
				s.notef("The folder has %d logs, and only %s is used. For several attempts, give each with --log, oldest first.", len(candidates), filepath.Base(f.path))
			}
			if s.stored != nil {
				return s.useLogs([]string{f.path})
			}
			s.logs, s.logFiles, s.Logs = []*model.ApplyLog{log}, []found{f}, []string{f.path}
			return nil
		}
	}
	if s.stored != nil && s.stored.Log != nil {
		s.logs, s.Logs = []*model.ApplyLog{s.stored.Log}, s.storedFiles(casefile.RoleLog)
	}
	return nil
}

// chooseApply keeps the applies that fit what is known so far. The state has the last word, once it is read.
func (s *Setup) chooseApply() error {
	var others []*model.ApplyLog
	stack := s.asStack()
	stack.Workspace = cmp.Or(s.Options.Workspace, s.Options.Overrides.Workspace)
	stack.VarFiles = s.Options.VarFiles
	for _, setting := range s.Options.BackendConfig {
		if key, ok := strings.CutPrefix(setting, "key="); ok {
			stack.BackendKey = key
		} else if !strings.Contains(setting, "=") {
			stack.BackendFiles = append(stack.BackendFiles, setting)
		}
	}
	if s.log, others = casefile.OwnLog(s.logs, stack); slices.ContainsFunc(others, hasFailed) {
		s.notef("The run has another failed apply, of another stack or environment. Choose it with --dir, --workspace or --backend-config.")
	}
	return nil
}

func hasFailed(log *model.ApplyLog) bool { return log.Attempts > 0 && !log.Succeeded }

func (s *Setup) asStack() casefile.Stack {
	stack := casefile.Stack{Target: casefile.Target{Folder: relative(s.top, s.Options.Dir)}}
	if s.hasConfig {
		stack.Declares = declaredIn(s.workDir)
	}
	return stack
}

func (s *Setup) useLogs(names []string) error {
	stored := s.storedFiles(casefile.RoleLog)
	kept := stored
	if s.Options.ReplaceLogs {
		kept = nil
	}
	logs, seen := map[string]*model.ApplyLog{}, map[string]bool{}
	for _, name := range slices.Concat(kept, names) {
		f, err := inspectNamed(s.locate(name), "--log")
		if err != nil {
			return err
		}
		f.copied = slices.Contains(stored, name) || s.isTemporary(name)
		if sum := digest(f.path); !seen[sum] {
			seen[sum] = true
			if logs[f.path], err = readLog(f.path); err != nil {
				return fmt.Errorf("reading the log %s: %w", s.originOf(name), err)
			}
			s.logFiles = append(s.logFiles, f)
		}
	}
	// Keep the order in which the user gave the logs, unless they have times, or some are already in the case.
	if !slices.ContainsFunc(s.logFiles, func(f found) bool { return logs[f.path].Start.IsZero() }) {
		slices.SortStableFunc(s.logFiles, func(a, b found) int { return logs[a.path].Start.Compare(logs[b.path].Start) })
	} else if len(kept) > 0 {
		slices.SortStableFunc(s.logFiles, func(a, b found) int { return a.modified.Compare(b.modified) })
	}
	for _, f := range s.logFiles {
		s.logs = append(s.logs, logs[f.path])
	}
	s.Logs = pathsOf(s.logFiles)
	return nil
}

func (s *Setup) isTemporary(path string) bool {
	return s.Options.Temporary != "" && filepath.IsLocal(relative(resolved(s.Options.Temporary), resolved(path)))
}

// originOf names a file for a person. A temporary file's folder would tell them nothing.
func (s *Setup) originOf(path string) string {
	if s.isTemporary(path) {
		return filepath.Base(path)
	}
	return path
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

// unpacked is a file's content without its gzip or zip wrapper.
type unpacked struct {
	*bufio.Reader
	io.Closer
}

func openUnpacked(path string) (unpacked, error) {
	f, err := os.Open(path)
	if err != nil {
		return unpacked{}, err
	}
	r, err := textio.Unpack(f, casefile.MaxLog)
	if err != nil {
		return unpacked{}, errors.Join(err, f.Close())
	}
	return unpacked{bufio.NewReader(r), f}, nil
}

func readUnpacked(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return textio.ReadAll(f, casefile.MaxDocument)
}

func readLog(path string) (*model.ApplyLog, error) {
	f, err := openUnpacked(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if head, _ := f.Peek(4); !applylog.IsZip(head) { // a shorter file is no zip
		return applylog.Read(f)
	}
	data, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	return applylog.ReadZip(bytes.NewReader(data), int64(len(data)))
}

// digest returns the SHA-256 of a file's unpacked content, or "" if it cannot be read.
func digest(path string) string {
	f, err := openUnpacked(path)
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
