// Package freeze records a run's context just before its apply, so that a
// failure needs no guessing.
package freeze

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/state"
)

// Frozen is a run's context, with the files that it was taken from.
type Frozen struct {
	model.Context
	// Plan is the saved plan's path; "" for an apply that has none.
	Plan string
}

// Take reads the checkout, the state and the saved plan if there is one, and issues a
// correlation ID. What is irregular about the run comes back in the context's Warnings.
// With an error, it still returns what the environment and git say of the run.
func Take(ctx context.Context, options collect.Options, now time.Time) (Frozen, error) {
	env := environ.Env(options.Env)
	s := situation{job: ci.Detect(env), noCorrelation: environ.IsTrue(env.Get("ARM_DISABLE_CORRELATION_REQUEST_ID"))}
	f := Frozen{Context: model.Context{
		Incident: options.Overrides.Incident, Mode: options.Overrides.Mode, PipelineRun: s.job.Run, Commit: s.job.Commit,
		Identity: env.Get("ARM_CLIENT_ID"), FrozenAt: now.UTC().Truncate(time.Second),
	}}
	if !s.noCorrelation {
		f.CorrelationID = uuid.NewString()
	}
	repo, gitErr := gitinfo.Open(ctx, cmp.Or(options.Dir, "."), env)
	if s.gitErr = gitErr; gitErr == nil {
		f.Commit, f.Folder, s.upstream = repo.Head, repo.Prefix, repo.Upstream(ctx)
	}

	options.NoRun = true
	setup, err := collect.Detect(ctx, options)
	if err != nil {
		return f, err
	}
	s.here, s.hasPlan = setup.Checkout, setup.Plan != ""
	if s.hasPlan {
		if f.PlanHash, err = hashFile(setup.Plan); err != nil {
			return f, usererr.New("save the plan with `plan -out=FILE`", "cannot read the plan: %w", err)
		}
		s.plan, _ = casefile.ReadPlan(setup.Plan) // Detect has refused what is no plan; an encrypted one gets a warning
		s.planOfOtherCode = gitErr == nil && setup.Context.Commit == ""
		f.Plan, f.PlanArtifact = setup.Plan, filepath.Base(setup.Plan)
	}
	if s.plan != nil && s.plan.Saved != nil {
		f.Mode = s.plan.Mode()
	}
	if err := s.readState(ctx, setup); err != nil {
		s.stateErr = redact.For(&model.Case{Plan: s.plan}).WithEnv(env).Text(err.Error())
	}
	if s.state != nil {
		f.Lineage, f.Serial = s.state.Lineage, s.state.Serial
	}
	f.Tool, f.TerraformVersion = setup.Context.Tool, cmp.Or(s.here.TerraformVersion, setup.Context.TerraformVersion)
	f.Workspace, f.BackendKey, f.Subscription = s.here.Workspace, s.here.Backend.Key, s.here.Subscription
	f.VarFiles, f.BackendConfig = s.here.Usage.VarFiles, s.here.Usage.BackendConfig
	f.VariablesHash, f.ProviderLockHash, f.Warnings = s.here.VariablesHash, s.here.ProviderLockHash, s.warnings()
	return f, ctx.Err()
}

func (s *situation) readState(ctx context.Context, setup *collect.Setup) error {
	snapshot, err := setup.ReadState(ctx)
	if err != nil {
		return err
	}
	s.locked = !snapshot.Lock.IsNull()
	if len(snapshot.State) == 0 {
		s.state = &model.State{Missing: true}
		return nil
	}
	text, err := textio.JSON(snapshot.State)
	if err == nil {
		s.state, err = state.Parse(text)
	}
	return err
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
