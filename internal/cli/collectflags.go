package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tftriage/internal/base/text"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// collectFlags holds the flags of every command that collects.
type collectFlags struct {
	collect.Options
	contexts        []string
	started, failed string
	// watch waits for a run that is still going.
	watch bool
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
	flags.StringVar(&f.Dir, "dir", "", "the stack's `folder` (default: the current one, or the one that failed)")
	flags.StringVar(&f.Workspace, "workspace", "", "the `name` of the workspace whose state is read (default: the selected one)")
	flags.StringArrayVar(&f.BackendConfig, "backend-config", nil, "a `file` or KEY=value, as for init; repeatable (default: as in the log)")
	flags.StringArrayVar(&f.VarFiles, "var-file", nil, "a variable `file` for the plans; repeatable (default: as in the log)")
	flags.StringArrayVar(&f.Vars, "var", nil, "a variable's `NAME=VALUE`, as for plan; repeatable")
	flags.StringVar(&f.Binary, "binary", "", "the terraform or tofu `program` (default: the one that ran)")
	flags.BoolVar(&f.AllowExec, "allow-exec", false, "plan even a fork's commit, or a configuration that runs programs while it is planned")
	flags.DurationVar(&f.Timeout, "timeout", 0, "the time limit for each source except the plans (default "+collect.DefaultTimeout.String()+")")
	flags.DurationVar(&f.PlanTimeout, "plan-timeout", 0, "the time limit for each plan (default "+collect.DefaultPlanTimeout.String()+")")
	cmd.Flags().AddFlagSet(flags)
	_ = cmd.MarkFlagDirname("dir") // the flag exists
	return f
}

func addCollectFlags(cmd *cobra.Command) *collectFlags {
	f := addStackFlags(cmd)
	flags := f.defined
	flags.StringArrayVar(&f.Logs, "log", nil, "the apply's log `file`, or - for standard input; repeat it for several attempts, oldest first (default: found in the folder)")
	flags.StringVar(&f.Plan, "plan", "", "the approved plan's `file`, best the saved plan itself (default: found in the folder)")
	flags.StringArrayVar(&f.contexts, "context", nil, "the run's frozen context `file`; repeat it for several attempts (default: $TFTRIAGE_CONTEXT, or "+collect.FrozenFile+")")
	flags.StringVar((*string)(&f.Overrides.ApplyIn), "apply-in", "", "the `place` where the recovery is applied: ci or here (default: ci for a run's URL)")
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
	if in := o.Overrides.ApplyIn; in != "" && in != model.ApplyInCI && in != model.ApplyHere {
		return o, usererr.New("write --apply-in ci, or --apply-in here", "--apply-in is %q", in)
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
		o.CaseDir, err = a.caseName(o.CaseDir)
		o.CaseDir = incident.Locate(o.CaseDir, a.Env)
	}
	return o, err
}

// prepare turns the command line into the options of a collection. name is the case that
// the arguments name, or "" where a new one is to be collected. The caller calls remove when it is done.
func (a *App) prepare(ctx context.Context, args []string, flags *collectFlags) (options collect.Options, name string, remove func(), err error) {
	if options, err = flags.options(a); err != nil {
		return options, "", nil, err
	}
	if len(args) == 0 {
		options = incident.WithKeptEvidence(ctx, options, a.Now())
	} else {
		name = args[0]
	}
	if options, remove, err = incident.Receive(options, a.In); err != nil || !incident.IsRunURL(name) {
		return options, name, remove, err
	}
	options, removeRun, err := a.fetchRun(ctx, name, options, flags.watch)
	if err != nil {
		remove()
		return options, "", nil, err
	}
	removeReceived := remove
	return options, "", func() { removeRun(); removeReceived() }, nil
}

func timeFlag(name, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	t, err := textio.Time(value, textio.UnknownOrder)
	if err != nil {
		return t, usererr.New("write it as 2026-01-31T14:02:00Z", "%s %w", name, err)
	}
	return t, nil
}

// collect fills a case, or adds a round to Options.CaseDir, and prints each source as it ends.
func (a *App) collect(ctx context.Context, options collect.Options) (*incident.Incident, error) {
	return incident.Gather(ctx, options, func(line string) { a.notef("%s", line) }, a.printProgress)
}

// printLiveProgress is printProgress for a second look at a stack, which needs neither the run's log nor its plan.
func (a *App) printLiveProgress(p collect.Progress) {
	if p.Source != model.SourceLog && p.Source != model.SourcePlan {
		a.printProgress(p)
	}
}

func (a *App) printProgress(p collect.Progress) {
	mark := map[collect.Phase]string{collect.Done: "✓", collect.Failed: "✗", collect.Skipped: "–"}[p.Phase]
	switch _, live := terminal(a.Err); {
	case p.Elapsed > 0:
		mark, p.Detail = "·", fmt.Sprintf("%s (%s)", cmp.Or(p.Detail, "still running"), p.Elapsed.Truncate(time.Second))
		if live {
			// The next line overwrites this one.
			fmt.Fprintf(a.Err, "  · %-15s %s\x1b[K\r", p.Source, text.Line(p.Detail))
			a.lineToErase = true
			return
		}
	case p.Phase == collect.Running && (p.Source == model.SourceReplan || p.Source == model.SourceReverse):
		mark, p.Detail = "·", "planning in a scratch copy; --quick skips this"
	}
	if mark != "" {
		a.notef("  %s %-15s %s", mark, p.Source, p.Detail)
	}
}
