package collect

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/scratch"
)

// Finding is the outcome of trying one thing that collecting needs. Unknown
// means that it could not be tried, or that collecting would work with less.
type Finding struct {
	Name   string       `json:"name"`
	Status model.Status `json:"status"`
	Detail string       `json:"detail"`
	Next   string       `json:"next,omitempty"`
}

type examination struct {
	*Setup
	findings []Finding
	// blocks holds the configuration's resource blocks.
	blocks map[model.Address]model.Block
}

// Examine tries each source without making a case.
func Examine(ctx context.Context, options Options) ([]Finding, error) {
	options.NoRun = true
	s, err := detect(ctx, options)
	if err != nil {
		return nil, err
	}
	e := &examination{Setup: s}
	e.tools()
	e.caseFolder()
	var state *model.State
	if e.hasConfig {
		e.configuration(ctx)
		state = e.state(ctx)
	} else {
		e.doubt("config", s.Options.Dir+" has no Terraform configuration, so reading the state was not tested", "run doctor in a stack's folder, or name the folder with --dir")
	}
	e.azure(ctx, state)
	return e.findings, ctx.Err()
}

// judge records a pass, or the error, and reports whether it passed.
func (e *examination) judge(name string, err error, detail string) bool {
	f := Finding{Name: name, Status: model.Pass, Detail: detail}
	if err != nil {
		f.Status, f.Detail, f.Next = model.Fail, e.mask(nil, err.Error()), strings.TrimSuffix(usererr.Hint(err), ", then collect again")
	}
	e.findings = append(e.findings, f)
	return err == nil
}

func (e *examination) doubt(name, detail, next string) {
	e.findings = append(e.findings, Finding{Name: name, Status: model.Unknown, Detail: detail, Next: next})
}

func (e *examination) tools() {
	if e.binErr != nil {
		e.judge("binary", e.binErr, "")
	} else {
		e.judge("binary", nil, fmt.Sprintf("%s %s at %s", e.bin.Tool(), e.Checkout.TerraformVersion, e.bin.Path))
	}
	if e.repo == nil {
		e.doubt("git", "this folder is not a git checkout, so tftriage cannot plan the commit that a run used", "install git, and work in a clone of the stack")
	} else {
		e.judge("git", nil, fmt.Sprintf("commit %.12s, %s", e.Checkout.Commit, text.Count(len(e.Checkout.Dirty), "changed file")))
	}
}

// caseFolder tries the nearest folder that exists, so as to leave nothing behind.
func (e *examination) caseFolder() {
	const hint = "set XDG_STATE_HOME, or give --case when you collect"
	root := casefile.DefaultRoot(e.env)
	if root == "" {
		e.judge("cases", usererr.New(hint, "there is no home folder to keep cases in"), "")
		return
	}
	dir := root
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	trial, err := os.MkdirTemp(dir, ".tftriage-")
	if err == nil {
		err = os.Remove(trial)
	} else {
		err = usererr.New(hint, "cannot write to %s", dir)
	}
	e.judge("cases", err, "will be saved in "+root)
}

func (e *examination) configuration(ctx context.Context) {
	var tree *config.Tree
	files, err := scratch.Config(ctx, scratch.Spec{Dir: e.workDir, Env: e.env})
	if err == nil {
		tree, err = config.Load(files)
	}
	if err != nil {
		e.judge("config", err, "")
		return
	}
	c := tree.Model()
	e.blocks = c.Resources
	switch {
	case len(c.RunsPrograms) > 0 && !e.Options.AllowExec:
		e.doubt("config", "planning this stack runs programs or actions: "+strings.Join(c.RunsPrograms, ", "), "if these change nothing, pass --allow-exec to `tftriage diagnose`")
	case c.Incomplete || len(c.Providers) > 0 && !exists(filepath.Join(backend.DataDir(e.workDir, e.env), "providers")):
		e.doubt("config", "providers or modules are not installed, so each plan would download them", "run `init -backend=false` here")
	default:
		e.judge("config", nil, text.Count(len(c.Resources), "resource block"))
	}
	if c.OverwritesExisting {
		e.doubt("import_check", "the azurerm feature skip_import_check_on_create_and_allow_overwriting_existing_resources is, or may be, on. "+
			"A create then overwrites an existing resource of the same name, where it would otherwise fail with \"already exists\"",
			"turn the feature off, or never retry a failed apply before `tftriage diagnose` says that it is safe")
	}
	if c.RecordsFailedCreates {
		e.doubt("failed_creates", "the azurerm feature persist_id_on_create_before_polling_for_completion is, or may be, on. "+
			"A create that fails or times out is then saved as tainted, so the next apply destroys the resource and creates it again",
			"after a failed apply, run `tftriage diagnose` first: a tainted resource that works may only need `untaint`")
	}
}

func (e *examination) state(ctx context.Context) *model.State {
	source := &stateSource{round: &round{Setup: e.Setup}}
	snapshot, err := e.ReadState(ctx)
	var data []byte
	if err == nil {
		data, err = source.decrypted(ctx, snapshot, "")
	}
	var state *model.State
	if err == nil {
		state, _, err = parseState(data)
	}
	switch {
	case err != nil:
		e.judge("state", err, "")
		return nil
	case state.Missing:
		e.doubt("state", "no state exists at "+snapshot.Origin, "unless the stack is new, check the key and the workspace")
	default:
		e.judge("state", nil, fmt.Sprintf("serial %d, %s, at %s", state.Serial, text.Count(len(state.Objects), "object"), snapshot.Origin))
	}
	if snapshot.Lock == "" {
		e.doubt("lock", unreadLock(snapshot), "during an incident, check the lock yourself, then record that it is free with `tftriage attest CASE unlocked`")
	} else {
		e.judge("lock", nil, describeLock(snapshot.Lock))
	}
	return state
}
