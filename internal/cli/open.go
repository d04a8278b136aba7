package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
)

const (
	keyFileVariable    = "TFTRIAGE_KEY_FILE"
	passphraseVariable = incident.PassphraseVariable
)

// addKeyFlags lets every command open a full bundle. The flag adds to the variable's list.
func (a *App) addKeyFlags(root *cobra.Command) {
	root.PersistentFlags().Func("key-file", "age identity or SSH private key `file` that opens a full bundle (or $"+keyFileVariable+")",
		func(file string) error {
			a.Env = append(slices.Clip(a.Env), keyFileVariable+"="+file+string(filepath.ListSeparator)+a.getenv(keyFileVariable))
			return nil
		})
}

func (a *App) keys() incident.Keys {
	files := slices.DeleteFunc(filepath.SplitList(a.getenv(keyFileVariable)), func(file string) bool { return file == "" })
	return incident.Keys{IdentityFiles: files, Passphrase: func(file string) (string, error) {
		return a.passphrase("Passphrase for "+file, file)
	}}
}

// passphrase takes one from the environment or the terminal: an argument would show in the process list.
func (a *App) passphrase(prompt, file string) (string, error) {
	if passphrase, err := incident.Passphrase(a.Env); passphrase != "" || err != nil {
		return passphrase, err
	}
	fd, ok := terminal(a.In)
	if !ok {
		return "", usererr.New("set "+passphraseVariable+", or run this at a terminal", "%s needs a passphrase", file)
	}
	// Reading the keys here, rather than with the echo off, lets Ctrl-C end the prompt and restore the terminal.
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("asking for a passphrase: %w", err)
	}
	defer func() { _ = term.Restore(fd, state) }()
	typed, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.In, a.Err}, "").ReadPassword(text.Line(prompt) + ": ")
	if typed == "" || err != nil && !errors.Is(err, term.ErrPasteIndicator) {
		return "", usererr.New("type one, or set "+passphraseVariable, "no passphrase was given for %s", file)
	}
	return typed, nil
}

// open opens the case folder or the bundle that the user named.
func (a *App) open(name string) (*incident.Incident, error) {
	name, err := a.caseName(name)
	if err != nil {
		return nil, err
	}
	packed, err := a.openBundle(name)
	switch {
	case err != nil:
		return nil, err
	case packed != nil:
		return packed.Incident, nil
	}
	return incident.Open(name, incident.OpenOptions{Env: a.Env})
}

// openBundle returns nil if name is no bundle.
func (a *App) openBundle(name string) (*incident.Packed, error) {
	path := incident.Locate(name, a.Env)
	if !incident.IsBundle(path) {
		return nil, nil
	}
	packed, err := incident.OpenBundle(path, name, a.keys(), incident.OpenOptions{Env: a.Env})
	if err == nil && packed.Manifest.Expired(a.Now()) {
		a.notef("Warning: %s should have been deleted after %s.", name, packed.Manifest.DeleteAfter.Format(time.DateOnly))
	}
	if err == nil {
		a.introduce(packed)
	}
	return packed, err
}
