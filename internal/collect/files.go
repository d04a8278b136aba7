package collect

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"tftriage/internal/base/text"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/scratch"
	"tftriage/internal/terraform/source"
)

// storeInputs stores what the run left behind: its plan, its logs and its context.
func (r *round) storeInputs(ctx context.Context) {
	if r.start(model.SourcePlan) {
		r.storePlan(ctx)
	}
	if r.start(model.SourceLog) {
		r.storeLogs()
	}
	if r.Context.Subscription == "" && r.asked(model.SourceReality) {
		r.offer(model.Context{Subscription: r.provider.Subscription(ctx)}, model.OriginAzureCLI)
	}
	r.update(func() {
		r.known.Context, r.known.Earlier, r.known.Plan, r.known.Log = r.Context, r.earlier, r.approved, r.log
	})
	if r.start(model.SourceContext) {
		r.putBytes(casefile.ContextFile, "tftriage collect", runcontext.Marshal(r.Context))
		for i, earlier := range r.earlier {
			r.putBytes(path.Join(casefile.EarlierDir, fmt.Sprintf("%02d.yaml", i+1)), "--context", runcontext.Marshal(earlier))
		}
		r.report(Done, "workspace "+r.Checkout.Workspace, model.SourceContext)
	}
}

func (r *round) putFile(name, path string) error {
	f, err := openUnpacked(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return r.store.Put(name, r.originOf(path), f)
}

// keepOwnLog chooses among the logs' applies again, now that the state is known. Loading the case does the same.
func (r *round) keepOwnLog() {
	stack, c := r.asStack(), r.sofar()
	stack.States, stack.BackendKey, stack.Workspace = []*model.State{c.State, c.Errored}, r.Checkout.Backend.Key, r.Checkout.Workspace
	log, _ := casefile.OwnLog(r.logs, stack)
	r.update(func() { r.known.Log = log })
}

// damaged records a file that may be evidence and cannot be read.
func (r *round) damaged(source model.Source, path string, err error) {
	name := filepath.Base(path)
	r.keep(r.store.Fail(model.Gap{
		Source: source, File: name, Cause: r.mask(r.sofar(), name+" cannot be used: "+err.Error()), Damaged: true,
		Next: cmp.Or(usererr.Hint(err), "make it readable, or move it away if it is not from this run") + "; then collect again",
	}))
}

func (r *round) storeLogs() {
	for _, f := range ofKind(r.folder, unopened) {
		// Logs that were named stand in for whatever else lies in the folder.
		if len(r.Options.Logs) == 0 {
			r.damaged(model.SourceLog, f.path, f.err)
		}
	}
	if run := r.Options.Run; run != nil {
		for _, gap := range run.Gaps {
			r.keep(r.store.Fail(gap))
		}
	}
	for i, f := range r.logFiles {
		name := casefile.LogFile
		if len(r.logFiles) > 1 {
			name = path.Join(casefile.LogsDir, fmt.Sprintf("%02d%s", i+1, filepath.Ext(textio.UnpackedName(f.path))))
		}
		if err := r.putFile(name, f.path); err != nil {
			r.fail(err, model.SourceLog)
			return
		}
	}
	if run := r.Options.Run; r.log == nil && run != nil && len(run.Gaps) > 0 {
		r.report(Failed, run.Gaps[0].Cause, model.SourceLog)
		return
	} else if r.log == nil {
		r.report(Skipped, "none found; name it with --log", model.SourceLog)
		return
	}
	r.report(Done, text.Count(len(r.log.Operations), "operation")+", "+text.Count(len(r.log.Failures), "error"), model.SourceLog)
}

func (r *round) storePlan(ctx context.Context) {
	names := map[fileKind]string{savedPlan: casefile.SavedPlanFile, planJSON: casefile.PlanFile}
	err := r.planErr
	for _, f := range r.planFiles {
		if err == nil && f.kind == encryptedPlan {
			err = r.decryptPlan(ctx, f.path)
		} else if err == nil {
			err = r.putFile(names[f.kind], f.path)
		}
	}
	switch {
	case err != nil:
		r.fail(err, model.SourcePlan)
	case r.approved == nil && r.log != nil && r.log.Plan != nil:
		r.report(Done, changes(r.log.Plan)+", as the log prints them", model.SourcePlan)
	case r.approved == nil:
		r.report(Skipped, "none found; name it with --plan", model.SourcePlan)
	default:
		r.report(Done, changes(r.approved), model.SourcePlan)
	}
}

// decryptPlan stores an encrypted plan in clear: whole where a passphrase opens it, or else as tofu prints it.
func (r *round) decryptPlan(ctx context.Context, file string) error {
	encrypted, err := readUnpacked(file)
	if err != nil {
		return err
	}
	var data []byte
	var whole bool
	err = r.withKey(ctx, nil, func(ctx context.Context, c *scratch.Copy) (err error) {
		if data, whole = c.DecryptPlan(encrypted); !whole {
			data, err = c.Show(ctx, encrypted)
		}
		return err
	})
	if err != nil {
		if !r.planFound {
			r.putBytes(casefile.EncryptedPlanFile, r.originOf(file), encrypted) // a later round may have the key
		}
		return fmt.Errorf("decrypting the plan: %w", err)
	}
	name, origin := casefile.SavedPlanFile, r.originOf(file)+", decrypted"
	var approved *model.Plan
	var tree *config.Tree
	if whole {
		approved, tree, err = parseSaved(data)
	} else {
		name, origin = casefile.PlanFile, "tofu show -json"
		approved, err = plan.ParseJSON(strings.TrimSpace(string(data)))
	}
	if err == nil && r.planFound && !r.isFrozenPlan(file) && r.couldBeApproved(file, approved) != nil {
		return nil
	}
	r.putBytes(casefile.EncryptedPlanFile, r.originOf(file), encrypted)
	r.putBytes(name, origin, data)
	r.approved, r.planTree = approved, tree
	r.describeRun()
	return err
}

func (r *round) storeConfig(ctx context.Context) {
	if !r.start(model.SourceConfig) {
		return
	}
	if !r.hasConfig {
		r.report(Skipped, "none in this folder", model.SourceConfig)
		return
	}
	files, err := scratch.Config(ctx, scratch.Spec{Dir: r.workDir, Commit: r.commit, Fetch: r.mayFetch(), Env: r.env})
	if err == nil {
		err = r.addVarFiles(files)
	}
	origin := r.workDir
	if r.commit != "" {
		origin += " at commit " + r.commit
	}
	if err == nil {
		err = r.store.PutFS(casefile.ConfigDir, origin, files, slices.Sorted(maps.Keys(files)))
	}
	if err != nil {
		r.fail(err, model.SourceConfig)
		return
	}
	r.report(Done, text.Count(len(files), "file"), model.SourceConfig)
}

// addVarFiles adds the variable files from outside the folder, whose values must be known to be masked.
func (r *round) addVarFiles(files fstest.MapFS) error {
	for i, file := range r.varFiles {
		if _, err := fs.Stat(files, filepath.Base(file)); err == nil && filepath.Dir(file) == r.workDir || !source.IsVariables(file) || !exists(file) {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return usererr.New("check --var-file", "%w", err)
		}
		files[fmt.Sprintf("var-files/%d-%s", i+1, filepath.Base(file))] = &fstest.MapFile{Data: data}
	}
	return nil
}

func changes(p *model.Plan) string {
	n := 0
	for _, change := range p.Changes {
		if change.Action != model.NoOp {
			n++
		}
	}
	return text.Count(n, "change")
}
