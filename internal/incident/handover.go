package incident

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tftriage/internal/base/janitor"
	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

// ErrNoHome means that there is no folder for the user's own cases.
var ErrNoHome = usererr.New("set HOME or XDG_STATE_HOME", "there is no home folder to keep a case in")

// ownName is the name of the case that the bundle becomes. It depends on the
// content alone, so a second use of the bundle continues the same case.
func (p *Packed) ownName() string {
	digest := sha256.New()
	for _, file := range p.Manifest.Files {
		fmt.Fprintln(digest, file.SHA256)
	}
	return fmt.Sprintf("handover-%x", digest.Sum(nil)[:4])
}

// Adopted returns the name of the user's own case that was made from the bundle, or "".
func (p *Packed) Adopted(env []string) string {
	if name := p.ownName(); Locate(name, env) != name {
		return name
	}
	return ""
}

// Adopt makes the bundle a case of the user's own, for their checkout in dir or
// the current folder. A full bundle brings all its evidence. A shareable one
// brings the run's context and the statements, and the case must then be collected.
func (p *Packed) Adopt(env []string, dir string, now time.Time) (*Incident, error) {
	root := casefile.DefaultRoot(env)
	if root == "" {
		return nil, ErrNoHome
	}
	if p.Adopted(env) == "" {
		if err := p.copyTo(root, p.checkoutIn(cmp.Or(dir, ".")), now); err != nil {
			return nil, fmt.Errorf("making a case from %s: %w", p.Name(), err)
		}
	}
	return Open(p.ownName(), OpenOptions{Env: env})
}

// checkoutIn returns the stack's folder, given that folder or the repository's root. It is "" if dir is neither.
func (p *Packed) checkoutIn(dir string) string {
	candidates := []string{dir}
	if stack := filepath.FromSlash(p.Manifest.Stack); filepath.IsLocal(stack) {
		candidates = []string{filepath.Join(dir, stack), dir}
	}
	for _, candidate := range candidates {
		if abs, err := filepath.Abs(candidate); err == nil && len(source.Files(abs)) > 0 {
			return abs
		}
	}
	return ""
}

// copyTo makes the case under root, whole or not at all.
func (p *Packed) copyTo(root, stack string, now time.Time) error {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	dir, remove, err := janitor.TempDir(root, ".handover-")
	if err != nil {
		return err
	}
	defer func() { _ = remove() }()
	if p.raw != nil {
		err = p.unpack(dir, stack, now)
	} else {
		err = p.seed(dir, stack, now)
	}
	if err != nil {
		return err
	}
	return os.Rename(dir, filepath.Join(root, p.ownName()))
}

func (p *Packed) unpack(dir, stack string, now time.Time) error {
	err := fs.WalkDir(p.raw, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err != nil || entry.IsDir() {
			return cmp.Or(err, os.MkdirAll(path, 0o700))
		}
		return safefile.Create(path, 0o600, func(w io.Writer) error {
			data, err := fs.ReadFile(p.raw, name)
			if err == nil {
				_, err = w.Write(data)
			}
			return err
		})
	})
	if err != nil || p.evidence.Collection == nil {
		return err
	}
	sent, err := collect.Remembered(dir)
	if err != nil {
		return err
	}
	store, err := casefile.OpenStore(dir)
	if err != nil {
		return err
	}
	return p.putSettings(store.NewRound(now), settingsHere(sent, stack))
}

// settingsHere moves the sender's settings to another checkout. A bundle may
// not choose the program that runs here, nor allow a configuration to run any.
func settingsHere(sent collect.Options, stack string) collect.Options {
	here := sent
	here.Dir, here.Binary, here.AllowExec = stack, "", false
	// The sender's system may spell paths the other way.
	slashed := strings.NewReplacer(`\`, "/").Replace
	relative := func(paths []string) (moved []string) {
		for _, path := range paths {
			if rel, err := filepath.Rel(slashed(sent.Dir), slashed(path)); err == nil && !strings.Contains(path, "=") {
				path = rel
			}
			moved = append(moved, path)
		}
		return moved
	}
	here.VarFiles, here.BackendConfig = relative(sent.VarFiles), relative(sent.BackendConfig)
	return here
}

func (p *Packed) putSettings(round *casefile.Round, settings collect.Options) error {
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	return round.Put(casefile.SettingsFile, p.Name(), bytes.NewReader(data))
}

// seed starts a case with what a shareable bundle knows, and a new collection could not find out.
func (p *Packed) seed(dir, stack string, now time.Time) error {
	store, err := casefile.Create(dir, now)
	if err != nil {
		return err
	}
	c, run := p.evidence, p.Diagnose().Context
	// The digests are keyed, so they match nothing here. An identity that was only inferred must be inferred again.
	run.PlanHash, run.VariablesHash, run.Identity, run.CorrelationID = "", "", c.Context.Identity, c.Context.CorrelationID
	settings := collect.Options{Dir: stack, Workspace: run.Workspace}
	if c.Collection != nil {
		settings.VarFiles, settings.BackendConfig = c.Collection.Checkout.Usage.VarFiles, c.Collection.Checkout.Usage.BackendConfig
	}
	round := store.NewRound(now)
	err = errors.Join(round.Put(casefile.ContextFile, p.Name(), bytes.NewReader(runcontext.Marshal(run))), p.putSettings(round, settings))
	for _, st := range c.Statements {
		// An approval is of a plan, whose values the bundle does not hold.
		if st.Kind != model.Approved {
			err = errors.Join(err, store.AddStatement(st))
		}
	}
	return err
}

// handover says where the case's stack is, for whoever gets a bundle of it.
func (in *Incident) handover(sender, note string) model.Handover {
	h := model.Handover{Sender: sender, Note: note, Stack: in.Diagnose().Context.Folder}
	if c := in.evidence.Collection; c != nil {
		h.Repository, h.Stack = c.Checkout.Usage.Remote, cmp.Or(c.Checkout.Usage.RepoDir, h.Stack)
	}
	return maskedFor(h, nil, in.evidence)
}
