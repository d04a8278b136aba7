package cli

import (
	"cmp"
	"os/user"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

func newAttestCmd(a *App) *cobra.Command {
	var (
		st   model.Statement
		plan string
		out  output
	)
	cmd := &cobra.Command{
		Use:   "attest CASE KIND [SUBJECT] --reason TEXT",
		Short: "Record something that only a person knows, and get the verdict again",
		Long: `Store a statement in the case, with your name, the time and the reason. It counts as
evidence. tftriage cannot check it, and always shows it as your word.

Kinds:
  job-dead               the job that holds the state lock has ended
  unlocked               nothing holds the lock, on a backend where tftriage cannot read it
  ours ADDRESS           the object in Azure belongs to this stack
  absent ADDRESS         the object does not exist, where tftriage cannot look
  impact [ADDRESS]       this change, or the run as a whole, broke the service
  cause-fixed [ADDRESS]  what made this resource, or the run, fail is fixed
  approve [--plan FILE]  this plan, or else the case's fresh plan, replaces the approved one
  accept-loss ADDRESS    the data that this resource holds, or held, may be lost
  script-ok ADDRESS      its provisioner, run command or action may run again, or be left out
  values-set ADDRESS     Azure has the state's values that no refresh reads, such as a password
  no-source SOURCE       this source cannot be read, and you checked another way

approve prints how the new plan differs from the old one. It does not settle who owns an
object, a name that is taken, or lost data: those stay blocked.`,
		Example: `  tftriage attest CASE job-dead --reason 'the agent was recycled at 03:12'
  tftriage attest CASE ours azurerm_subnet.app --reason 'made by run 4117 of this pipeline'
  tftriage attest CASE approve --plan recovery.tfplan --reason 'the policy needs TLS 1.2'
  tftriage attest CASE ours azurerm_subnet.app --withdraw --reason 'wrong subnet'`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(_ *cobra.Command, args []string) error {
			st.Kind = model.StatementKind(args[1])
			if len(args) == 3 {
				st.Subject = args[2]
			}
			return a.attest(args[0], st, plan, out)
		},
	}
	cmd.Flags().StringVar(&st.Reason, "reason", "", "how you know (required)")
	cmd.Flags().StringVar(&st.By, "by", "", "your name (default: your login)")
	cmd.Flags().BoolVar(&st.Withdraws, "withdraw", false, "take back an earlier statement of this kind and subject")
	cmd.Flags().StringVar(&plan, "plan", "", "for approve, the new plan's `file`: the saved plan, or its JSON; - for standard input")
	out.addFlags(cmd)
	return cmd
}

func (a *App) attest(name string, st model.Statement, plan string, out output) error {
	if st.Reason == "" {
		return usererr.New("add --reason, saying how you know", "a statement needs a reason")
	}
	if plan != "" && (st.Kind != model.Approved || st.Withdraws) {
		return usererr.New("leave out --plan", "--plan is only for a new approve statement")
	}
	in, err := a.openOwn(name, "", false)
	if err != nil {
		return err
	}
	st.By, st.At = cmp.Or(st.By, a.operator()), a.Now().UTC()
	plan, remove, err := incident.Rereadable(plan, a.In)
	if err != nil {
		return err
	}
	defer remove()
	differences, err := in.Attest(st, plan)
	if err != nil {
		return err
	}
	if st.Kind == model.Approved && !st.Withdraws {
		w, style := a.Out, a.style(true)
		if out.json {
			w, style = a.Err, report.Style{}
		}
		if err := report.DifferenceText(w, differences, style); err != nil {
			return err
		}
	}
	a.notef("Recorded as a statement by %s.", st.By)
	return a.printDiagnosis(in.Diagnose(), out)
}

// operator returns the name of whoever runs the command, or "".
func (a *App) operator() string {
	if name := cmp.Or(a.getenv("USER"), a.getenv("USERNAME")); name != "" {
		return name
	}
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
}
