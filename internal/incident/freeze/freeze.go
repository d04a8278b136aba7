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

// Take reads the checkout, the plan and the state, and issues a correlation ID.
// What is irregular about the run comes back in the context's Warnings.
func Take(ctx context.Context, options collect.Options, now time.Time) (model.Context, error) {
	planHash, err := hashFile(options.Plan)
	if err != nil {
		return model.Context{}, usererr.New("save the plan with `plan -out=FILE`, and name it with --plan", "cannot read the plan: %w", err)
	}
	options.NoRun = true
	setup, err := collect.Detect(ctx, options)
	if err != nil {
		return model.Context{}, err
	}
	env := environ.Env(options.Env)
	s := situation{job: ci.Detect(env), here: setup.Checkout, noCorrelation: environ.IsTrue(env.Get("ARM_DISABLE_CORRELATION_REQUEST_ID"))}
	s.plan, _ = casefile.ReadPlan(options.Plan) // Detect has refused what is no plan; an encrypted one gets a warning
	if repo, err := gitinfo.Open(ctx, setup.Options.Dir, env); err == nil {
		s.upstream = repo.Upstream(ctx)
		s.planOfOtherCode = setup.Context.Commit == ""
	}
	if err := s.readState(ctx, setup); err != nil {
		s.stateErr = redact.For(&model.Case{Plan: s.plan}).WithEnv(env).Text(err.Error())
	}

	c := model.Context{
		Incident: options.Overrides.Incident, PipelineRun: s.job.Run, Commit: cmp.Or(s.here.Commit, s.job.Commit),
		Tool: setup.Context.Tool, TerraformVersion: cmp.Or(s.here.TerraformVersion, setup.Context.TerraformVersion),
		Workspace: s.here.Workspace, BackendKey: s.here.Backend.Key, Subscription: s.here.Subscription,
		Identity: env.Get("ARM_CLIENT_ID"), PlanArtifact: filepath.Base(options.Plan), FrozenAt: now.UTC().Truncate(time.Second),
		PlanHash: planHash, VariablesHash: s.here.VariablesHash, ProviderLockHash: s.here.ProviderLockHash,
		Warnings: s.warnings(),
	}
	if !s.noCorrelation {
		c.CorrelationID = uuid.NewString()
	}
	if s.state != nil {
		c.Lineage, c.Serial = s.state.Lineage, s.state.Serial
	}
	return c, ctx.Err()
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
