// Package scratch runs the binary in a private copy of a stack, on a snapshot
// of its state. The copy has no backend block, and gets other stacks' states
// from this process, so a plan there never reaches a real backend. Its providers
// register nothing. docs/read-only.md lists the limits.
package scratch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing/fstest"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/source"
)

// Spec says what to copy.
type Spec struct {
	// Dir is the folder that the binary would run in.
	Dir string
	// Commit is the commit to copy; "" is the files as they are now.
	Commit string
	// Fetch allows a commit that the checkout lacks to be downloaded from origin, into the copy alone.
	Fetch     bool
	Workspace string
	// State is the snapshot; empty for none. With OpenTofu's encryption, a plain
	// snapshot gives a copy that encrypts nothing, and so needs no key.
	State []byte
	// Variables is an object of values. They outrank VarFiles, which outrank the folder's own.
	Variables model.Value
	VarFiles  []string
	Env       []string
	// Binary is a program's name or path; by default terraform, or else tofu.
	Binary    string
	AllowExec bool
	// Encrypted keeps OpenTofu's encryption as the stack configures it, to decrypt with.
	Encrypted bool
	// Record keeps the real backend, with this as init's record of it. Such a copy refuses to plan.
	Record model.Value
}

// Copy is a stack's private copy. Close removes it. Several plans may run in it at once.
type Copy struct {
	spec Spec
	// root holds the mirror of the file system, and dir is the stack within it.
	root, dir string
	copied    *copier
	remove    func() error
	bin       *binary.Binary
	remote    remoteStates
	// overrides holds the caller's override files, by module key.
	overrides map[string][]byte
	// programs names what a plan would run, if that was not allowed.
	programs []string
	// needsInit is true where the checkout has no providers to lend.
	needsInit bool
	// initLock keeps a plan from running while init adds modules that are not yet disarmed.
	initLock sync.RWMutex
	initDone bool
	initErr  error
}

// New copies a stack.
func New(ctx context.Context, spec Spec) (*Copy, error) {
	spec.Workspace = cmp.Or(spec.Workspace, backend.DefaultWorkspace)
	if spec.Workspace != url.PathEscape(spec.Workspace) || !filepath.IsLocal(spec.Workspace) {
		return nil, usererr.New("name it with --workspace", "%q is not a valid workspace name", spec.Workspace)
	}
	programs := []string{binary.Terraform, binary.Tofu}
	if spec.Binary != "" {
		programs = []string{spec.Binary}
	}
	env := environ.Env(spec.Env).Without("ARM_SKIP_PROVIDER_REGISTRATION=", "ARM_CORRELATION_REQUEST_ID=").Without(gitinfo.LocationVariables...)
	if spec.Record == "" {
		env = env.Without("TF_HTTP_") // these would also apply to the remote states that this process serves
	}
	bin, err := binary.Find(env, programs...)
	if err != nil {
		return nil, err
	}
	c, err := mirror(ctx, spec)
	if err != nil {
		return nil, err
	}
	c.bin = bin.With("TF_WORKSPACE="+spec.Workspace, "ARM_RESOURCE_PROVIDER_REGISTRATIONS=none")
	if err := c.prepare(); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing the scratch copy: %w", err), c.Close())
	}
	return c, nil
}

// Config returns the configuration that a copy of the spec would hold. It needs no binary.
func Config(ctx context.Context, spec Spec) (fstest.MapFS, error) {
	if spec.Commit == "" {
		return source.Snapshot(spec.Dir, backend.DataDir(spec.Dir, spec.Env))
	}
	c, err := mirror(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return source.Snapshot(c.dir, c.dataDir())
}

func (c *Copy) dataDir() string { return filepath.Join(c.dir, ".terraform") }

func (c *Copy) prepare() error {
	if err := c.writeVariables(); err != nil {
		return err
	}
	c.lendProviders()
	var err error
	if c.programs, err = c.vet(); err != nil {
		return err
	}
	if c.spec.Record != "" {
		return c.WriteFile(".terraform/terraform.tfstate", []byte(c.spec.Record))
	}
	if err := c.detach(); err != nil {
		return err
	}
	if len(c.spec.State) > 0 {
		name := "terraform.tfstate"
		if c.spec.Workspace != backend.DefaultWorkspace {
			name = "terraform.tfstate.d/" + c.spec.Workspace + "/" + name
		}
		if err := c.WriteFile(name, c.spec.State); err != nil {
			return err
		}
	}
	return c.disarm()
}

// WriteFile adds or replaces a file, named relative to the stack's folder.
func (c *Copy) WriteFile(name string, data []byte) error {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return fmt.Errorf("%q is outside the scratch copy", name)
	}
	path := filepath.Join(c.dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Override adds an override file to a module, for the plans that follow. The root's key
// is "", and that of module.app.module.db is "app.db". Call it while no plan runs.
func (c *Copy) Override(moduleKey string, hcl []byte) error {
	if c.overrides == nil {
		c.overrides = map[string][]byte{}
	}
	c.overrides[moduleKey] = hcl
	return c.disarm()
}

// Close removes the copy, which holds the state and the variables in clear.
func (c *Copy) Close() error {
	c.remote.close()
	return c.remove()
}
