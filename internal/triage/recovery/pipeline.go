package recovery

import (
	"cmp"
	"slices"

	"github.com/hashicorp/go-version"

	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// InCI reports whether only a pipeline may write, so that the recovery goes through a pull request.
func InCI(d *safety.Decision) bool { return d.Case.Context.ApplyIn == model.ApplyInCI }

func (p *planner) inCI() bool { return InCI(p.Decision) }

// scripts reports whether the pipeline's script takes a step: one that writes, and that no block can express.
func (p *planner) scripts(do Action) bool {
	switch do {
	case Untaint, DeleteFailed, RefreshState, BackUpState, PushState, MoveAside, Forget:
		return p.inCI()
	case Unlock:
		return p.inCI() && p.Backend().Type != "local"
	case Import:
		return p.inCI() && !importgen.HasBlocks(p.Version())
	}
	return false
}

func (p *planner) hasScript() bool {
	return slices.ContainsFunc(p.steps, func(step Step) bool { return step.InScript })
}

// diagnoseAgain ends a round. In CI, the round's script must run first.
func (p *planner) diagnoseAgain() {
	if p.hasScript() {
		p.then(OpenPullRequest)
		p.then(RunRecoveryJob)
	}
	p.then(DiagnoseAgain)
}

func (p *planner) finishInCI(approve bool, unvouched rules.Findings) {
	proposed := approve || p.hasScript() || p.has(Import, Revert, AllowScript, RunScript)
	if approve || proposed && p.ahead() {
		p.then(PlanAndApprove, unvouched...)
	}
	if proposed {
		p.then(OpenPullRequest)
	}
	p.then(StartRun)
	p.verify()
	if proposed {
		p.then(RemoveProposal)
	}
}

// SharesCode reports whether other workspaces use the stack's code, so that an import block would act in each of them.
func SharesCode(d *safety.Decision) bool {
	return workspace(d) != "default" || d.Collected() && len(d.Case.Collection.Siblings) > 0
}

// OnlyWorkspace returns the workspace to which the import blocks must be limited, or "".
// Limiting a block takes for_each, which came with version 1.7.
func OnlyWorkspace(d *safety.Decision) string {
	ran, err := version.NewVersion(d.Version())
	if !SharesCode(d) || err != nil || ran.Core().LessThan(version.Must(version.NewVersion("1.7.0"))) {
		return ""
	}
	// In HCP Terraform's remote runs, terraform.workspace is not always the workspace's name.
	if kind := d.Backend().Type; kind == "remote" || kind == "cloud" {
		return ""
	}
	return workspace(d)
}

func workspace(d *safety.Decision) string {
	return cmp.Or(d.Workspace(), d.Checkout().Workspace, "default")
}
