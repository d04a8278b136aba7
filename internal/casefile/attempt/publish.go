package attempt

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age"

	"tftriage/internal/base/safefile"
	"tftriage/internal/casefile/bundle"
	"tftriage/internal/casefile/runcontext"
)

const encryptedSuffix = ".age"

// ending returns the names of the attempt's files that end in name and suffix, without the suffix.
func (a Attempt) ending(name, suffix string) []string {
	names, _ := fs.Glob(os.DirFS(a.Dir), "*"+name+suffix) // the pattern is valid
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], suffix)
	}
	return names
}

// secretFiles lists an unsaved state first, since a cancelled job may be killed midway.
func (a Attempt) secretFiles(suffix string) []string {
	return append(a.ending(Errored, suffix), Journal, Plan)
}

// Keep copies a file into the attempt.
func (a Attempt) Keep(name, from string) error { return copyFile(from, a.Path(name), io.Copy) }

// Publish copies the attempt into a folder that others may read. Its secret files are
// encrypted, and are left out if there is no recipient or the apply succeeded.
// A file that was published before is written again only if it has changed.
func (a Attempt) Publish(root string, to []age.Recipient) error {
	public := Attempt{filepath.Join(root, a.Name()), a.Context}
	if err := os.MkdirAll(public.Dir, 0o700); err != nil {
		return err
	}
	// A guess at a secret variable could be tested against this digest.
	public.Context.VariablesHash = ""
	errs := []error{safefile.Replace(public.Path(Context), 0o600, safefile.Bytes(runcontext.Marshal(public.Context)))}
	update := func(name, suffix string, convert func(io.Writer, io.Reader) (int64, error)) {
		from, err := os.Stat(a.Path(name))
		if old, errOld := os.Stat(public.Path(name + suffix)); err == nil && (errOld != nil || !old.ModTime().After(from.ModTime())) {
			errs = append(errs, copyFile(a.Path(name), public.Path(name+suffix), convert))
		}
	}
	for _, name := range append(a.ending(Bundle, ""), ExitCode, NothingStarted, Summary) {
		update(name, "", io.Copy)
	}
	if len(to) > 0 && !a.Succeeded() {
		for _, name := range a.secretFiles("") {
			update(name, encryptedSuffix, encrypt(to))
		}
	}
	return errors.Join(errs...)
}

func encrypt(to []age.Recipient) func(io.Writer, io.Reader) (int64, error) {
	return func(w io.Writer, r io.Reader) (int64, error) {
		sealed, err := age.Encrypt(w, to...)
		if err != nil {
			return 0, err
		}
		n, err := io.Copy(sealed, r)
		return n, errors.Join(err, sealed.Close())
	}
}

func copyFile(from, to string, convert func(io.Writer, io.Reader) (int64, error)) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	return safefile.Replace(to, 0o600, func(w io.Writer) error {
		_, err := convert(w, f)
		return err
	})
}

// Restore decrypts published attempts into private ones under root, and returns those, one for
// each name. It keeps what root holds already. With an error, it still returns all that it could read.
func Restore(attempts []Attempt, root string, keys bundle.Keys) ([]Attempt, error) {
	var (
		restored []Attempt
		first    error
	)
	for _, a := range attempts {
		private := Attempt{filepath.Join(root, a.Name()), a.Context}
		if err := os.MkdirAll(private.Dir, 0o700); err != nil {
			return restored, err
		}
		for _, name := range []string{Context, ExitCode, NothingStarted} {
			if private.File(name) == "" && a.File(name) != "" {
				first = cmp.Or(first, private.Keep(name, a.Path(name)))
			}
		}
		for _, name := range a.secretFiles(encryptedSuffix) {
			if sealed := a.File(name + encryptedSuffix); private.File(name) == "" && sealed != "" && first == nil {
				first = decrypt(sealed, private.Path(name), keys)
			}
		}
		if !slices.ContainsFunc(restored, func(r Attempt) bool { return r.Dir == private.Dir }) {
			restored = append(restored, private)
		}
	}
	return restored, first
}

func decrypt(from, to string, keys bundle.Keys) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	plain, err := keys.Decrypt(from, f, info.Size())
	if err != nil {
		return err
	}
	return safefile.Replace(to, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, plain)
		return err
	})
}
