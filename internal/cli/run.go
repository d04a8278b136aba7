package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/incident"
	"tftriage/internal/report"
)

func newRunCmd(a *App) *cobra.Command {
	var (
		apply      incident.Apply
		strictness incident.Strictness
		finish     bool
	)
	cmd := &cobra.Command{
		Use:   "run [flags] -- terraform apply …",
		Short: "Run an apply so that a cancel loses nothing, and diagnose it if it fails",
		Long: `Run your own apply or destroy, with terraform, tofu or terragrunt. Its input, output
and exit code are passed on. tftriage itself writes nothing to Azure or to the state.

Before   It records the context, as "tftriage freeze" does. If an earlier attempt at the
         same commit failed, it starts the apply only if a retry is safe.
During   It keeps a journal of the output. When the job is cancelled, Terraform gets exactly
         one interrupt, so that it saves the state and releases the lock.
After    If the apply fails, it saves the journal and any errored.tfstate, diagnoses, and
         writes a summary and a bundle. After a cancel it only saves.

In a pipeline, start it with exec, because a shell does not pass signals on. Add a step that
always runs afterwards, "tftriage run --finish", which diagnoses an apply that was cancelled
or killed. Upload the --evidence folder, and restore it before a retry. Its files that hold
secrets are encrypted with age, using $` + incident.PassphraseVariable + ` or --recipient.

If tftriage's own work fails, it warns and the apply still runs, unless you add --strict.
A retry that is stopped exits with the code of "tftriage diagnose".`,
		Example: `  exec tftriage run --evidence "$RUNNER_TEMP/evidence" -- terraform apply tfplan
  exec tftriage run -- tofu destroy -auto-approve -var-file=test.tfvars
  tftriage run --finish`,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&apply.Evidence, "evidence", "", "the `folder` to save the evidence in, and to look in for earlier attempts")
	flags.StringArrayVarP(&apply.Recipients, "recipient", "r", nil, "encrypt to this age or SSH public `key`, or file of keys; repeatable")
	flags.StringVar(&apply.Incident, "incident", "", "the `name` of the change or its ticket")
	flags.BoolVar(&apply.AllowExec, "allow-exec", false, "let a diagnosis plan a configuration that runs programs while it is planned")
	flags.BoolVar(&finish, "finish", false, "run no command; diagnose this job's apply if it was cancelled or killed")
	addStrictFlags(cmd, &strictness)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if apply.WorkDir, err = os.Getwd(); err != nil {
			return err
		}
		switch {
		case finish && len(args) > 0:
			return usererr.New("put `tftriage run --finish` in a step of its own, after the apply", "--finish takes no command")
		case finish:
			return a.runner().Finish(cmd.Context(), apply.WorkDir)
		case len(args) == 0:
			return usererr.New("put it after --, as in: tftriage run -- terraform apply tfplan", "run needs a command")
		case apply.Evidence != "":
			if apply.Evidence, err = filepath.Abs(apply.Evidence); err != nil {
				return err
			}
		}
		apply.Args = args
		return a.exitOfRun(a.runner().Run(cmd.Context(), apply, strictness))
	}
	return cmd
}

// runner returns a Runner that leaves standard output to the user's command, and passes that output through unchanged.
func (a *App) runner() incident.Runner {
	return incident.Runner{
		Env: a.Env, Stdin: a.In, Stdout: ci.Raw(a.Out), Stderr: ci.Raw(a.Err), Keys: a.keys(), Now: a.Now, Version: a.Version,
		Note: func(note string) { a.notef("tftriage: %s", note) }, Warn: a.warn, Progress: a.printProgress,
		Show: func(in *incident.Incident) {
			_ = report.Text(a.Err, in.Diagnose(), report.Style{Width: a.width(), Now: a.Now()}) // the summary has it too
			a.publish(in, in.Diagnose())
		},
	}
}

func (a *App) exitOfRun(code int, err error) error {
	if unsafe, ok := errors.AsType[*incident.UnsafeRetryError](err); ok {
		a.notef("tftriage: %v", unsafe)
		return exitOf(unsafe.Diagnosis)
	}
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
