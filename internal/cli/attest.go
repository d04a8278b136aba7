package cli

import (
	"cmp"
	"os/user"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

func newAttestCmd(a *App) *cobra.Command {
	var (
		st  model.Statement
		out output
	)
	cmd := &cobra.Command{
		Use:   "attest CASE KIND [SUBJECT] --reason TEXT",
		Short: "Record something that only a person knows, and get the verdict again",
		Long: `Store a statement in the case, with your name, the time and the reason. It counts as
evidence, and is always shown as a statement, never as a fact.

Kinds:
  job-dead               the job that holds the state's lock has ended
  unlocked               nothing holds the lock now, on a backend where tftriage cannot read it
  ours ADDRESS           the object in Azure belongs to this stack
  absent ADDRESS         the object does not exist, where tftriage cannot look
  impact [ADDRESS]       this change, or the run as a whole, has hurt the service
  cause-fixed [ADDRESS]  what made this address, or the run, fail is fixed`,
		Example: `  tftriage attest CASE job-dead --reason 'the agent was recycled at 03:12'
  tftriage attest CASE ours azurerm_subnet.app --reason 'made by run 4117 of this pipeline'
  tftriage attest CASE ours azurerm_subnet.app --withdraw --reason 'wrong subnet'`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(_ *cobra.Command, args []string) error {
			st.Kind = model.StatementKind(args[1])
			if len(args) == 3 {
				st.Subject = args[2]
			}
			return a.attest(args[0], st, out)
		},
	}
	cmd.Flags().StringVar(&st.Reason, "reason", "", "how you know (required)")
	cmd.Flags().StringVar(&st.By, "by", "", "your name (default: your login)")
	cmd.Flags().BoolVar(&st.Withdraws, "withdraw", false, "take back an earlier statement of this kind and subject")
	out.addFlags(cmd)
	return cmd
}

func (a *App) attest(name string, st model.Statement, out output) error {
	if st.Reason == "" {
		return usererr.New("add --reason, saying how you know", "a statement needs a reason")
	}
	in, err := a.open(name)
	if err != nil {
		return err
	}
	st.By, st.At = cmp.Or(st.By, a.operator()), a.Now().UTC()
	if err := in.Attest(st); err != nil {
		return err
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
