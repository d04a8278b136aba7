package cli

import (
	"cmp"
	"errors"

	"tftriage/internal/base/shell"
	"tftriage/internal/incident"
)

// introduce says who sent a bundle, and where to carry on with it.
func (a *App) introduce(packed *incident.Packed) {
	h := packed.Manifest.Handover
	if h.Sender != "" || h.Note != "" {
		a.notef("From %s: %s", cmp.Or(h.Sender, "the sender"), cmp.Or(h.Note, "(no note)"))
	}
	if h.Repository != "" {
		a.notef("The stack is in %s, in the folder %s.", h.Repository, cmp.Or(h.Stack, "."))
	}
	if own := packed.Adopted(a.Env); own != "" {
		a.notef("You have carried on from this bundle in your own case: %s", shell.Named(a.Env).Command("tftriage", "diagnose", own))
	}
}

// openOwn opens a case for a command that adds to it. A full bundle first
// becomes a case of the user's own, for their checkout in dir. So does a
// shareable one, but only if the command is about to collect into it.
func (a *App) openOwn(name, dir string, collecting bool) (*incident.Incident, error) {
	packed, err := a.openBundle(name)
	switch {
	case err != nil:
		return nil, err
	case packed == nil:
		return a.open(name)
	}
	isNew := packed.Adopted(a.Env) == ""
	if isNew && packed.Shareable() && !collecting {
		return packed.Incident, nil
	}
	in, err := packed.Adopt(a.Env, dir, a.Now())
	switch {
	case errors.Is(err, incident.ErrNoHome) && !collecting:
		return packed.Incident, nil
	case err != nil || !isNew:
	case packed.Shareable():
		a.notef("Started your own case, %s, with the bundle's description of the run and its statements.", in.Name())
	default:
		a.notef("Copied the bundle to your own case, %s. It holds secrets: delete %s when the incident is closed.", in.Name(), in.Path)
	}
	return in, err
}
