package cli

import "github.com/spf13/cobra"

func newRootCmd(*App) *cobra.Command {
	return &cobra.Command{
		Use:   "tftriage [CASE]",
		Short: "Find out whether a failed terraform apply on Azure can be retried, and if not, what to do",
	}
}
