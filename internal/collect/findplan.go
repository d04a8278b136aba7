package collect

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	case s.stored != nil && (s.stored.Plan != nil || !s.Continues):
		s.approved = s.stored.Plan
		if paths := slices.Concat(s.storedFiles(casefile.RoleSavedPlan), s.storedFiles(casefile.RolePlan)); len(paths) > 0 {
			s.Plan = paths[0]
		} else if sealed := newestStored(s.Options.CaseDir, casefile.EncryptedPlanFile); sealed != "" {
			return s.usePlan(found{path: sealed, kind: encryptedPlan}, nil)
		}
	default:
		if f, ok := s.approvedAmong(candidates); ok {
			s.planFound, s.planErr = true, s.usePlan(f, candidates)
		}
	}
	return nil
}

// approvedAmong picks the plan that the run applied from the plans in the folder. The responder's own plans are there too, and
// taking one of those as approved would approve anything.
func (s *Setup) approvedAmong(candidates []found) (found, bool) {
	if i := slices.IndexFunc(candidates, func(f found) bool { return s.isFrozenPlan(f.path) }); i >= 0 {
		return candidates[i], true
	}
	var fitting []found
	var first *model.Plan
	for _, f := range slices.Concat(ofKind(candidates, savedPlan), ofKind(candidates, planJSON)) {
		p, _, err := readPlan(f)
		if err == nil {
			err = s.couldBeApproved(f.path, p)
		}
		switch {
		case err != nil:
			s.passOver(f.path, err)
		case first == nil:
			fitting, first = append(fitting, f), p
		case !p.Timestamp.Equal(first.Timestamp) || p.Saved != nil && digest(f.path) != digest(fitting[0].path):
			fitting = append(fitting, f)
		}
	}
	if fitting = s.narrow(append(fitting, ofKind(candidates, encryptedPlan)...)); len(fitting) > 1 {
		s.notef("%s and %s both fit the run, so neither is taken as the approved plan. Name it with --plan.", filepath.Base(fitting[0].path), filepath.Base(fitting[1].path))
	}
	if len(fitting) != 1 {
		return found{}, false
	}
	return fitting[0], true
}

// narrow keeps the plan that the context names, if it is among several.
func (s *Setup) narrow(plans []found) []found {
	named := slices.DeleteFunc(slices.Clone(plans), func(f found) bool { return filepath.Base(f.path) != filepath.Base(s.Context.PlanArtifact) })
	if len(named) > 0 {
		return named
	}
	return plans
}

func (s *Setup) isFrozenPlan(path string) bool {
	return s.Context.PlanHash != "" && digest(path) == s.Context.PlanHash
}

func (s *Setup) passOver(path string, why error) {
	s.notef("%s is not taken as the approved plan: %v. If the run did apply it, name it with --plan.", filepath.Base(path), why)
}

// couldBeApproved returns why a plan that nobody named is not the run's, or nil.
func (s *Setup) couldBeApproved(path string, p *model.Plan) error {
	over := cmp.Or(s.Context.FailedAt, s.Context.FrozenAt)
	if s.log != nil {
		if planTarget(p).Contradicts(casefile.TargetOf(s.log)) {
			return errors.New("it was made for another state")
		}
		over = cmp.Or(s.log.End, over)
	}
	if s.Options.Run != nil {
		over = cmp.Or(over, s.Options.Run.Ended)
	}
	if n := len(s.logFiles); n > 0 && !s.logFiles[n-1].copied {
		over = cmp.Or(over, s.logFiles[n-1].modified)
	}
	return casefile.CouldBeApproved(path, p, s.log, over)
}

func planTarget(p *model.Plan) casefile.Target {
	saved := cmp.Or(p.Saved, &model.SavedPlan{})
	return casefile.Target{BackendKey: saved.Backend.Key, Workspace: saved.Workspace}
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
		s.notef("%s is not the plan that the frozen context names.", filepath.Base(f.path))
	}
	return nil
}

func readPlan(f found) (*model.Plan, *config.Tree, error) {
	if f.kind != savedPlan {
		p, err := casefile.ReadPlan(f.path)
		return p, nil, err
	}
	data, err := readUnpacked(f.path)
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
