package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
)

type bundleOptions struct {
	output, deleteAfter, sender, note string
	recipients                        []string
	full, passphrase, verify, json    bool
}

func newBundleCmd(a *App) *cobra.Command {
	var o bundleOptions
	cmd := &cobra.Command{
		Use:   "bundle CASE -o FILE",
		Short: "Pack a case into one file, to escalate it or hand it over",
		Long: `Pack a case into one .tar.gz that is safe to attach to a ticket. It holds the change record,
a page for a browser, the import blocks and the evidence. Every value that the diagnosis
does not need is replaced by a hash. Addresses, Azure IDs, resource names and the callers'
names stay readable.

Whoever gets it can open it like a case, with neither Azure nor Terraform. To carry on with
the recovery, they run "tftriage collect FILE" in their own checkout.

--full keeps the raw evidence, secrets included, and is always encrypted with
age: to the keys that --recipient names, or else with a passphrase, which is
read from $` + passphraseVariable + ` or the terminal.`,
		Example: `  tftriage bundle inc-0412 -o inc-0412.tar.gz --note 'The lock is released. The import is still to do.'
  tftriage bundle inc-0412 --full --recipient reviewer.pub -o inc-0412.tar.gz.age
  tftriage bundle --verify inc-0412.tar.gz
  tftriage diagnose inc-0412.tar.gz.age --key-file ~/.ssh/id_ed25519`,
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) != 1:
				return usererr.New("tftriage bundle CASE -o FILE, or tftriage bundle --verify FILE", "bundle needs exactly one case or file")
			case o.verify:
				return a.verifyBundle(args[0], o)
			}
			return a.writeBundle(args[0], o)
		},
	}
	f := cmd.Flags()
	f.StringVarP(&o.output, "output", "o", "", "the `file` to write, which must not exist")
	f.BoolVar(&o.full, "full", false, "keep the raw evidence, encrypted")
	f.StringArrayVarP(&o.recipients, "recipient", "r", nil, "encrypt to this age or SSH public `key`, or file of keys; may be repeated")
	f.BoolVarP(&o.passphrase, "passphrase", "p", false, "encrypt with a passphrase")
	f.StringVar(&o.deleteAfter, "delete-after", "", "the `date` after which it should be deleted, as 2030-01-31 (default in 30 days)")
	f.StringVar(&o.note, "note", "", "`text` for whoever gets the bundle, such as what is done and what is left")
	f.StringVar(&o.sender, "by", "", "your `name`, as the sender (default: your login)")
	f.BoolVar(&o.verify, "verify", false, "check that a bundle is intact, and warn if it should have been deleted")
	f.BoolVar(&o.json, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("recipient", "passphrase")
	cmd.MarkFlagsMutuallyExclusive("verify", "output")
	return cmd
}

func (a *App) writeBundle(name string, o bundleOptions) error {
	opts, err := a.bundleOptions(o)
	if err != nil {
		return err
	}
	in, err := a.open(name)
	if err != nil {
		return err
	}
	if opts.Recipients, err = a.recipients(o); err != nil {
		return err
	}
	result, err := in.WriteBundle(o.output, opts)
	if err != nil {
		return err
	}
	if n := len(result.Differences); n > 0 {
		a.notef("Warning: the bundle gives the same verdict and imports as the case, but describes %d resources differently. Its report.html has the case's own description.", n)
		for _, difference := range result.Differences[:min(n, 10)] {
			a.notef("  %s", difference)
		}
	}
	if o.json {
		return a.printJSON(result)
	}
	fmt.Fprintf(a.Out, "Wrote %s: %s\n", text.Line(o.output), describeBundle(result.Manifest))
	if o.full {
		fmt.Fprintln(a.Out, "It is encrypted, and holds every secret of the state and the plan.")
	} else {
		if o.passphrase || len(o.recipients) > 0 {
			fmt.Fprint(a.Out, "It is encrypted. ")
		}
		fmt.Fprintln(a.Out, "Attribute values are hashed. Addresses, Azure IDs, names, callers and masked errors are readable.")
	}
	fmt.Fprintln(a.Out, "To open it:", text.Line(shell.Named(a.Env).Command(append([]string{"tftriage", "diagnose", o.output}, keyHint(o)...)...)))
	return nil
}

func keyHint(o bundleOptions) []string {
	if len(o.recipients) == 0 {
		return nil
	}
	return []string{"--key-file", "PRIVATE_KEY_FILE"}
}

// bundleOptions checks the flags before any work is done, or a passphrase asked for.
func (a *App) bundleOptions(o bundleOptions) (incident.BundleOptions, error) {
	opts := incident.BundleOptions{Full: o.full, Now: a.Now(), Version: a.Version, Sender: cmp.Or(o.sender, a.operator()), Note: o.note}
	if o.output == "" || o.output == "-" {
		return opts, usererr.New("add -o FILE, such as -o incident.tar.gz", "bundle needs the name of a file to write")
	}
	if _, err := os.Lstat(o.output); err == nil {
		return opts, usererr.New("choose another name, or move that file away first", "cannot write %s: file already exists", o.output)
	}
	if o.deleteAfter != "" {
		day, err := time.Parse(time.DateOnly, o.deleteAfter)
		if opts.DeleteAfter = day.Add(24*time.Hour - time.Second); err != nil || opts.DeleteAfter.Before(opts.Now) {
			return opts, usererr.New("give a date such as "+opts.Now.AddDate(0, 0, 7).Format(time.DateOnly),
				"--delete-after %s is not a date from today on", o.deleteAfter)
		}
	}
	return opts, nil
}

func (a *App) recipients(o bundleOptions) ([]age.Recipient, error) {
	if len(o.recipients) > 0 || !o.full && !o.passphrase {
		return incident.Recipients(o.recipients)
	}
	if _, typing := terminal(a.In); !typing && a.getenv(passphraseVariable) == "" {
		return nil, usererr.New("add --recipient with an age or SSH public key, or set "+passphraseVariable,
			"this bundle is only written encrypted, and there is no key or passphrase")
	}
	passphrase, err := a.passphrase("Passphrase to encrypt with", o.output)
	if err != nil {
		return nil, err
	}
	if again, err := a.passphrase("The same again", o.output); err != nil || again != passphrase {
		return nil, usererr.New("try again", "the passphrases differ; nothing was written")
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	return []age.Recipient{recipient}, err
}

func (a *App) verifyBundle(path string, o bundleOptions) error {
	b, err := incident.OpenBundle(path, path, a.keys(), incident.OpenOptions{})
	if err != nil {
		return err
	}
	expired := b.Manifest.Expired(a.Now())
	if expired {
		a.notef("Warning: %s is past its delete-after date, %s. Delete it and its copies.", path, b.Manifest.DeleteAfter.Format(time.DateOnly))
	}
	if o.json {
		return a.printJSON(struct {
			Path    string `json:"path"`
			Intact  bool   `json:"intact"`
			Expired bool   `json:"expired"`
			*incident.Manifest
		}{path, true, expired, b.Manifest})
	}
	_, err = fmt.Fprintf(a.Out, "%s is intact: %s\n", text.Line(path), describeBundle(b.Manifest))
	return err
}

func describeBundle(m *incident.Manifest) string {
	return text.Line(fmt.Sprintf("a %s bundle of %d files, verdict %s. Delete it after %s.",
		m.Kind, len(m.Files), m.Verdict, m.DeleteAfter.Format(time.DateOnly)))
}
