package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

type checkOptions struct {
	incident.CheckOptions
	output
	stack *collectFlags
	live  bool
	run   string
}

func newCheckCmd(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [CASE] --plan PLAN",
		Short: "Check a plan before you apply it",
		Long: `With a case, check that a recovery plan does only what the diagnosis expects. That is the
rest of the approved plan and the recommended imports or, for a rollback, undoing the change.
A plan is blocked if, for example, it creates an object that exists, destroys a healthy
one, sets a value that nobody approved, or was made on another state.

With no case, review any plan for lost data, removed locks and backups, and a delete and a
create that should be a moved block. A risky plan gets a safer order of changes.

--run is for the pipeline of a recovery's pull request, which has no case. It collects one
from the failed run, and takes in the statements that the branch carries. It prints each,
so that the pull request's reviewers approve them too.

--live also reads the lock, the state and the plan's objects in Azure as they are now. It
finds a name that is taken or soft-deleted, a management lock, an object that is busy or
Failed, and a change made since the plan. Without --live, check needs neither Azure nor
Terraform, and does not assume that any step was done.

PLAN is the file that "plan -out" saved, or the output of "show -json" for it. Prefer the
saved file, since only it shows which state and workspace the plan was made on.

Exit codes: 0 passes, 13 blocked or risky, 1 tftriage could not do its job.`,
		Example: `  tftriage check CASE --plan recovery.tfplan --live
  tftriage check CASE --plan part.tfplan --allow-target "the rest cannot be planned yet"
  tftriage check --run https://github.com/acme/infra/actions/runs/8841 --plan tfplan
  tftriage check --plan tfplan --live    # before any apply
  tofu show -json encrypted.tfplan | tftriage check CASE --plan -`,
		Args: cobra.MaximumNArgs(1),
	}
	o := checkOptions{stack: addStackFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&o.Plan, "plan", "", "the plan's `file`: the saved plan, or its JSON; - for standard input")
	flags.StringVar(&o.run, "run", "", "in place of a case, collect one from the failed run at this `URL`")
	flags.BoolVar(&o.live, "live", false, "also read the lock, the state and Azure as they are now")
	flags.StringVar(&o.TargetReason, "allow-target", "", "let a -target plan pass as an exception, for this `reason`; a full plan must follow")
	flags.Lookup("dir").Usage = "the stack's `folder` (default: the current one); with no case, its prevent_destroy settings count too"
	flags.BoolVar(&o.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list every finding")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.TargetReason = strings.TrimSpace(o.TargetReason)
		unused := slices.DeleteFunc(o.stack.given(), func(name string) bool { return o.live || o.run != "" || name == "dir" && len(args) == 0 })
		switch {
		case o.Plan == "":
			return usererr.New("make one with `terraform plan -out=recovery.tfplan`, and name it with --plan", "there is no plan to check")
		case flags.Changed("allow-target") && (o.TargetReason == "" || len(args) == 0 && o.run == ""):
			return usererr.New("write: tftriage check CASE --plan PLAN --allow-target \"WHY\"", "--allow-target needs a case and a reason")
		case o.run != "" && len(args) > 0:
			return usererr.New("leave out the case, or --run", "the incident is named twice")
		case len(unused) > 0:
			return usererr.New("add --live, or leave out --"+unused[0], "--%s has no effect here, because only --live reads the stack", unused[0])
		}
		return a.check(cmd.Context(), args, o)
	}
	return cmd
}

func (a *App) check(ctx context.Context, args []string, o checkOptions) error {
	o.Now, o.By, o.Dir, o.Stdin = a.Now(), a.operator(), o.stack.Dir, a.In
	options, err := o.stack.options(a)
	if err != nil {
		return err
	}
	if o.live {
		o.Live = &incident.Live{Options: options, Notify: a.printLiveProgress}
	}
	var in *incident.Incident
	if o.FromBranch = o.run != ""; o.FromBranch {
		if options.Overrides.Identity, err = incident.ProposedIdentity(options.Dir); err == nil {
			in, err = a.openRun(ctx, o.run, options)
		}
	} else if len(args) > 0 {
		in, err = a.openOwn(args[0], o.stack.Dir, false)
	}
	if err != nil {
		return err
	}
	run := incident.Review
	if in != nil {
		run = in.Check
	}
	result, err := run(ctx, o.CheckOptions)
	if err := a.unlessUnrecorded(err); err != nil {
		return err
	}
	return printGated(a, o.output, result, result.Passed, report.CheckText)
}

// unlessUnrecorded turns the failure to store a result into a note, since the result is still valid.
func (a *App) unlessUnrecorded(err error) error {
	if errors.Is(err, incident.ErrNotRecorded) {
		a.notef("Note: %s", err)
		return nil
	}
	return err
}

// printGated prints what passes or is blocked, and returns its exit code.
func printGated[T model.Check | model.Verification](a *App, out output, result *T, passed bool, text func(io.Writer, *T, report.Style) error) (err error) {
	if out.json {
		err = a.printJSON(result)
	} else {
		err = text(a.Out, result, a.style(out.verbose))
	}
	if err == nil && !passed {
		return exitBlocked
	}
	return err
}
