package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/incident/freeze"
	"tftriage/internal/model"
)

// collectFlags holds the flags of every command that collects.
type collectFlags struct {
	collect.Options
	contexts        []string
	started, failed string
	// defined holds these flags apart from the command's own.
	defined *pflag.FlagSet
}

// given names the flags that the command line sets.
func (f *collectFlags) given() (names []string) {
	f.defined.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, flag.Name)
		}
	})
	return names
}

// addStackFlags adds the flags that say where a stack and its state are, and how it is planned.
func addStackFlags(cmd *cobra.Command) *collectFlags {
	f := &collectFlags{defined: pflag.NewFlagSet("collect", pflag.ContinueOnError)}
	flags := f.defined
	flags.StringVar(&f.Dir, "dir", "", "the stack's `folder` (default: the current one)")
	flags.StringVar(&f.Workspace, "workspace", "", "the `name` of the workspace whose state is read (default: the selected one)")
	flags.StringArrayVar(&f.BackendConfig, "backend-config", nil, "a `file` or KEY=value, as for init; repeatable")
	flags.StringArrayVar(&f.VarFiles, "var-file", nil, "a variable `file` for the plans; repeatable")
	flags.StringVar(&f.Binary, "binary", "", "the terraform or tofu `program` (default: the one that ran)")
	flags.BoolVar(&f.AllowExec, "allow-exec", false, "plan a configuration that runs programs or actions while it is planned")
	flags.DurationVar(&f.Timeout, "timeout", 0, "the time for each source but the plans (default "+collect.DefaultTimeout.String()+")")
	flags.DurationVar(&f.PlanTimeout, "plan-timeout", 0, "the time for each plan (default "+collect.DefaultPlanTimeout.String()+")")
	cmd.Flags().AddFlagSet(flags)
	_ = cmd.MarkFlagDirname("dir") // the flag exists
	return f
}

func addCollectFlags(cmd *cobra.Command) *collectFlags {
	f := addStackFlags(cmd)
	flags := f.defined
	flags.StringArrayVar(&f.Logs, "log", nil, "the apply's log `file`; repeat it for several attempts, oldest first (default: found in the folder)")
	flags.StringVar(&f.Plan, "plan", "", "the approved plan's `file`, best the saved plan itself (default: found in the folder)")
	flags.StringArrayVar(&f.contexts, "context", nil, "the run's frozen context `file`; repeat it for several attempts (default: $TFTRIAGE_CONTEXT, or "+collect.FrozenFile+")")
	flags.StringVar(&f.CaseDir, "case", "", "the `folder` for the case (default: a new one in your state directory)")
	flags.StringVar(&f.StateFile, "state", "", "a state `file` to use where the backend cannot be read")
	flags.BoolVar(&f.Quick, "quick", false, "skip the plans; the verdict is then provisional, and never safe")
	flags.StringArrayVar(&f.Probes, "probe", nil, "try a service: `[ADDRESS=]URL`, where the URL is http(s)://… or tcp://host:port; repeatable")
	flags.StringArrayVar(&f.Metrics, "metric", nil, "count a resource as failing while `ADDRESS=NAME>LIMIT` (or <LIMIT) holds; repeatable")
	flags.StringVar(&f.Previous, "previous", "", "the `revision` that a rollback returns to (default: the one before the stack's last change)")

	flags.StringVar(&f.Overrides.Incident, "incident", "", "the incident's `name` or ticket")
	flags.StringVar(&f.Overrides.PipelineRun, "pipeline-run", "", "the failed run's `ID` or URL")
	flags.StringVar(&f.Overrides.Commit, "commit", "", "the `commit` that the run applied")
	flags.StringVar(&f.Overrides.Identity, "identity", "", "the object `ID`, client ID or sign-in name that the run used")
	flags.StringVar(&f.Overrides.CorrelationID, "correlation-id", "", "the run's ARM_CORRELATION_REQUEST_ID, an `ID`")
	flags.StringVar(&f.Overrides.Subscription, "subscription", "", "the `ID` of the run's default subscription")
	flags.StringVar(&f.started, "started-at", "", "the `time` when the apply began, such as 2026-01-31T14:02:00Z")
	flags.StringVar(&f.failed, "failed-at", "", "the `time` when the apply failed")
	cmd.Flags().AddFlagSet(flags)
	return f
}

func (f *collectFlags) options(a *App) (collect.Options, error) {
	o := f.Options
	o.Env = a.Env
	if n := len(f.contexts); n > 0 {
		o.ContextFile, o.EarlierContexts = f.contexts[n-1], f.contexts[:n-1]
	}
	if len(f.contexts) == 0 && a.getenv("TFTRIAGE_CONTEXT") == "" {
		// What freeze kept for this very plan needs no variable to be found.
		if files := freeze.Find(a.Env, o.Dir, o.Plan); len(files) > 0 {
			o.Env = environ.Env(a.Env).With("TFTRIAGE_CONTEXT=" + strings.Join(files, string(os.PathListSeparator)))
		}
	}
	var err error
	if o.Overrides.StartedAt, err = timeFlag("--started-at", f.started); err != nil {
		return o, err
	}
	if o.Overrides.FailedAt, err = timeFlag("--failed-at", f.failed); err != nil {
		return o, err
	}
	if c := o.Overrides; !c.FailedAt.IsZero() && c.FailedAt.Before(c.StartedAt) {
		return o, usererr.New("check both times; one with no zone is read as UTC", "--failed-at is before --started-at")
	}
	if o.CaseDir != "" {
		o.CaseDir = incident.Locate(o.CaseDir, a.Env)
	}
	return o, nil
}

func timeFlag(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := textio.Time(text, textio.UnknownOrder)
	if err != nil {
		return t, usererr.New("write it as 2026-01-31T14:02:00Z", "%s %w", name, err)
	}
	return t, nil
}

// collect fills a case, or adds a round to Options.CaseDir, and prints each source as it ends.
func (a *App) collect(ctx context.Context, options collect.Options) (*incident.Incident, error) {
	return incident.Gather(ctx, options, func(line string) { a.notef("%s", line) }, a.printProgress)
}

func (a *App) printProgress(p collect.Progress) {
	mark := map[collect.Phase]string{collect.Done: "✓", collect.Failed: "✗", collect.Skipped: "–"}[p.Phase]
	if p.Phase == collect.Running && (p.Source == model.SourceReplan || p.Source == model.SourceReverse) {
		mark, p.Detail = "·", "planning in a scratch copy; --quick skips this"
	}
	if mark != "" {
		a.notef("  %s %-15s %s", mark, p.Source, p.Detail)
	}
}
