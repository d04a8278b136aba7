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
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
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
	if run := s.Options.Run; run != nil {
		s.offer(model.Context{RunURL: run.Context.RunURL, CI: run.Context.CI}, fromRecord)
		s.Notes = append(s.Notes, run.Notes...)
	}
	contexts, origin := s.ownFrozen(), s.frozenOrigin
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
	if c := s.stored; c != nil && c.Plan == nil && len(s.Options.Logs) == 0 && s.Options.Plan == "" && (c.Log == nil || c.Log.Start.IsZero()) {
		// The lock that dated the run may have been released since.
		s.offer(model.Context{StartedAt: facts.LockedAt(c, was.FailedAt)}, fromLock)
	}
	if c := s.stored; c != nil && c.Log == nil && len(s.Options.Logs) == 0 && s.Options.Run == nil {
		s.offer(model.Context{FailedAt: seenEnded(c)}, fromFirstLook)
	}
	if run := s.Options.Run; run != nil {
		record := run.Context
		record.Commit, record.Folder = "", "" // each is weighed against the log's
		s.offer(record, fromRecord)
	}
	return nil
}

// seenEnded returns a time at which the run was known to be over, or the zero time.
// With no log, only that can show when the Activity Log has caught up with the run.
func seenEnded(c *model.Case) time.Time {
	if c.Collection != nil && c.Lock != nil && !c.Lock.Held {
		return c.Collection.StartedAt
	}
	if i := slices.IndexFunc(c.Statements, func(st model.Statement) bool { return st.Kind == model.JobDead && !st.Withdraws }); i >= 0 {
		return c.Statements[i].At
	}
	return time.Time{}
}

// ownFrozen drops the downloaded contexts that other jobs of the run froze for other states.
func (s *Setup) ownFrozen() []model.Context {
	if s.Options.Run == nil {
		return s.frozen
	}
	target := func(c model.Context) casefile.Target {
		return casefile.Target{Folder: c.Folder, BackendKey: c.BackendKey, Workspace: c.Workspace, VarFiles: c.VarFiles}
	}
	log := cmp.Or(s.log, &model.ApplyLog{})
	own := slices.DeleteFunc(slices.Clone(s.frozen), func(c model.Context) bool {
		return target(c).Contradicts(s.asStack().Target) || target(c).Contradicts(casefile.TargetOf(log)) || !log.End.IsZero() && c.FrozenAt.After(log.End)
	})
	if len(own) == 0 {
		return nil
	}
	last := target(own[len(own)-1])
	return slices.DeleteFunc(own, func(c model.Context) bool { return target(c).Contradicts(last) })
}

// The origins of values that nobody stated.
const (
	fromRecord    = model.OriginCIRecord
	fromLog       = "the apply log"
	fromPlan      = "the plan"
	fromPlanTime  = "when the plan was made"
	fromLogFile   = "when the log file was last written"
	fromPlanFile  = "when the plan file was written"
	fromFirstLook = "when the run was first known to be over"
	fromLock      = "when the state was locked"
)

// withoutDerived clears the values that came from a log or a plan, since another one may give different values.
func withoutDerived(c model.Context) model.Context {
	for key, forget := range map[string]func(){
		"started_at_utc":    func() { c.StartedAt = time.Time{} },
		"failed_at_utc":     func() { c.FailedAt = time.Time{} },
		"failed_address":    func() { c.FailedAddress = "" },
		"terraform_version": func() { c.TerraformVersion = "" },
		"workspace":         func() { c.Workspace = "" },
		"backend_key":       func() { c.BackendKey = "" },
		"backend_config":    func() { c.BackendConfig = nil },
		"var_files":         func() { c.VarFiles = nil },
		"plan_artifact":     func() { c.PlanArtifact = "" },
	} {
		if slices.Contains([]string{fromLog, fromPlan, fromPlanTime, fromLogFile, fromPlanFile, fromLock, fromFirstLook}, c.Origins[key]) {
			forget()
		}
	}
	return c
}

// readFrozen reads the frozen contexts that were named or, failing that, those that are found.
func (s *Setup) readFrozen() error {
	files := slices.Clone(s.Options.EarlierContexts)
	if s.Options.ContextFile != "" {
		files = append(files, s.Options.ContextFile)
	}
	if len(files) == 0 && s.searches() && s.Options.Run == nil {
		files = filepath.SplitList(s.env.Get("TFTRIAGE_CONTEXT"))
	}
	if len(files) == 0 && s.searches() {
		if files = s.artifacts(); s.Options.Run == nil {
			files = filesIn(s.startDir, s.Options.Dir)
		}
		files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			ok, _ := filepath.Match(strings.Replace(FrozenFile, ".", "*.", 1), textio.UnpackedName(filepath.Base(file)))
			return !ok && (s.Options.Run == nil || filepath.Base(file) != casefile.ContextFile)
		})
	}
	var contexts []model.Context
	for _, file := range files {
		c, err := readContext(s.locate(file))
		if err != nil {
			return usererr.New(cmp.Or(usererr.Hint(err), "correct that file, or name another with --context"), "reading the context %s: %w", s.originOf(file), err)
		}
		contexts = append(contexts, c)
	}
	s.frozen, s.frozenOrigin = contexts, "the frozen context"
	if slices.ContainsFunc(contexts, func(c model.Context) bool { return c.FrozenAt.IsZero() }) {
		s.frozenOrigin = filepath.Base(files[len(files)-1])
	} else {
		slices.SortStableFunc(contexts, func(a, b model.Context) int { return a.FrozenAt.Compare(b.FrozenAt) })
	}
	return nil
}

func readContext(path string) (model.Context, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > runcontext.MaxSize) {
		return model.Context{}, fmt.Errorf("it is not a plain file of at most %d MiB", runcontext.MaxSize>>20)
	}
	data, err := readUnpacked(path)
	if err != nil {
		return model.Context{}, err
	}
	return runcontext.Parse(textio.Decode(data))
}
