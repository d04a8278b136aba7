package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/incident/freeze"
	"tftriage/internal/model"
)

type freezeOptions struct {
	*collectFlags
	output, breakGlass string
	strict, json       bool
}

func newFreezeCmd(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze --plan FILE",
		Short: "Record the context just before an apply, so that a failure needs no guessing",
		Long: `Record the commit, the state's lineage and serial, and the hashes of the plan, the
variables and the provider lock, and issue a correlation ID for the provider. With that ID
on its writes, Azure's log shows exactly what this run made.

It prints two variables, which the apply must have. In GitHub Actions and Azure DevOps it also
sets them for the job's later steps. It warns of an apply from a workstation, a dirty tree, a
commit that is unpushed or behind, version skew and a stale plan; --strict fails on those.`,
		Example: `  vars=$(tftriage freeze --plan tfplan --strict) && eval "$vars" && terraform apply tfplan
  tftriage freeze --plan tfplan --strict --break-glass 'INC-412: the pipeline is down'`,
		Args: cobra.NoArgs,
	}
	opts := freezeOptions{collectFlags: addStackFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&opts.Plan, "plan", "", "the saved plan's `file`, which is about to be applied (required)")
	flags.StringVarP(&opts.output, "output", "o", "", "a new `file` for the context (default: in your state directory)")
	flags.StringVar(&opts.Overrides.Incident, "incident", "", "the `name` of the change or its ticket")
	flags.BoolVar(&opts.strict, "strict", false, "fail on any warning")
	flags.StringVar(&opts.breakGlass, "break-glass", "", "go on despite warnings; the `reason` shows in every later report")
	flags.BoolVar(&opts.json, "json", false, "print the context and the variables as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if opts.breakGlass = strings.TrimSpace(opts.breakGlass); opts.breakGlass == "" && flags.Changed("break-glass") {
			return usererr.New("say why the apply must go ahead", "--break-glass needs a reason")
		}
		return a.freeze(cmd.Context(), opts)
	}
	return cmd
}

func (a *App) freeze(ctx context.Context, opts freezeOptions) error {
	if opts.Plan == "" {
		return usererr.New("name the saved plan with --plan", "freeze needs the plan that is about to be applied")
	}
	options := opts.Options
	options.Env = a.Env
	frozen, err := freeze.Take(ctx, options, a.Now())
	if err != nil {
		return err
	}
	frozen.BreakGlass = opts.breakGlass
	job := ci.Detect(a.Env)
	for _, warning := range frozen.Warnings {
		a.notef("Warning: %s.", warning)
		job.Annotate(a.Err, ci.Annotation{Level: ci.Warning, Text: warning})
	}
	if opts.strict && len(frozen.Warnings) > 0 && frozen.BreakGlass == "" {
		return usererr.New("mend that, or go on with --break-glass REASON", "the apply must not start: %s", strings.Join(frozen.Warnings, "; "))
	}
	path, err := freeze.Save(frozen, opts.output, a.Env, opts.Dir)
	if err != nil {
		return err
	}
	a.notef("Frozen in %s", path)
	return a.exportFrozen(job, frozen, path, opts.json)
}

func (a *App) exportFrozen(job ci.Job, frozen model.Context, path string, asJSON bool) error {
	variables := map[string]string{}
	for _, v := range [][2]string{{"ARM_CORRELATION_REQUEST_ID", frozen.CorrelationID}, {"TFTRIAGE_CONTEXT", path}} {
		if v[1] == "" {
			continue
		}
		variables[v[0]] = v[1]
		if err := job.Export(a.Err, v[0], v[1]); err != nil {
			return fmt.Errorf("setting %s for the later steps: %w", v[0], err)
		}
		if !asJSON {
			fmt.Fprintf(a.Out, "export %s=%s\n", v[0], text.Shell(v[1]))
		}
	}
	if !asJSON {
		return nil
	}
	return a.printJSON(struct {
		FormatVersion int               `json:"format_version"`
		Path          string            `json:"path"`
		Env           map[string]string `json:"env"`
		Context       model.Context     `json:"context"`
	}{model.FormatVersion, path, variables, frozen})
}
