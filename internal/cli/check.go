package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

func newCheckCmd(a *App) *cobra.Command {
	var options incident.CheckOptions
	var out output
	cmd := &cobra.Command{
		Use:   "check [CASE] --plan PLAN",
		Short: "Gate a recovery plan against the decision, or review any plan for its risks",
		Long: `With a case, pass a plan only if it holds what the decision expects: what remains of the
approved plan and the recommended imports or, for a rollback, the undoing of the change.
It blocks on creating what exists, destroying a healthy or unrelated object, an action or
a value that was not approved, an import that is then replaced, another lineage,
workspace or backend, an old serial, an errored plan, and -target.

With no case, review any plan for lost data, removed locks and backups, a delete and a
create that should be a moved block, and prevent_destroy, and propose safer stages.

PLAN is the file that plan -out saved, or the output of show -json for it. Only the saved
plan shows the lineage, serial and workspace. Neither Terraform nor Azure is needed.

Exit codes: 0 passes, 13 blocked or risky, 1 tftriage could not do its job.`,
		Example: `  terraform plan -out=recovery.tfplan && tftriage check CASE --plan recovery.tfplan
  tftriage check CASE --plan part.tfplan --allow-target "the rest cannot be planned yet"
  tftriage check --plan tfplan --json
  tofu show -json encrypted.tfplan | tftriage check CASE --plan /dev/stdin`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Now, options.TargetReason = a.Now(), strings.TrimSpace(options.TargetReason)
			switch targeted := cmd.Flags().Changed("allow-target"); {
			case options.Plan == "":
				return usererr.New("make one with `terraform plan -out=recovery.tfplan`, and name it with --plan", "there is no plan to check")
			case targeted && (options.TargetReason == "" || len(args) == 0):
				return usererr.New("write: tftriage check CASE --plan PLAN --allow-target \"WHY\"", "--allow-target needs a case and a reason")
			case options.Dir != "" && len(args) > 0:
				return usererr.New("leave out --dir, or the case", "--dir is for the review of a plan with no case")
			}
			return a.check(args, options, out)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Plan, "plan", "", "the plan's `file`: the saved plan, or its JSON")
	flags.StringVar(&options.TargetReason, "allow-target", "", "let a -target plan pass as an exception, for this `reason`; a full plan is then owing")
	flags.StringVar(&options.Dir, "dir", "", "with no case, also honour prevent_destroy in this `folder`, such as a checkout of the main branch")
	flags.BoolVar(&out.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&out.verbose, "verbose", "v", false, "list every finding")
	_ = cmd.MarkFlagDirname("dir") // the flag exists
	return cmd
}

func (a *App) check(args []string, options incident.CheckOptions, out output) error {
	run := incident.Review
	if len(args) > 0 {
		in, err := a.open(args[0])
		if err != nil {
			return err
		}
		run = in.Check
	}
	result, err := run(options)
	if err := a.unlessUnrecorded(err); err != nil {
		return err
	}
	return printGated(a, out, result, result.Passed, report.CheckText)
}

// unlessUnrecorded turns the failure to store a result into a note: the result stands.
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
		err = text(a.Out, result, report.Style{Width: a.width(), Colour: a.colour(), Verbose: out.verbose})
	}
	if err == nil && !passed {
		return exitBlocked
	}
	return err
}
