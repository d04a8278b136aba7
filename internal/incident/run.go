package incident

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/supervise"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/casefile/bundle"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/incident/freeze"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/cmdline"
	"tftriage/internal/terraform/source"
)

const (
	correlationVariable = "ARM_CORRELATION_REQUEST_ID"
	// freezeTimeout bounds the delay that a backend which does not answer adds to an apply.
	freezeTimeout = 30 * time.Second
)

// Runner runs the user's own apply, and keeps what a diagnosis needs if it fails.
type Runner struct {
	Env            environ.Env
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Keys opens an earlier attempt's evidence.
	Keys    bundle.Keys
	Now     func() time.Time
	Version string

	Note, Warn func(string)
	Progress   func(collect.Progress)
	// Show is given each case that has been diagnosed.
	Show func(*Incident)
}

// Apply is a command to run. It is stored with its attempt, for Finish.
type Apply struct {
	Args []string `json:"args"`
	// WorkDir is the folder that the command was started in.
	WorkDir string `json:"work_dir"`
	// Evidence is the folder to publish to, and to find earlier attempts in. It may be empty.
	Evidence   string   `json:"evidence,omitempty"`
	Recipients []string `json:"recipients,omitempty"`
	Incident   string   `json:"incident,omitempty"`
	AllowExec  bool     `json:"allow_exec,omitempty"`
}

// options says how the stack of the command is read and planned.
func (a Apply) options(env environ.Env) (collect.Options, cmdline.Command) {
	line := cmdline.Parse(a.Args, env)
	o := collect.Options{
		Env: env, Dir: source.Within(a.WorkDir, line.Dir), Binary: line.Binary, AllowExec: a.AllowExec, Plan: line.Plan, Vars: line.Vars,
		Overrides: model.Context{Incident: a.Incident, Mode: line.Mode},
	}
	// Terragrunt keeps a relative plan in its cache, where collect looks for it.
	if line.Plan != "" && line.Tool != binary.Terragrunt {
		o.Plan = source.Within(o.Dir, line.Plan)
	}
	for _, file := range line.VarFiles {
		o.VarFiles = append(o.VarFiles, source.Within(o.Dir, file))
	}
	return o, line
}

// Run runs the command and returns its exit code. An error means that it was not started;
// it is an *UnsafeRetryError where an earlier attempt's diagnosis stands against it.
func (r Runner) Run(ctx context.Context, apply Apply, strictness Strictness) (int, error) {
	path, err := r.Env.LookPath(apply.Args[0])
	if err != nil {
		return 0, usererr.New("install it, or give its full path after --", "cannot run the command: %w", err)
	}
	options, line := apply.options(r.Env)
	command := supervise.Command{
		Args: apply.Args, Path: path, Env: r.Env, Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr,
		ForwardsInterrupt: line.Tool == binary.Terragrunt,
		Stopping: func(pid int) {
			r.Note(fmt.Sprintf("Waiting for %s (process %d) to save its state and stop. Further signals are not passed on.", apply.Args[0], pid))
		},
	}
	if line.Tool != "" && !line.Applies {
		result, err := command.Run(ctx)
		return result.ExitCode, err
	}

	frozen := r.freeze(ctx, options, line)
	hasEarlier, err := r.guard(ctx, apply, frozen.Context)
	if err != nil {
		return 0, err
	}
	if hasEarlier {
		frozen = r.freeze(ctx, options, line) // the guard's plan may have taken minutes
	}
	if ctx.Err() != nil {
		return 0, errors.New("the job was cancelled before the apply started")
	}
	frozen.BreakGlass, frozen.Warnings = strictness.BreakGlass, append(frozen.Warnings, r.setUpWarnings(apply, hasEarlier)...)
	if err := strictness.admit(frozen.Warnings, r.Warn); err != nil {
		return 0, err
	}
	current, err := r.begin(apply, frozen, &command)
	if command.Journal != nil {
		defer command.Journal.Close()
	}
	if err != nil {
		if err := strictness.admit([]string{r.describe("this apply's evidence cannot be kept", err)}, r.Warn); err != nil {
			r.discard(apply, current)
			return 0, err
		}
	}
	if frozen.CorrelationID != "" || line.AllUnits {
		command.Env = r.Env.Without(correlationVariable + "=")
	}
	if frozen.CorrelationID != "" {
		command.Env = append(command.Env, correlationVariable+"="+frozen.CorrelationID)
	}
	result, err := command.Run(ctx)
	if err != nil {
		r.discard(apply, current)
	} else if command.Journal != nil {
		r.end(ctx, apply, current, result)
	}
	return result.ExitCode, err
}

// freeze never fails: what it could not record becomes a warning.
func (r Runner) freeze(ctx context.Context, options collect.Options, line cmdline.Command) freeze.Frozen {
	options.Timeout = freezeTimeout
	frozen, err := freeze.Take(ctx, options, r.Now())
	if line.AllUnits {
		// With one correlation ID for all units, one unit's objects could be taken for another's.
		c := frozen.Context
		return freeze.Frozen{Context: model.Context{
			Incident: c.Incident, PipelineRun: c.PipelineRun, Commit: c.Commit, Folder: c.Folder,
			Identity: c.Identity, FrozenAt: c.FrozenAt, Mode: c.Mode, Tool: line.Tool,
		}}
	}
	if err != nil {
		frozen.Warnings = []string{r.describe("the stack could not be read before the apply", err)}
	}
	return frozen
}

// setUpWarnings says what is wrong with the way in which the pipeline calls run.
func (r Runner) setUpWarnings(apply Apply, hasEarlier bool) (warnings []string) {
	if _, err := r.recipients(apply); err != nil {
		warnings = append(warnings, r.describe("the journal, the plan and any errored.tfstate will not be saved in "+apply.Evidence, err))
	}
	if n := ci.Detect(r.Env).Attempt; n > 1 && !hasEarlier {
		warnings = append(warnings, fmt.Sprintf("this is attempt %d of the job, but there is no evidence of an earlier apply, so nothing shows that a retry is safe; "+
			"restore the --evidence folder before this step, or start a new run", n))
	}
	if r.Env.Get("TERRAFORM_CLI_PATH") != "" {
		warnings = append(warnings, "setup-terraform's wrapper script is installed, and a cancel that ends it can kill Terraform; set terraform_wrapper: false")
	}
	return warnings
}

// begin makes the attempt's folder, and gives the command its journal.
func (r Runner) begin(apply Apply, frozen freeze.Frozen, command *supervise.Command) (attempt.Attempt, error) {
	root, err := privateRoot(r.Env, apply.WorkDir)
	if err != nil {
		return attempt.Attempt{}, err
	}
	removeExpired(root, r.Now())
	a, err := attempt.Create(root, frozen.Context, r.Now())
	if err == nil {
		err = apply.save(a)
	}
	if err == nil {
		command.Journal, err = supervise.NewJournal(a.Path(attempt.Journal), apply.Args)
	}
	if err == nil && frozen.Plan != "" {
		err = a.Keep(attempt.Plan, frozen.Plan)
	}
	if err == nil && apply.Evidence != "" {
		// If nothing more is saved, the context alone tells the next attempt's guard that an apply began.
		err = a.Publish(apply.Evidence, nil)
	}
	return a, err
}

// discard removes an attempt that never began to apply, so that no guard takes it for a failure.
func (Runner) discard(apply Apply, a attempt.Attempt) {
	if a.Dir == "" {
		return
	}
	_ = os.RemoveAll(a.Dir) // one that stays only makes the guard more careful
	if apply.Evidence != "" {
		_ = os.RemoveAll(filepath.Join(apply.Evidence, a.Name()))
	}
}

// end saves the attempt, and diagnoses a failure unless the runner is about to kill this process.
func (r Runner) end(ctx context.Context, apply Apply, a attempt.Attempt, result supervise.Result) {
	err, declined := errors.Join(result.JournalErr, a.SetExitCode(result.ExitCode)), false
	// A script may hide Terraform's output, and a killed command may have had more to say.
	if _, line := apply.options(r.Env); err == nil && line.Applies && result.ExitCode > 0 && result.ExitCode < 128 {
		if log, readErr := readApplyLog(a.Path(attempt.Journal)); readErr == nil && startedNothing(log) {
			err, declined = os.WriteFile(a.Path(attempt.NothingStarted), nil, 0o600), len(log.Failures) == 0
		}
	}
	if declined {
		r.discard(apply, a)
		return
	}
	if err := errors.Join(err, r.save(apply, a)); err != nil {
		r.Warn(r.describe("not all of this apply's evidence was saved", err))
	}
	switch {
	case result.ExitCode == 0:
	case result.Cancelled:
		r.Note("The apply was cancelled, and its journal is saved. To diagnose it, run: tftriage run --finish")
	default:
		if err := r.diagnose(ctx, apply, a); err != nil {
			r.Warn(r.describe("the failed apply could not be diagnosed", err))
		}
	}
}

// describe words a failure of tftriage's own work as one masked line.
func (r Runner) describe(what string, err error) string {
	line := what + ": " + err.Error()
	if hint := usererr.Hint(err); hint != "" {
		line += "; " + hint
	}
	return redact.For(nil).WithEnv(r.Env).Text(line)
}
