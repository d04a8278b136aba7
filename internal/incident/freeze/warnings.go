package freeze

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"

	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/model"
	"tftriage/internal/terraform/gitinfo"
)

// situation is what is known of a run that is about to start.
type situation struct {
	job      ci.Job
	here     model.Checkout
	upstream gitinfo.Upstream
	// gitErr says why git could not read the checkout.
	gitErr error
	// plan is nil where it could not be read, and state likewise, with stateErr saying why.
	plan     *model.Plan
	state    *model.State
	stateErr string

	hasPlan, locked, planOfOtherCode, noCorrelation bool
}

type warnings []string

func (w *warnings) when(holds bool, format string, args ...any) {
	if holds {
		*w = append(*w, fmt.Sprintf(format, args...))
	}
}

// warnings says what would make a failure of this run harder to trace, or the run itself unsound.
func (s *situation) warnings() []string {
	var w warnings
	workstation, here, up := s.job.Kind == ci.None, s.here, s.upstream
	w.when(workstation, "the apply runs on a workstation, not in a pipeline")
	if errors.Is(s.gitErr, gitinfo.ErrOtherOwner) {
		w.when(true, "the checkout was not checked for uncommitted or unpushed changes: %v; %s", s.gitErr, usererr.Hint(s.gitErr))
	} else {
		w.when(here.Commit == "" && s.job.Commit == "", "the stack is not in a git repository, so no commit is recorded")
	}
	w.when(len(here.Dirty) > 0, "the checkout has uncommitted changes (dirty: %s)", strings.Join(here.Dirty[:min(len(here.Dirty), 5)], ", "))
	// A pipeline's checkout is often shallow and detached, and came from the remote anyway.
	w.when(workstation && here.Commit != "" && up.Name == "", "the commit may be unpushed: its branch has no upstream")
	w.when(up.Ahead > 0, "the commit is unpushed or unmerged: it is %d ahead of %s", up.Ahead, up.Name)
	w.when(up.Behind > 0, "the commit is %d behind %s", up.Behind, up.Name)
	w.when(s.locked, "the state is locked by another run")
	w.when(s.noCorrelation, "ARM_DISABLE_CORRELATION_REQUEST_ID is set, so Azure's writes cannot be tied to this run exactly")
	s.versionSkew(&w)
	s.staleness(&w)
	return w
}

func (s *situation) versionSkew(w *warnings) {
	binary := s.here.TerraformVersion
	if binary == "" {
		return
	}
	if s.plan != nil && s.plan.TerraformVersion != "" {
		w.when(s.plan.TerraformVersion != binary, "version skew: the plan was made by %s, and this machine has %s", s.plan.TerraformVersion, binary)
	}
	if s.state != nil {
		wrote, errState := version.NewVersion(s.state.TerraformVersion)
		have, errBinary := version.NewVersion(binary)
		w.when(errState == nil && errBinary == nil && wrote.GreaterThan(have),
			"version skew: the state was written by %s, and this machine has the older %s", s.state.TerraformVersion, binary)
	}
}

func (s *situation) staleness(w *warnings) {
	if s.state == nil {
		w.when(true, "the state could not be read, so its serial is not recorded: %s", s.stateErr)
		return
	}
	if !s.hasPlan {
		return
	}
	if s.plan == nil || s.plan.Saved == nil {
		w.when(true, "the plan is JSON or encrypted, so tftriage cannot check that it was made from the current state")
		return
	}
	saved := s.plan.Saved
	switch {
	case saved.Workspace != "" && saved.Workspace != s.here.Workspace:
		w.when(true, "the plan was made for workspace %s, but this folder has %s selected", saved.Workspace, s.here.Workspace)
	case saved.Lineage != "" && saved.Lineage != s.state.Lineage:
		w.when(true, "the plan was made on another state (lineage %s)", saved.Lineage)
	case saved.Serial != s.state.Serial:
		w.when(saved.Lineage != "" || len(s.state.Objects) > 0, "the plan is stale: it was made at serial %d, and the state is at %d", saved.Serial, s.state.Serial)
	}
	w.when(s.planOfOtherCode, "the plan is stale: the configuration has changed since it was made")
	w.when(saved.ProviderLockHash != "" && s.here.ProviderLockHash != "" && saved.ProviderLockHash != s.here.ProviderLockHash,
		"version skew: the provider lock file has changed since the plan was made")
	w.when(s.plan.Errored, "Terraform reported an error while it made the plan")
}
