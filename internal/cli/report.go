package cli

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
)

type reportOptions struct {
	output, pullRequest string
	json, html          bool
}

func newReportCmd(a *App) *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report CASE",
		Short: "Write the change record for a reviewer, or the record of a closed incident",
		Long: `Write the change record in Markdown, for a ticket or a pull request. It gives the verdict
and its reasons, the steps, the proof, each resource's state, the timeline, the checks so
far, and how to undo the recovery.

Once "tftriage verify" has passed, it is the incident's record. It then starts with what
broke, what was done, by whom and when.

--pull-request writes the files of a recovery's pull request into a folder: the record, a
copy that is cut to fit the description, the statements, and any script for the pipeline.
The steps of "tftriage diagnose --apply-in ci" print this command.

CASE is a case or a bundle. Secrets are masked.`,
		Example: `  tftriage report inc-0412 -o change-record.md
  tftriage report inc-0412 -o inc-0412.html
  tftriage report inc-0412 | gh pr comment --body-file -`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usererr.New("run `tftriage report CASE`; `tftriage diagnose` makes a case", "report needs exactly one case or bundle")
			}
			return a.report(args[0], o)
		},
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write to this `file`, which must not exist; .html and .json choose the format")
	cmd.Flags().BoolVar(&o.json, "json", false, "write JSON, with every row")
	cmd.Flags().BoolVar(&o.html, "html", false, "write one self-contained HTML page")
	cmd.Flags().StringVar(&o.pullRequest, "pull-request", "", "write the files of the recovery's pull request into this `folder`")
	cmd.MarkFlagsMutuallyExclusive("json", "html", "pull-request")
	cmd.MarkFlagsMutuallyExclusive("output", "pull-request")
	return cmd
}

func (a *App) report(name string, o reportOptions) error {
	in, err := a.open(name)
	if err != nil {
		return err
	}
	if o.pullRequest != "" {
		written, err := in.WriteProposal(o.pullRequest)
		if err == nil {
			a.notef("Wrote %s in %s.", strings.Join(written, ", "), o.pullRequest)
		}
		return err
	}
	record := in.Record()
	write, extension := record.Markdown, strings.ToLower(filepath.Ext(o.output))
	switch {
	case o.json, extension == ".json" && !o.html:
		write = func(w io.Writer) error { return (&App{Out: w}).printJSON(record) }
	case o.html, extension == ".html":
		write = record.HTML
	}
	if o.output == "" || o.output == "-" {
		return write(a.Out)
	}
	if err := safefile.Create(o.output, 0o600, write); err != nil {
		return err
	}
	a.notef("Wrote %s", o.output)
	return nil
}
