package incident

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/janitor"
	"tftriage/internal/base/safefile"
	"tftriage/internal/casefile"
	"tftriage/internal/collect"
)

// Receive saves the log that `--log -` names in a private folder. The caller calls remove when it has collected.
func Receive(o collect.Options, stdin io.Reader) (_ collect.Options, remove func(), err error) {
	i := slices.Index(o.Logs, "-")
	if i < 0 {
		return o, func() {}, nil
	}
	if remove, err = makeTemporary(&o); err != nil {
		return o, nil, err
	}
	o.Logs = slices.Clone(o.Logs)
	o.Logs[i] = filepath.Join(o.Temporary, "standard-input")
	if err = safefile.Create(o.Logs[i], 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(stdin, casefile.MaxLog+1)) // reading the log refuses the extra byte
		return err
	}); err != nil {
		remove()
		return o, nil, fmt.Errorf("reading the log from standard input: %w", err)
	}
	return o, remove, nil
}

// makeTemporary gives the options their temporary folder, unless they have one.
func makeTemporary(o *collect.Options) (remove func(), err error) {
	if o.Temporary != "" {
		return func() {}, nil
	}
	dir, removeDir, err := janitor.TempDir(environ.Env(o.Env).Get("TMPDIR"), "tftriage-input-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for the run's files: %w", err)
	}
	o.Temporary = dir
	return func() { _ = removeDir() }, nil
}
