package incident

import (
	"io/fs"

	"filippo.io/age"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/bundle"
)

// Keys holds what may open an encrypted bundle.
type Keys = bundle.Keys

// Manifest says what a bundle holds, and who sent it.
type Manifest = bundle.Manifest

// IsBundle reports whether path is meant as a bundle, and not as a case folder.
func IsBundle(path string) bool { return bundle.Is(path) }

// Recipients reads public keys, each given as itself or as a file of keys.
func Recipients(keys []string) ([]age.Recipient, error) { return bundle.Recipients(keys) }

// Packed is an incident that was opened from a bundle, in memory and read-only.
type Packed struct {
	*Incident
	Manifest *Manifest
	raw      fs.FS
}

// OpenBundle opens the bundle at path, which the user called name.
func OpenBundle(path, name string, keys Keys, opts OpenOptions) (*Packed, error) {
	b, err := bundle.Read(path, keys)
	if err != nil {
		return nil, err
	}
	in, err := open(&Incident{Path: path, readOnly: true, shell: shell.Named(opts.Env)}, name, b.Case)
	if err != nil {
		return nil, err
	}
	return &Packed{in, b.Manifest, b.Raw()}, nil
}

// NeedRaw returns an error for a shareable bundle, whose values are hashes.
// what is the command or flag that needs the real ones.
func (in *Incident) NeedRaw(what string) error {
	if !in.Shareable() {
		return nil
	}
	return usererr.New(in.carryOn()+"; or ask the sender for a bundle made with --full",
		"%s needs the raw values, and %s is a shareable bundle without them", what, in.Name())
}

// carryOn says how to get a case that can be added to, from one that cannot.
func (in *Incident) carryOn() string {
	if in.Path == "" {
		return "run `tftriage diagnose` in a stack's folder for a case of your own"
	}
	return "in your checkout of the stack, start a case of your own with `" + in.shell.Command("tftriage", "collect", in.Name()) + "`"
}
