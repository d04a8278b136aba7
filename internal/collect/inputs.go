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
	"strings"
	"time"

	"tftriage/internal/evidence"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/source"
	"tftriage/internal/usererr"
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
		s.log, s.Logs = s.stored.Log, s.storedFiles(evidence.RoleLog)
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
	var kept []string
	if !s.Options.ReplaceLogs {
		kept = s.storedFiles(evidence.RoleLog)
	}
	logs, seen := map[string]*model.ApplyLog{}, map[string]bool{}
	for _, name := range slices.Concat(kept, s.Options.Logs) {
		f, err := inspectNamed(s.locate(name), "--log")
		if err != nil {
			return err
		}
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

func (s *Setup) findPlan() error {
	candidates := ofKind(s.folder, savedPlan, encryptedPlan, planJSON)
	s.PlanCandidates = pathsOf(candidates)
	switch {
	case s.Options.Plan != "":
		path := s.locate(s.Options.Plan)
		if inCache := source.Within(s.workDir, s.Options.Plan); !exists(path) && exists(inCache) {
			path = inCache // where Terragrunt puts a relative -out
		}
		f, err := inspectNamed(path, "--plan")
		if err != nil {
			return err
		}
		return s.usePlan(f, candidates)
	case s.stored != nil:
		s.approved = s.stored.Plan
		if paths := slices.Concat(s.storedFiles(evidence.RoleSavedPlan), s.storedFiles(evidence.RolePlan)); len(paths) > 0 {
			s.Plan = paths[0]
		} else if sealed := newestStored(s.Options.CaseDir, evidence.EncryptedPlanFile); sealed != "" {
			return s.usePlan(found{path: sealed, kind: encryptedPlan}, nil)
		}
	case len(candidates) > 0:
		f := s.likeliestPlan(candidates)
		s.planErr = s.usePlan(f, candidates)
		if len(candidates) > len(s.planFiles) && s.planErr == nil {
			s.notef("the folder has %d plans, and %s is used; if the run applied another, name it with --plan", len(candidates), filepath.Base(f.path))
		}
	}
	return nil
}

// likeliestPlan picks the plan that the context names; else the newest that is
// older than the log, since a later one is a recovery's.
func (s *Setup) likeliestPlan(candidates []found) found {
	var ended time.Time
	if n := len(s.logFiles); n > 0 {
		ended = s.logFiles[n-1].modified
	}
	beforeLog := func(f found) bool { return !f.modified.After(ended) }
	for _, fits := range []func(found) bool{
		func(f found) bool { return s.Context.PlanHash != "" && digest(f.path) == s.Context.PlanHash },
		func(f found) bool { return filepath.Base(f.path) == filepath.Base(s.Context.PlanArtifact) },
		func(f found) bool { return f.kind != planJSON && beforeLog(f) },
		beforeLog,
		func(f found) bool { return f.kind != planJSON },
	} {
		if i := slices.IndexFunc(candidates, fits); i >= 0 {
			return candidates[i]
		}
	}
	return candidates[0]
}

// usePlan reads a plan, and its other form if the folder has it: the saved plan
// gives the lineage, and the JSON all that is sensitive.
func (s *Setup) usePlan(f found, candidates []found) error {
	if f.kind == encryptedPlan {
		s.Plan, s.planFiles = f.path, []found{f}
		return nil
	}
	p, tree, err := readPlan(f)
	if err != nil {
		return err
	}
	if f.kind != savedPlan {
		f.kind = planJSON
	}
	s.Plan, s.planFiles, s.approved, s.planTree = f.path, []found{f}, p, tree
	for _, other := range ofKind(candidates, savedPlan, planJSON) {
		if other.kind == f.kind {
			continue
		}
		q, otherTree, err := readPlan(other)
		if err != nil || !q.Timestamp.Equal(p.Timestamp) {
			continue
		}
		saved, fromJSON := p, q
		if other.kind == savedPlan {
			saved, fromJSON, tree = q, p, otherTree
		}
		if merged, err := plan.Merge(saved, fromJSON); err == nil {
			s.approved, s.planTree, s.planFiles = merged, tree, append(s.planFiles, other)
			break
		}
	}
	if s.Context.PlanHash != "" && f.kind == savedPlan && !strings.EqualFold(digest(f.path), s.Context.PlanHash) {
		s.notef("%s is not the plan that the frozen context names", filepath.Base(f.path))
	}
	return nil
}

func readPlan(f found) (*model.Plan, *config.Tree, error) {
	if f.kind != savedPlan {
		p, err := evidence.ReadPlan(f.path)
		return p, nil, err
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, nil, err
	}
	p, tree, err := parseSaved(data)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the plan %s: %w", f.path, err)
	}
	return p, tree, nil
}

func parseSaved(data []byte) (*model.Plan, *config.Tree, error) {
	p, files, err := plan.ParseSaved(data)
	if err != nil {
		return nil, nil, err
	}
	tree, _ := config.Load(files) // without it, IDs are traced less far
	return p, tree, nil
}
