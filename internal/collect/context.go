package collect

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/resid"
	"tftriage/internal/runcontext"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/textio"
	"tftriage/internal/usererr"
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
	if s.stored != nil && len(contexts) > 0 && s.stored.Context.FrozenAt.After(contexts[len(contexts)-1].FrozenAt) && s.Options.ContextFile == "" {
		s.earlier = contexts
	} else if n := len(contexts); n > 0 {
		s.offer(contexts[n-1], origin)
		s.earlier = contexts[:n-1]
	}
	if s.stored != nil {
		s.offer(s.stored.Context, "the case")
		s.earlier = slices.Concat(s.stored.Earlier, s.earlier)
	}
	return nil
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

// describeRun adds what the log and the plan show of the run.
func (s *Setup) describeRun() {
	if log := s.log; log != nil {
		c := model.Context{StartedAt: log.Start, FailedAt: log.End, TerraformVersion: log.Version}
		if i := slices.IndexFunc(log.Failures, func(f model.Failure) bool { return f.Attempt == log.Attempts && f.Address != "" }); i >= 0 {
			c.FailedAddress = log.Failures[i].Address
		}
		s.offer(c, "the apply log")
	}
	s.offer(model.Context{StartedAt: s.Context.FrozenAt}, "the frozen context")
	if p := s.approved; p != nil {
		c := model.Context{TerraformVersion: p.TerraformVersion, PlanArtifact: filepath.Base(s.Plan)}
		if p.Saved != nil {
			c.Workspace, c.BackendKey = p.Saved.Workspace, p.Saved.Backend.Key
		}
		s.offer(c, "the plan")
		s.offer(model.Context{StartedAt: p.Timestamp}, "when the plan was made")
	}
	// A file's time is that of its download, if it was downloaded: it counts only where it is in order.
	if n := len(s.logFiles); n > 0 && s.logFiles[n-1].modified.After(s.Context.StartedAt) {
		s.offer(model.Context{FailedAt: s.logFiles[n-1].modified}, "when the log file was last written")
	}
	if s.approved != nil && len(s.planFiles) > 0 && s.planFiles[0].modified.Before(s.Context.FailedAt) {
		s.offer(model.Context{StartedAt: s.planFiles[0].modified}, "when the plan file was written")
	}
	// The environment here need not be the run's, and every object is absent from a wrong subscription.
	if seen := s.subscriptionsSeen(); len(seen) == 1 {
		s.offer(model.Context{Subscription: seen[0]}, "the IDs in the plan and the log")
	}
}

// subscriptionsSeen returns those of the objects that the run changed through
// a provider that names none, or the one that all of the stack is in.
func (s *Setup) subscriptionsSeen() []string {
	named, changed, all := map[model.Address]bool{}, map[string]bool{}, map[string]bool{}
	note := func(set map[string]bool, address model.Address, id string) {
		if parsed, ok := resid.Parse(id); ok && parsed.Subscription != "" && !named[address] && !strings.Contains(strings.ToLower(id), "/microsoft.authorization/") {
			set[strings.ToLower(parsed.Subscription)] = true
		}
	}
	if s.approved != nil {
		s.link(s.approved)
		for _, change := range s.approved.Changes {
			named[change.Address] = change.Subscription != "" || change.SubscriptionUnknown
			if change.Action.Writes() {
				note(changed, change.Address, change.Before.Get("id").Text())
			} else {
				note(all, change.Address, change.Before.Get("id").Text())
			}
		}
	}
	if s.log != nil {
		for _, op := range s.log.Operations {
			note(changed, op.Address, op.ID)
		}
		for _, failure := range s.log.Failures {
			note(changed, failure.Address, failure.ID)
		}
	}
	if len(changed) == 0 && !slices.Contains(slices.Collect(maps.Values(named)), true) {
		changed = all
	}
	return slices.Sorted(maps.Keys(changed))
}

// link traces the approved plan's unknown values through the configuration that it holds.
func (s *Setup) link(p *model.Plan, known ...*model.State) {
	if s.planTree != nil {
		s.planTree.Link(p, known...)
	}
}

// assumeFromCheckout fills, last of all, what only this folder and this environment suggest.
func (s *Setup) assumeFromCheckout() {
	if s.terragrunt {
		s.offer(model.Context{Tool: binary.Terragrunt}, "terragrunt.hcl")
	}
	tool, origin := s.likelyTool()
	if s.bin != nil && s.bin.Tool() != tool {
		tool, origin = s.bin.Tool(), "the program that is installed"
	}
	s.offer(model.Context{Tool: tool}, origin)
	s.offer(model.Context{Workspace: s.Options.Workspace}, "--workspace")
	s.offer(model.Context{Subscription: s.Checkout.Subscription}, "the provider's settings here")
	if s.searches() {
		s.offer(model.Context{PipelineRun: s.env.Get("GITHUB_RUN_ID", "BUILD_BUILDID", "CI_PIPELINE_ID")}, "this pipeline's variables")
	}
}
