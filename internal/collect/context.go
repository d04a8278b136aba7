package collect

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
)

// FrozenFile is the name under which a frozen context is looked for in the stack's folder.
const FrozenFile = "tftriage-context.yaml"

// offer fills the context's empty values from another's, and notes their origin.
// The sources are offered in order of trust.
func (s *Setup) offer(from model.Context, origin string) {
	s.Context.Origins = maps.Clone(s.Context.Origins) // a round shares its setup's
	runcontext.Fill(&s.Context, from, origin)
}

// findContext applies what was stated about the run: the overrides, a frozen context, the case's own.
func (s *Setup) findContext() error {
	s.offer(s.Options.Overrides, "given")
	contexts, origin, err := s.readFrozen()
	if err != nil {
		return err
	}
	var was model.Context
	if s.stored != nil {
		was, s.earlier = s.stored.Context, slices.Clone(s.stored.Earlier)
		if was.Origins["commit"] == model.OriginCheckout {
			was.Commit = ""
		}
	}
	if n := len(contexts); n > 0 && (contexts[n-1].FrozenAt.IsZero() || !contexts[n-1].FrozenAt.Before(was.FrozenAt)) {
		if !was.FrozenAt.IsZero() && was.FrozenAt.Before(contexts[n-1].FrozenAt) {
			// The case's run was retried, and is now an earlier attempt.
			s.earlier, was = append(s.earlier, was), model.Context{Incident: was.Incident}
		}
		s.offer(contexts[n-1], origin)
		contexts = contexts[:n-1]
	}
	for _, c := range contexts {
		if c.FrozenAt.IsZero() || !slices.ContainsFunc(s.earlier, func(e model.Context) bool { return e.FrozenAt.Equal(c.FrozenAt) }) {
			s.earlier = append(s.earlier, c)
		}
	}
	s.remembered = was
	if len(s.Options.Logs) > 0 || s.Options.Plan != "" {
		was = withoutDerived(was)
	}
	s.offer(was, "the case")
	return nil
}

// The origins of values that are read off the log and the plan.
const (
	fromLog      = "the apply log"
	fromPlan     = "the plan"
	fromPlanTime = "when the plan was made"
	fromLogFile  = "when the log file was last written"
	fromPlanFile = "when the plan file was written"
)

// withoutDerived clears what another log or plan would tell differently.
func withoutDerived(c model.Context) model.Context {
	for key, forget := range map[string]func(){
		"started_at_utc":    func() { c.StartedAt = time.Time{} },
		"failed_at_utc":     func() { c.FailedAt = time.Time{} },
		"failed_address":    func() { c.FailedAddress = "" },
		"terraform_version": func() { c.TerraformVersion = "" },
		"workspace":         func() { c.Workspace = "" },
		"backend_key":       func() { c.BackendKey = "" },
		"plan_artifact":     func() { c.PlanArtifact = "" },
	} {
		if slices.Contains([]string{fromLog, fromPlan, fromPlanTime, fromLogFile, fromPlanFile}, c.Origins[key]) {
			forget()
		}
	}
	return c
}

// readFrozen returns the frozen contexts, oldest first.
func (s *Setup) readFrozen() (contexts []model.Context, origin string, err error) {
	files := slices.Clone(s.Options.EarlierContexts)
	if s.Options.ContextFile != "" {
		files = append(files, s.Options.ContextFile)
	}
	if len(files) == 0 && s.searches() {
		files = filepath.SplitList(s.env.Get("TFTRIAGE_CONTEXT"))
	}
	if len(files) == 0 && s.searches() {
		entries, _ := os.ReadDir(s.Options.Dir) // settle has seen the folder
		for _, entry := range entries {
			if ok, _ := filepath.Match(strings.Replace(FrozenFile, ".", "*.", 1), entry.Name()); ok {
				files = append(files, filepath.Join(s.Options.Dir, entry.Name()))
			}
		}
	}
	for _, file := range files {
		c, err := readContext(s.locate(file))
		if err != nil {
			return nil, "", usererr.New(cmp.Or(usererr.Hint(err), "correct that file, or name another with --context"), "reading the context %s: %w", file, err)
		}
		contexts = append(contexts, c)
	}
	if !slices.ContainsFunc(contexts, func(c model.Context) bool { return c.FrozenAt.IsZero() }) {
		slices.SortStableFunc(contexts, func(a, b model.Context) int { return a.FrozenAt.Compare(b.FrozenAt) })
		return contexts, "the frozen context", nil
	}
	return contexts, filepath.Base(files[len(files)-1]), nil
}

func readContext(path string) (model.Context, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > runcontext.MaxSize) {
		return model.Context{}, fmt.Errorf("it is not a plain file of at most %d MiB", runcontext.MaxSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return model.Context{}, err
	}
	return runcontext.Parse(textio.Decode(data))
}
