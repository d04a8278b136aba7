package incident

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/janitor"
	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/triage/drift"
)

// Scan says which stacks to look for drift in.
type Scan struct {
	// Options applies to every stack. In its variable files, {workspace} stands for the workspace's name.
	Options collect.Options
	Dirs    []string
	// Workspaces is empty for each folder's selected one.
	Workspaces    []string
	AllWorkspaces bool
	Policy        drift.Policy
	// Jobs is how many stacks are examined at once.
	Jobs int
	// Done is told of each stack as it ends. Calls never overlap.
	Done func(drift.Stack)
}

// Drift examines the stacks concurrently. One that fails does not stop the rest. The result is masked.
func Drift(ctx context.Context, scan Scan) drift.Report {
	var (
		mu      sync.Mutex
		wg      sync.WaitGroup
		stacks  []drift.Stack
		slots   = make(chan struct{}, max(1, scan.Jobs))
		examine func(dir, workspace string, spread bool)
	)
	examine = func(dir, workspace string, spread bool) {
		wg.Go(func() {
			slots <- struct{}{}
			stack, others := scan.examine(ctx, dir, workspace)
			<-slots
			if spread {
				for _, other := range others {
					examine(dir, other, false)
				}
				// A stack that lives in named workspaces often has nothing in the default one.
				if len(others) > 0 && stack.Workspace == "default" && stack.Empty {
					return
				}
			}
			mu.Lock()
			defer mu.Unlock()
			stacks = append(stacks, stack)
			scan.Done(stack)
		})
	}
	for _, dir := range scan.Dirs {
		for _, workspace := range scan.Workspaces {
			examine(dir, workspace, false)
		}
		if len(scan.Workspaces) == 0 {
			examine(dir, "", scan.AllWorkspaces)
		}
	}
	wg.Wait()
	slices.SortFunc(stacks, func(x, y drift.Stack) int { return cmp.Compare(x.Name(), y.Name()) })
	return drift.Summarise(stacks)
}

// examine returns one stack's result, and the other workspaces that its backend holds.
func (scan Scan) examine(ctx context.Context, dir, workspace string) (drift.Stack, []string) {
	c, err := scan.collect(ctx, dir, workspace)
	if err != nil {
		failed := drift.Unchecked(dir, workspace, err.Error(), usererr.Hint(err))
		return redact.Result(redact.For(nil).WithEnv(scan.Options.Env), failed), nil
	}
	var others []string
	for _, sibling := range c.Collection.Siblings {
		if sibling.Workspace != c.Collection.Checkout.Workspace {
			others = append(others, sibling.Workspace)
		}
	}
	return redact.Result(redact.For(c).WithEnv(scan.Options.Env), drift.Examine(c, dir, scan.Policy)), others
}

// collect gathers a stack's evidence in a case that is gone afterwards: a schedule would pile up states.
func (scan Scan) collect(ctx context.Context, dir, workspace string) (*model.Case, error) {
	caseDir, remove, err := janitor.TempDir(environ.Env(scan.Options.Env).Get("TMPDIR"), "tftriage-drift-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = remove() }()
	options := scan.Options
	options.Dir, options.Workspace, options.CaseDir, options.NoRun, options.VarFiles = dir, workspace, caseDir, true, nil
	if slices.ContainsFunc(scan.Options.VarFiles, func(file string) bool { return strings.Contains(file, "{workspace}") }) && workspace == "" {
		setup, err := collect.Detect(ctx, options)
		if err != nil {
			return nil, err
		}
		workspace = setup.Checkout.Workspace
	}
	for _, file := range scan.Options.VarFiles {
		options.VarFiles = append(options.VarFiles, strings.ReplaceAll(file, "{workspace}", workspace))
	}
	setup, err := collect.Detect(ctx, options)
	if err != nil {
		return nil, err
	}
	in, err := Collect(ctx, setup, nil, nil)
	if err != nil {
		return nil, err
	}
	return in.evidence, nil
}
