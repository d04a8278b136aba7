package triage

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

func (a *analysis) saved() *model.SavedPlan {
	if a.c.Plan == nil {
		return nil
	}
	return a.c.Plan.Saved
}

func (a *analysis) checkout() model.Checkout {
	if a.c.Collection == nil {
		return model.Checkout{}
	}
	return a.c.Collection.Checkout
}

// expected returns the stamp of the state that the run began from, and what says so.
func (a *analysis) expected() (stamp model.Stamp, source string) {
	switch saved := a.saved(); {
	case saved != nil && saved.Lineage != "":
		return saved.Stamp, "the approved plan"
	case a.c.Context.Lineage != "":
		return model.Stamp{Lineage: a.c.Context.Lineage, Serial: a.c.Context.Serial}, "the frozen context"
	case a.c.StateAtStart != nil && a.c.StateAtStart.Lineage != "":
		return a.c.StateAtStart.Stamp, "the state at the start"
	}
	return model.Stamp{}, ""
}

// account is one source's value for a setting.
type account struct{ source, value string }

// disagreement returns the first two accounts of a setting that differ, in words.
func disagreement(setting string, same func(x, y string) bool, accounts ...account) (words string, agreeing int) {
	accounts = slices.DeleteFunc(accounts, func(x account) bool { return x.value == "" })
	for _, x := range accounts {
		if first := accounts[0]; !same(first.value, x.value) {
			return fmt.Sprintf("%s has %s %s, but %s has %s", first.source, setting, first.value, x.source, x.value), 0
		}
	}
	return "", len(accounts)
}

func equal(x, y string) bool { return x == y }

// sameKey allows for a key that is written as its blob's name, with the container or the workspace.
func sameKey(x, y string) bool {
	x, _, _ = strings.Cut(x, "env:")
	y, _, _ = strings.Cut(y, "env:")
	return x == y || strings.HasSuffix(x, "/"+y) || strings.HasSuffix(y, "/"+x)
}

func samePrefix(x, y string) bool {
	x, y = strings.ToLower(x), strings.ToLower(y)
	return strings.HasPrefix(x, y) || strings.HasPrefix(y, x)
}

func (a *analysis) workspaces() []account {
	saved := cmp.Or(a.saved(), &model.SavedPlan{})
	return []account{{"the approved plan", saved.Workspace}, {"the run's context", a.c.Context.Workspace}, {"this checkout", a.checkout().Workspace}}
}

// findWrongContext says what shows that the state at hand is not the run's.
func (a *analysis) findWrongContext() []string {
	var found []string
	if words := a.wrongLineage(); words != "" {
		found = append(found, words)
	}
	ran, here := cmp.Or(a.saved(), &model.SavedPlan{}).Backend, a.checkout().Backend
	for _, setting := range []struct {
		name     string
		same     func(x, y string) bool
		accounts []account
	}{
		{"workspace", equal, a.workspaces()},
		{"backend", equal, []account{{"the approved plan", ran.Type}, {"this checkout", here.Type}}},
		{"storage account", strings.EqualFold, []account{{"the approved plan", ran.Account}, {"this checkout", here.Account}}},
		{"container", equal, []account{{"the approved plan", ran.Container}, {"this checkout", here.Container}}},
		{"backend key", sameKey, []account{{"the approved plan", ran.Key}, {"the run's context", a.c.Context.BackendKey}, {"this checkout", here.Key}}},
	} {
		if words, _ := disagreement(setting.name, setting.same, setting.accounts...); words != "" {
			found = append(found, words)
		}
	}
	return found
}

func (a *analysis) wrongLineage() string {
	want, source := a.expected()
	switch state := a.c.State; {
	case state == nil:
	case state.Missing && want.Lineage != "":
		return fmt.Sprintf("%s expects the state with lineage %s, but the backend holds no state", source, want.Lineage)
	case state.Lineage != "" && want.Lineage != "" && state.Lineage != want.Lineage:
		return fmt.Sprintf("%s expects lineage %s, but this state has %s", source, want.Lineage, state.Lineage)
	case a.hasState() && (state.Lineage == "" || want.Lineage == ""):
		// With no lineage to go by, another stack's state shows in its IDs.
		kept := a.where(func(s *subject) bool { return s.change != nil && !s.Action.Creates() && s.Action != model.Delete })
		if len(kept) > 0 && !slices.ContainsFunc(kept, (*subject).keepsPlannedID) {
			return "this state holds none of the objects that the approved plan found in its state"
		}
	}
	return ""
}

func (s *subject) keepsPlannedID() bool {
	return s.change.ImportID != "" || s.Action == model.Forget || s.object != nil && strings.EqualFold(s.object.ID, s.change.Before.Get("id").Text())
}

// rightWorkspace returns the workspace that holds the run's state, where it is known to be another.
func (a *analysis) rightWorkspace() string {
	if want, _ := a.expected(); a.c.Collection != nil && want.Lineage != "" {
		for _, sibling := range a.c.Collection.Siblings {
			if sibling.Lineage == want.Lineage {
				return sibling.Workspace
			}
		}
	}
	ran := cmp.Or(a.workspaces()[0].value, a.c.Context.Workspace)
	if ran == a.checkout().Workspace {
		return ""
	}
	return ran
}

func (a *analysis) hasContext() bool {
	c := a.c.Context
	return a.c.Collection != nil || c.Workspace != "" || c.BackendKey != "" || c.Commit != "" || c.Lineage != ""
}

// contextGate asks whether backend, workspace, commit and provider lock are the run's.
func (a *analysis) contextGate() model.Gate {
	f := findings{failures: slices.Clone(a.wrongContext)}
	if !a.hasContext() {
		f.doubt("add context.yaml, with the run's commit, workspace, backend key and times", "the case has no context of the run")
	}
	a.compareLineage(&f)
	if _, n := disagreement("", equal, a.workspaces()...); n >= 2 {
		f.pass("the workspace is %s", cmp.Or(a.workspaces()[0].value, a.c.Context.Workspace))
	}
	for _, slip := range a.slips() {
		f.fail("%s", slip.what)
	}
	a.compareCode(&f)
	return f.gate(model.GateContext)
}

// slip is a setting of this checkout or shell that is not the run's, and the command that puts it right.
type slip struct{ what, command string }

func (a *analysis) slips() []slip {
	var slips []slip
	here, run := a.checkout(), a.c.Context
	if here.Selected != "" {
		slips = append(slips, slip{
			fmt.Sprintf("the folder has workspace %s selected, not %s, so a command there would use another state", here.Selected, here.Workspace),
			a.tf("workspace", "select", here.Workspace),
		})
	}
	if words, _ := disagreement("subscription", strings.EqualFold, account{"the run", run.Subscription}, account{"this shell", here.Subscription}); words != "" {
		slips = append(slips, slip{words, "export ARM_SUBSCRIPTION_ID=" + text.Shell(run.Subscription)})
	}
	if words, _ := disagreement("commit", samePrefix, account{"the run", run.Commit}, account{"this checkout", here.Commit}); words != "" {
		slips = append(slips, slip{words, text.Shell("git", "switch", "--detach", run.Commit)})
	}
	return slips
}

func (a *analysis) compareLineage(f *findings) {
	want, source := a.expected()
	frozen := a.saved() != nil || a.c.Context.Lineage != ""
	switch state := a.c.State; {
	case state == nil:
		f.doubt("get the state", "without the state, its lineage cannot be compared")
	case !frozen:
		f.doubt("give the saved plan: its JSON has no lineage", "neither a saved plan nor a frozen context says which state the run used")
	case want.Lineage == "":
		f.pass("the approved plan was made before any state existed")
	case state.Lineage == "" && !state.Missing:
		f.doubt("save the raw state, with `state pull`: `show -json` drops the lineage", "the state's lineage is not known")
	case state.Lineage == want.Lineage:
		f.pass("the state has lineage %s, as %s expects", state.Lineage, source)
	}
}

// compareCode compares the commit, the configuration, the variables and the provider lock.
func (a *analysis) compareCode(f *findings) {
	saved, config, here, run := cmp.Or(a.saved(), &model.SavedPlan{}), cmp.Or(a.c.Config, &model.Config{}), a.checkout(), a.c.Context
	if run.Commit != "" && here.Commit != "" && samePrefix(run.Commit, here.Commit) {
		f.pass("the commit is %.12s", run.Commit)
	}
	if words, n := disagreement("", equal, account{"", saved.ProviderLockHash}, account{"", run.ProviderLockHash},
		account{"", config.ProviderLockHash}, account{"", here.ProviderLockHash}); words != "" {
		f.fail("the provider lock file is not the one that the run had")
	} else if n >= 2 {
		f.pass("the provider lock file is the run's")
	}
	if words, _ := disagreement("", equal, account{"", run.VariablesHash}, account{"", here.VariablesHash}); words != "" {
		f.fail("the variable files are not the ones that the run had")
	}

	if i := slices.IndexFunc(a.c.Files, func(file model.File) bool { return file.Role == model.RoleSavedPlan && file.SHA256 != "" }); i >= 0 && run.PlanHash != "" {
		if a.c.Files[i].SHA256 != run.PlanHash {
			f.fail("the saved plan is not the one that was frozen")
		}
	}

	if planned := a.ranVersion(); !sameVersion(planned, run.TerraformVersion) {
		f.doubt("correct terraform_version in the context, or give the plan that the run applied",
			"the plan was made by version %s, and the run's context names %s, which cannot have applied it", planned, run.TerraformVersion)
	}

	changed := changedFiles(saved.ConfigFiles, config)
	switch compared := len(saved.ConfigFiles) > 0 && len(config.Files) > 0; {
	case len(changed) > 0:
		f.fail("the configuration differs from the approved plan's in %s", strings.Join(few(changed), ", "))
	case compared:
		f.pass("the configuration is the approved plan's")
	case len(here.Dirty) > 0:
		f.doubt("commit or stash the changes, or give the saved plan, which holds the configuration that ran",
			"the checkout has uncommitted changes: %s", strings.Join(few(here.Dirty), ", "))
	}
}

// sameVersion is false only where both are versions, and differ as far as both go.
func sameVersion(x, y string) bool {
	numbers := func(text string) string {
		if _, err := version.NewVersion(text); err != nil {
			return ""
		}
		core, _, _ := strings.Cut(strings.TrimPrefix(text, "v"), "-")
		return core + "."
	}
	return samePrefix(numbers(x), numbers(y))
}

// changedFiles names the configuration's files that differ from those that were planned. A new
// file counts only if it declares a resource, since a recovery adds files of import blocks.
func changedFiles(planned map[string]string, config *model.Config) []string {
	declares := map[string]bool{}
	for _, block := range config.Resources {
		declares[path.Base(block.File)] = true
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(config.Files)) {
		digest, known := planned[name]
		if known && digest != config.Files[name] || !known && len(planned) > 0 && declares[path.Base(name)] {
			changed = append(changed, strings.TrimPrefix(name, "/"))
		}
	}
	return changed
}
