package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/tui"
)

func newRootCmd(a *App) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "tftriage [URL | CASE]",
		Short: "Find out whether a failed terraform apply on Azure can be retried, and if not, what to do",
		Long: `Find out whether a failed terraform apply on Azure can be retried, and if not, what to do.

Run it in the stack's folder, with the failed run's URL if you have one. It collects the
evidence, gives a verdict, and walks you through the recovery. It only reads: it never
changes Azure, a state or a lock. With a case or a bundle, it carries on from there.

With no terminal, or with --json, it does the same as "tftriage diagnose". Either way the
exit code is the verdict's, and is 0 only if a rerun is safe.`,
		Example: `  tftriage demo
  tftriage https://github.com/acme/infra/actions/runs/8841
  tftriage --log apply.log
  tftriage last`,
		SuggestionsMinimumDistance: 2,
		Args:                       a.caseOrTypo,
	}
	flags := addCollectFlags(cmd)
	out.addFlags(cmd)
	groupFlagsInHelp(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out.json || out.verbose || !a.interactive() {
			in, err := a.caseOf(cmd, args, flags, false)
			if err != nil {
				return err
			}
			return a.printVerdict(in, out)
		}
		return a.rootSession(cmd, args, flags)
	}
	return cmd
}

// mayBeCase reports whether an argument names a case, or looks like a path or a URL.
func (a *App) mayBeCase(arg string) bool {
	_, err := os.Stat(incident.Locate(arg, a.Env))
	return err == nil || arg == incident.Last || strings.ContainsAny(arg, `/\.`)
}

// caseOrTypo tells a mistyped command from a case, since both arrive as the root's argument.
func (a *App) caseOrTypo(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !a.mayBeCase(args[0]) {
		if names := cmd.SuggestionsFor(args[0]); len(names) > 0 && args[0] != "" {
			return usererr.New("did you mean `tftriage "+strings.Join(names, "` or `tftriage ")+"`?", "%q is not a command", args[0])
		}
		return usererr.New("`tftriage --help` lists the commands; a case is a folder or a bundle", "%q is neither a command nor a case", args[0])
	}
	if len(args) > 1 {
		return usererr.New("a command comes before its case: see `tftriage --help`", "tftriage takes one case or URL, and got %d arguments", len(args))
	}
	return nil
}

func (a *App) rootSession(cmd *cobra.Command, args []string, flags *collectFlags) error {
	options, name, remove, err := a.prepare(cmd.Context(), args, flags)
	if err != nil {
		return err
	}
	defer remove()
	var in *incident.Incident
	if name != "" {
		if in, err = a.open(name); err != nil {
			return err
		}
	}
	outcome, err := a.runSession(cmd.Context(), in, options, len(flags.given()) > 0 || len(args) > 0 && name == "")
	switch {
	case err != nil:
		return err
	case outcome.Diagnosis == nil || outcome.Interrupted:
		return exitFailure
	}
	return exitOf(outcome.Diagnosis)
}

// session shows an open case in the terminal. The exit code does not depend on the verdict.
func (a *App) session(ctx context.Context, in *incident.Incident) error {
	_, err := a.runSession(ctx, in, collect.Options{Env: a.Env}, false)
	return err
}

func (a *App) runSession(ctx context.Context, in *incident.Incident, options collect.Options, flagsGiven bool) (tui.Outcome, error) {
	service := incident.NewSession(in, options, a.Version)
	service.Keys = (&App{Env: a.Env}).keys() // with no input, it never prompts
	defer service.Close()
	outcome, err := tui.Run(ctx, service, tui.Options{
		In: a.In, Out: ci.Raw(a.Out), Env: a.Env, Now: a.Now, Operator: a.operator(), CollectAgain: flagsGiven,
		LookInterval: incident.LookInterval, OfferCases: !flagsGiven,
	})
	if err == nil || outcome.Path != "" {
		printOutcome(a.Out, outcome, shell.Named(a.Env))
	}
	return outcome, err
}

// printOutcome leaves in the scrollback what the operator needs once the screen is gone.
func printOutcome(w io.Writer, o tui.Outcome, sh shell.Kind) {
	line := func(label, content string) {
		if content != "" {
			fmt.Fprintln(w, text.Line(label+content))
		}
	}
	switch d := o.Diagnosis; {
	case o.Path == "":
		line("", "Nothing was collected.")
	case o.Interrupted:
		line("", "DO NOT RETRY YET. The collection was cut short. What was read is kept. Reopen the case and press r.")
	case d != nil:
		line("", d.Headline)
		for _, alert := range d.Alerts {
			line("! ", alert)
		}
		if o.Next != nil {
			line("Next:   ", o.Next.Text)
			for command := range strings.SplitSeq(o.Next.Command, "\n") {
				line("        ", command)
			}
		}
	}
	for _, path := range o.Written {
		line("Wrote:  ", path)
	}
	line("Your reason was not recorded: ", o.Draft)
	line("Case:   ", o.Path)
	if _, err := os.Stat(o.Path); err == nil {
		name := o.Path
		if o.Diagnosis != nil && o.Diagnosis.Case != "" {
			name = o.Diagnosis.Case
		}
		line("Resume: ", sh.Command("tftriage", name))
	}
}
