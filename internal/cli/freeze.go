package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

type freezeOptions struct {
	*collectFlags
	incident.Strictness
	output string
	json   bool
}

func newFreezeCmd(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze [--plan FILE]",
		Short: "Record the commit, the state and a correlation ID just before an apply",
		Long: `Record what an apply is about to use, so that a later diagnosis does not have to guess:
the commit, the state's lineage and serial, and hashes of the plan, the variable files and
the provider lock file. "tftriage run" does this for you. Use freeze where you cannot put
tftriage in front of the apply, as with a pipeline's Terraform task.

freeze prints two variables, which the apply must have. One is a new correlation ID, with
which the Activity Log shows exactly what this apply wrote. In GitHub Actions and Azure
Pipelines, freeze also sets both for the job's later steps.

freeze warns if the apply runs on a workstation, the checkout has uncommitted or unpushed
changes, the Terraform versions differ, or the plan is stale. --strict fails on a warning.`,
		Example: `  vars=$(tftriage freeze --plan tfplan --strict) && eval "$vars" && terraform apply tfplan
  vars=$(tftriage freeze --var-file prod.tfvars) && eval "$vars"
  tftriage freeze --plan tfplan --strict --break-glass 'INC-412: the pipeline is down'`,
		Args: cobra.NoArgs,
	}
	opts := freezeOptions{collectFlags: addStackFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&opts.Plan, "plan", "", "the saved plan `file` that is about to be applied, if there is one")
	flags.StringVarP(&opts.output, "output", "o", "", "a new `file` for the context (default: in your state directory)")
	flags.StringVar(&opts.Overrides.Incident, "incident", "", "the `name` of the change or its ticket")
	flags.BoolVar(&opts.json, "json", false, "print the context and the variables as JSON")
	addStrictFlags(cmd, &opts.Strictness)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options := opts.Options
		options.Env = a.Env
		frozen, path, err := incident.Freeze(cmd.Context(), options, opts.Strictness, opts.output, a.Now(), a.warn)
		if err != nil {
			return err
		}
		a.notef("Frozen in %s", path)
		return a.exportFrozen(frozen, path, opts.json)
	}
	return cmd
}

// addStrictFlags adds the flags that say whether a warning stops the apply.
func addStrictFlags(cmd *cobra.Command, s *incident.Strictness) {
	cmd.Flags().BoolVar(&s.Strict, "strict", false, "fail before the apply if there is any warning")
	cmd.Flags().StringVar(&s.BreakGlass, "break-glass", "", "go on despite warnings; the `reason` shows in every later report")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if s.BreakGlass = strings.TrimSpace(s.BreakGlass); s.BreakGlass == "" && cmd.Flags().Changed("break-glass") {
			return usererr.New("say why the apply must go ahead", "--break-glass needs a reason")
		}
		return nil
	}
}

// warn prints a warning, and shows it on the page of a pipeline's run.
func (a *App) warn(warning string) {
	a.notef("Warning: %s.", warning)
	ci.Detect(a.Env).Annotate(a.Err, ci.Annotation{Level: ci.Warning, Text: text.Line(warning)})
}

func (a *App) exportFrozen(frozen model.Context, path string, asJSON bool) error {
	variables := map[string]string{}
	for _, v := range [][2]string{{"ARM_CORRELATION_REQUEST_ID", frozen.CorrelationID}, {"TFTRIAGE_CONTEXT", path}} {
		if v[1] == "" {
			continue
		}
		variables[v[0]] = v[1]
		if err := ci.Detect(a.Env).Export(a.Err, v[0], v[1]); err != nil {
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
