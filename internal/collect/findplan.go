package collect

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/source"
)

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
		if paths := slices.Concat(s.storedFiles(casefile.RoleSavedPlan), s.storedFiles(casefile.RolePlan)); len(paths) > 0 {
			s.Plan = paths[0]
		} else if sealed := newestStored(s.Options.CaseDir, casefile.EncryptedPlanFile); sealed != "" {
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
		p, err := casefile.ReadPlan(f.path)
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
