package collect

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/terraform/binary"
)

// describeRun adds what the log and the plan show of the run.
func (s *Setup) describeRun() {
	if log := s.log; log != nil {
		c := model.Context{StartedAt: log.Start, FailedAt: log.End, TerraformVersion: log.Version}
		if i := slices.IndexFunc(log.Failures, func(f model.Failure) bool { return f.Attempt == log.Attempts && f.Address != "" }); i >= 0 {
			c.FailedAddress = log.Failures[i].Address
		}
		s.offer(c, fromLog)
	}
	s.offer(model.Context{StartedAt: s.Context.FrozenAt}, "the frozen context")
	if p := s.approved; p != nil {
		c := model.Context{TerraformVersion: p.TerraformVersion, PlanArtifact: filepath.Base(s.Plan)}
		if p.Saved != nil {
			c.Workspace, c.BackendKey = p.Saved.Workspace, p.Saved.Backend.Key
		}
		s.offer(c, fromPlan)
		s.offer(model.Context{StartedAt: p.Timestamp}, fromPlanTime)
	}
	if run := s.Options.Run; run != nil {
		s.offer(model.Context{StartedAt: run.Started, FailedAt: run.Ended}, fromRecord)
	}
	// A file's time is that of its download, if it was downloaded: it counts only where it is in order.
	if n := len(s.logFiles); n > 0 && !s.logFiles[n-1].copied && s.logFiles[n-1].modified.After(s.Context.StartedAt) {
		s.offer(model.Context{FailedAt: s.logFiles[n-1].modified}, fromLogFile)
	}
	if s.approved != nil && len(s.planFiles) > 0 && !s.planFiles[0].copied && s.planFiles[0].modified.Before(s.Context.FailedAt) {
		s.offer(model.Context{StartedAt: s.planFiles[0].modified}, fromPlanFile)
	}
	s.offer(s.remembered, "the case")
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
	// A log, or a plan's delete, does not say which provider was used. An alias's subscription must not pass for the default one.
	for alias, arguments := range s.providerBlocks() {
		if alias != "" {
			delete(changed, strings.ToLower(arguments["subscription_id"]))
		}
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
	s.offer(model.Context{Subscription: s.project.Subscription, ApplyIn: s.project.ApplyIn}, ProjectFile)
	s.offer(model.Context{Subscription: s.Checkout.Subscription}, model.OriginProvider)
	if s.Options.Run != nil {
		s.offer(model.Context{ApplyIn: model.ApplyInCI}, "the run's URL")
	} else if s.searches() {
		s.offer(model.Context{PipelineRun: s.env.Get("GITHUB_RUN_ID", "BUILD_BUILDID", "CI_PIPELINE_ID")}, "this pipeline's variables")
	}
}
