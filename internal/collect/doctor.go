package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/scratch"
)

// examinedGroups bounds the resource groups whose permissions are tried.
const examinedGroups = 20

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
		e.doubt("config", s.Options.Dir+" has no configuration, so no state was tried", "run this in a stack's folder, or name it with --dir")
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
		e.doubt("git", "no git checkout here, so commits cannot be compared or planned", "install git, and work in a clone of the stack")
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
		err = usererr.New(hint, "%s cannot be written to", dir)
	}
	e.judge("cases", err, "kept in "+root)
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
	switch c := tree.Model(); {
	case len(c.RunsPrograms) > 0 && !e.Options.AllowExec:
		e.doubt("config", "a plan runs programs or actions: "+strings.Join(c.RunsPrograms, ", "), "if they change nothing, collect with --allow-exec")
	case c.Incomplete || len(c.Providers) > 0 && !exists(filepath.Join(backend.DataDir(e.workDir, e.env), "providers")):
		e.doubt("config", "providers or modules are not installed, so each plan would download them", "run `init -backend=false` here")
	default:
		e.judge("config", nil, text.Count(len(c.Resources), "resource block"))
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
		e.doubt("lock", unreadLock(snapshot), "in an incident, look at it yourself, and record that with `tftriage attest CASE unlocked`")
	} else {
		e.judge("lock", nil, describeLock(snapshot.Lock))
	}
	return state
}

func (e *examination) azure(ctx context.Context, state *model.State) {
	session, identity, err := e.signIn(ctx)
	if err != nil {
		e.judge("sign_in", err, "")
		return
	}
	defer session.Close()
	client, err := armread.New(session)
	if !e.judge("sign_in", err, fmt.Sprintf("%s, as %s, in the cloud %s", identity.Method, cmp.Or(identity.ObjectID, "an unnamed identity"), session.Cloud.Name)) {
		return
	}
	scopes := e.scopes(ctx, state)
	if len(scopes) == 0 {
		e.doubt(string(model.SourceReality), "no subscription is known, so no permission was tried", "set ARM_SUBSCRIPTION_ID")
		return
	}
	var reads, logs failures
	each(ctx, e.Options.Timeout, scopes, func(ctx context.Context, scope string) {
		if _, err := client.Get(ctx, scope, armread.ResourcesVersion); err != nil && !miss(scope, err).Absent() {
			reads.add(scope, err)
		}
		id, _ := resid.Parse(scope)
		q := armread.ActivityQuery{Subscription: id.Subscription, Group: id.Group, From: time.Now().Add(-time.Minute), MaxPages: 1}
		if _, err := client.Activity(ctx, q); err != nil && !errors.Is(err, armread.ErrTooManyPages) {
			logs.add("the Activity Log of "+scope, err)
		}
	})
	where := "readable in " + text.Count(len(scopes), "scope")
	e.judge(string(model.SourceReality), reads.err(), where)
	e.judge(string(model.SourceActivity), logs.err(), where)
	ctx, cancel := within(ctx, e.Options.Timeout, "--timeout")
	defer cancel()
	_, err = client.History(ctx, scopes)
	e.judge(string(model.SourceGraph), err, "answers queries")
}

// scopes returns some of the state's resource groups, or else the subscription.
func (e *examination) scopes(ctx context.Context, state *model.State) []string {
	groups := map[string]bool{}
	if state != nil {
		for _, obj := range state.Objects {
			if id, ok := resid.Parse(obj.ID); ok && id.Group != "" && len(groups) < examinedGroups {
				groups["/subscriptions/"+id.Subscription+"/resourceGroups/"+strings.ToLower(id.Group)] = true
			}
		}
	}
	if len(groups) == 0 {
		if subscription := e.provider.Subscription(ctx); subscription != "" {
			groups["/subscriptions/"+subscription] = true
		}
	}
	return slices.Sorted(maps.Keys(groups))
}
