package scratch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/source"
)

// PlanOptions chooses the kind of plan.
type PlanOptions struct {
	RefreshOnly bool
	// NoRefresh takes the state as it is. Imports and data sources are still read.
	NoRefresh bool
	// Mode repeats the run's flags. A refresh-only plan takes only -target and -exclude from it.
	Mode model.Mode
}

// Plan returns a plan as `show -json` prints it. SavedPlan costs one command less.
func (c *Copy) Plan(ctx context.Context, options PlanOptions) (planJSON []byte, err error) {
	saved, err := c.SavedPlan(ctx, options)
	if err != nil {
		return nil, err
	}
	return c.Show(ctx, saved)
}

// SavedPlan returns a plan as `plan -out` saves it.
func (c *Copy) SavedPlan(ctx context.Context, options PlanOptions) ([]byte, error) {
	if c.spec.Record != "" {
		return nil, errors.New("a copy that keeps its backend is never planned")
	}
	if err := refuse(c.programs); err != nil {
		return nil, err
	}
	out, err := c.tempFile(nil)
	if err != nil {
		return nil, err
	}
	args := []string{"plan", "-json", "-input=false", "-lock=false", "-out=" + out}
	if options.RefreshOnly {
		args = append(args, "-refresh-only")
		options.Mode.Destroy, options.Mode.Replaces = false, nil
	}
	if options.NoRefresh {
		args = append(args, "-refresh=false")
	}
	if _, err := c.run(ctx, append(args, options.Mode.Flags()...)...); err != nil {
		return nil, c.remote.explain(err)
	}
	return os.ReadFile(out)
}

// Show returns a saved plan's JSON.
func (c *Copy) Show(ctx context.Context, saved []byte) ([]byte, error) {
	if err := c.mayDecrypt(); err != nil {
		return nil, err
	}
	file, err := c.tempFile(saved)
	if err != nil {
		return nil, err
	}
	return c.run(ctx, "show", "-no-color", "-json", file)
}

// Pull returns a workspace's state, decrypted.
func (c *Copy) Pull(ctx context.Context, workspace string) ([]byte, error) {
	if err := c.mayDecrypt(); err != nil {
		return nil, err
	}
	return c.bin.With("TF_WORKSPACE="+workspace).Run(ctx, c.dir, "state", "pull", "-no-color")
}

// Workspaces lists the workspaces of the copy's backend.
func (c *Copy) Workspaces(ctx context.Context) ([]string, error) {
	if err := c.mayDecrypt(); err != nil {
		return nil, err
	}
	out, err := c.bin.With("TF_WORKSPACE="+backend.DefaultWorkspace).Run(ctx, c.dir, "workspace", "list", "-no-color")
	var names []string
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "* ") {
			names = append(names, strings.TrimSpace(line[2:]))
		}
	}
	return names, err
}

// mayDecrypt allows a command that only reads a state or a plan, even if the configuration runs programs and so may not be
// planned. It refuses if one of those programs is the key provider.
func (c *Copy) mayDecrypt() error {
	return refuse(slices.DeleteFunc(slices.Clone(c.programs), func(name string) bool {
		return !strings.HasPrefix(name, "key_provider.") && !strings.HasPrefix(name, "method.")
	}))
}

func (c *Copy) tempFile(data []byte) (string, error) {
	f, err := os.CreateTemp(c.root, "plan-")
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	return f.Name(), errors.Join(err, f.Close())
}

// run runs a command that needs the providers. It runs init in the copy only if the checkout's own providers are not enough.
func (c *Copy) run(ctx context.Context, args ...string) ([]byte, error) {
	out, needsInit, err := c.try(ctx, args)
	if needsInit {
		c.initLock.Lock()
		if !c.initDone {
			c.initDone, c.initErr = true, c.init(ctx)
		}
		c.initLock.Unlock()
		out, _, err = c.try(ctx, args)
	}
	return out, err
}

func (c *Copy) try(ctx context.Context, args []string) (out []byte, needsInit bool, err error) {
	c.initLock.RLock()
	defer c.initLock.RUnlock()
	if c.initErr != nil || c.needsInit && !c.initDone {
		return nil, !c.initDone, c.initErr
	}
	out, err = c.bin.Run(ctx, c.dir, args...)
	failed, ok := errors.AsType[*binary.Error](err)
	return out, ok && !c.initDone && failed.Mentions("terraform init", "tofu init", "Required plugins are not installed", "Module not installed"), err
}

func (c *Copy) checkoutProviders() string {
	return filepath.Join(backend.DataDir(c.spec.Dir, c.spec.Env), "providers")
}

// lendProviders links to the checkout's providers, which only init would write to.
func (c *Copy) lendProviders() {
	_, err := os.Stat(c.checkoutProviders())
	if err == nil {
		err = os.Symlink(c.checkoutProviders(), filepath.Join(c.dataDir(), "providers"))
	}
	c.needsInit = err != nil && len(source.Locked(c.dir)) > 0
}

func (c *Copy) init(ctx context.Context) error {
	if err := os.RemoveAll(filepath.Join(c.dataDir(), "providers")); err != nil { // the link, not what it leads to
		return err
	}
	args := []string{"init", "-no-color", "-input=false", "-backend=false"}
	if c.checkoutHasProviders() {
		args = append(args, "-plugin-dir="+c.checkoutProviders())
	}
	if _, err := c.bin.Run(ctx, c.dir, args...); err != nil {
		return err
	}
	// init may have brought modules that were not seen before.
	if err := c.disarm(); err != nil {
		return err
	}
	programs, err := c.vet()
	return cmp.Or(err, refuse(programs))
}

func (c *Copy) checkoutHasProviders() bool {
	locked := source.Locked(c.dir)
	for address, version := range locked {
		if _, err := os.Stat(filepath.Join(c.checkoutProviders(), filepath.FromSlash(address), version)); err != nil {
			return false
		}
	}
	return len(locked) > 0
}
