package collect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/scratch"
)

// mayFetch is false of a commit that only a log names. The log may be a fork's, and a host serves a fork's commits too.
func (s *Setup) mayFetch() bool {
	origins := s.Context.Origins
	return s.Options.AllowExec || !s.Options.Fork && (origins["commit"] != fromLog || origins["run_url"] == fromRecord)
}

func (s *Setup) refuseFork(command []string) error {
	if !s.Options.Fork || s.Options.AllowExec {
		return nil
	}
	return needInput(usererr.New("read the fork's changes, and if you trust them, collect again with --allow-exec",
		"the run's commit came from a fork, and planning it would run its providers with your credentials"), command...)
}

// baseSpec describes a scratch copy of the configuration that ran, with no state and no plan's variables.
func (s *Setup) baseSpec() (scratch.Spec, error) {
	if !s.hasConfig {
		return scratch.Spec{}, usererr.New("collect again in a checkout of the stack, or with --dir", "%s has no configuration to plan", s.workDir)
	}
	if s.binErr != nil {
		return scratch.Spec{}, s.binErr
	}
	return scratch.Spec{
		Dir: s.workDir, Commit: s.commit, Fetch: s.mayFetch(), Workspace: s.Checkout.Workspace, VarFiles: s.varFiles, Variables: s.Options.Variables,
		Env: s.env.With(s.envVars...), Binary: s.bin.Path, AllowExec: s.Options.AllowExec,
	}, nil
}

// Scratch returns a copy of the configuration that ran, on the given state or, if
// that is nil, on the snapshot in the setup's case. The caller closes it.
func (s *Setup) Scratch(ctx context.Context, state []byte) (_ *scratch.Copy, err error) {
	if state == nil {
		if state, err = s.storedState(); err != nil {
			return nil, err
		}
	}
	return s.openCopy(ctx, state, s.commit, func(...string) []string { return nil })
}

// openCopy copies a commit, with the values that the run was planned with. It names the missing
// variables even where there is no snapshot, so that the user learns of everything at once.
// again returns the command that collects again with more flags.
func (s *Setup) openCopy(ctx context.Context, state []byte, commit string, again func(flags ...string) []string) (*scratch.Copy, error) {
	spec, err := s.baseSpec()
	if err == nil {
		err = s.refuseFork(again("--allow-exec"))
	}
	if err != nil {
		return nil, err
	}
	spec.State, spec.Commit = state, commit
	spec.Variables = s.plannedVariables()
	switch {
	case s.commitMissing && !s.mayFetch():
		return nil, needInput(usererr.New("run `git fetch`, then collect again; if it is a pull request's merge commit that you trust, add --allow-exec",
			"this checkout does not have the commit %s, which the log names", s.commit), "git", "fetch")
	case s.terragrunt && s.approved == nil && spec.Variables == "" && len(spec.VarFiles)+len(s.vars) == 0:
		return nil, needInput(usererr.New("give the saved plan with --plan, or the unit's inputs with --var-file",
			"the unit's inputs are not known, and Terragrunt is never run, since its hooks and dependencies can write"), again("--var-file", "FILE")...)
	case spec.Variables == "" && len(s.lostVarFiles) > 0:
		return nil, needInput(usererr.New("get that file from the pipeline, and give it with --var-file",
			"the run used the variable file %s, which is not in this checkout", strings.Join(s.lostVarFiles, " and ")), again("--var-file", "FILE")...)
	}
	c, err := scratch.New(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err = c.Assign(s.vars); err == nil {
		err = missingVariables(c.Unset(s.hiddenVars), again)
	}
	if err == nil && state == nil {
		err = errNoSnapshot
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func missingVariables(names []string, again func(flags ...string) []string) error {
	if len(names) == 0 {
		return nil
	}
	var flags []string
	for _, name := range names {
		flags = slices.Concat(flags, []string{"--var", name + "=VALUE"})
	}
	cause := "the variable " + names[0] + " has no value"
	if n := len(names); n > 1 {
		cause = "the variables " + strings.Join(names[:n-1], ", ") + " and " + names[n-1] + " have no value"
	}
	err := usererr.New("give the run's values with --var or --var-file, or set TF_VAR_"+names[0]+" for a secret; then collect again", "%s", cause)
	return &inputError{error: err, command: again(flags...), variables: names}
}
