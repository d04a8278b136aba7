package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/incident"
	"tftriage/internal/report"
	"tftriage/internal/triage/drift"
)

// logRetentionDays is how far back the Activity Log can be asked.
const logRetentionDays = 89

type driftOptions struct {
	*collectFlags
	scan           incident.Scan
	windows        []string
	days           int
	webhook        string
	json, markdown bool
}

func newDriftCmd(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift [DIR…]",
		Short: "Show what changed outside Terraform, who changed it, and what to do",
		Long: `Plan each initialised stack in a temporary copy, and look up in the Activity Log who changed
each resource that differs. Each change gets one recommendation: accept it into the state,
revert it by applying, or have a person review it.

A commit that is merged but not yet applied is listed separately, and does not count as drift.

Exit codes: 0 no drift, 2 drift, 1 a stack could not be checked.`,
		Example: `  tftriage drift
  tftriage drift stacks/* --workspace test,prod --var-file 'env/{workspace}.tfvars'
  tftriage drift --deploy-window 'Mon-Fri 09:00-17:00 Europe/Berlin' --critical 'azurerm_firewall*' --markdown`,
	}
	opts := driftOptions{collectFlags: addStackFlags(cmd)}
	flags := cmd.Flags()
	// The shared flags take their defaults from a failed run, and here there is none.
	for _, name := range []string{"dir", "backend-config", "var-file", "binary"} {
		flag := flags.Lookup(name)
		flag.Usage, _, _ = strings.Cut(flag.Usage, " (default")
	}
	flags.Lookup("workspace").Usage = "comma-separated workspace `names` (default: the selected one)"
	flags.BoolVar(&opts.scan.AllWorkspaces, "all-workspaces", false, "check every workspace that the backend holds")
	flags.StringArrayVar(&opts.scan.Policy.PipelineIdentities, "pipeline-identity", nil, "the object or client `ID` that your pipeline applies as; repeatable (default: $ARM_CLIENT_ID)")
	flags.StringArrayVar(&opts.windows, "deploy-window", nil, "the hours in which deployments are expected, as `'DAYS HH:MM-HH:MM ZONE'`; repeatable")
	flags.StringArrayVar(&opts.scan.Policy.Critical, "critical", nil, "a `pattern` of addresses or types that always need a review, never a plain revert; repeatable")
	flags.IntVar(&opts.days, "days", 14, "how many days of the Activity Log to read")
	flags.IntVar(&opts.scan.Jobs, "jobs", 4, "how many stacks to check at once")
	flags.StringVar(&opts.webhook, "webhook", "", "post a summary to this `URL` (default: $TFTRIAGE_WEBHOOK)")
	flags.BoolVar(&opts.json, "json", false, "print the report as JSON")
	flags.BoolVar(&opts.markdown, "markdown", false, "print the report as Markdown, for an issue")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	cmd.MarkFlagsMutuallyExclusive("workspace", "all-workspaces")
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error { return a.drift(cmd.Context(), dirs, opts) }
	return cmd
}

func (a *App) drift(ctx context.Context, dirs []string, opts driftOptions) error {
	scan, err := a.scanOf(dirs, opts)
	if err != nil {
		return err
	}
	var hook *ci.Hook
	if url := cmp.Or(opts.webhook, a.getenv("TFTRIAGE_WEBHOOK")); url != "" {
		if hook, err = ci.ParseHook(url); err != nil {
			return err
		}
	}
	r := incident.Drift(ctx, scan)
	if err := a.printDrift(r, opts); err != nil {
		return err
	}
	if hook != nil {
		if err := hook.Post(ctx, a.Env, report.DriftMessage(r), string(r.Status)); err != nil {
			return err
		}
	}
	switch r.Status {
	case drift.Failed:
		return exitFailure
	case drift.Drifted:
		return exitDrift
	default:
		return nil
	}
}

func (a *App) scanOf(dirs []string, opts driftOptions) (incident.Scan, error) {
	scan := opts.scan
	if opts.days < 1 || opts.days > logRetentionDays {
		return scan, usererr.New(fmt.Sprintf("give a number from 1 to %d", logRetentionDays), "--days %d is outside the period that the Activity Log keeps", opts.days)
	}
	scan.Options, scan.Dirs = opts.Options, dirs
	scan.Options.Env, scan.Options.Since = a.Env, a.Now().AddDate(0, 0, -opts.days)
	if opts.Dir != "" || len(dirs) == 0 {
		scan.Dirs = append(scan.Dirs, cmp.Or(opts.Dir, "."))
	}
	scan.Workspaces = strings.FieldsFunc(opts.Workspace, func(r rune) bool { return r == ',' || r == ' ' })
	if len(scan.Policy.PipelineIdentities) == 0 {
		scan.Policy.PipelineIdentities = []string{a.getenv("ARM_CLIENT_ID")}
	}
	var windows []window
	for _, text := range opts.windows {
		w, err := parseWindow(text)
		if err != nil {
			return scan, err
		}
		windows = append(windows, w)
	}
	if len(windows) > 0 {
		scan.Policy.InDeployWindow = func(t time.Time) bool {
			return slices.ContainsFunc(windows, func(w window) bool { return w.Holds(t) })
		}
	}
	scan.Done = func(s drift.Stack) { a.notef("Checked %s: %s", s.Name(), s.Status) }
	return scan, nil
}

func (a *App) printDrift(r drift.Report, opts driftOptions) error {
	markdown := report.DriftMarkdown(r)
	if err := ci.Detect(a.Env).Summary(a.Err, markdown); err != nil {
		a.notef("Warning: could not write the job's summary: %v", err)
	}
	switch {
	case opts.json:
		return a.printJSON(r)
	case opts.markdown:
		_, err := fmt.Fprint(a.Out, markdown)
		return err
	}
	return report.DriftText(a.Out, r, report.Style{Width: a.width(), Colour: a.colour()})
}
