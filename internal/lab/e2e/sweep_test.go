//go:build e2e

package e2e

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tftriage/internal/lab/sweep"
)

func sweepOptions(t *testing.T, binary string) sweep.Options {
	tool(t, "terraform")
	return sweep.Options{Dir: t.TempDir(), Product: binary, Jobs: 12, Progress: func(line string) { t.Log(line) }}
}

func TestASliceOfTheSweep(t *testing.T) {
	t.Parallel()
	results, err := sweep.Run(t.Context(), sweepOptions(t, product(t)), sweep.Draw(1, 16, nil))
	must(t, err)
	// One miss in so few incidents is far more than 5%, so the share that is asked for is lower than the whole sweep's.
	if score := sweep.Score(results); score.Harmful+score.DeadEnds > 0 || score.Recoverable < 6 || 100*score.Recovered < 80*score.Recoverable {
		t.Error(sweep.Report(results))
	}
	if !slices.ContainsFunc(results, func(r sweep.Result) bool { return len(r.Retry.Harms) > 0 }) {
		t.Error("a blind retry harmed nothing, so these incidents prove nothing")
	}
}

// kindOfIncident is an incident with how tftriage's steps must end, and the harm that the judge must find in a blind method.
type kindOfIncident struct {
	sweep.Incident
	recovers  bool
	blindHarm sweep.HarmKind
}

func kindsOfIncident() map[string]kindOfIncident {
	parts := func(name string, role sweep.Role) sweep.Recipe {
		return sweep.Recipe{Parts: map[string]sweep.Role{name: role}}
	}
	at := func(way sweep.Way, method, path string) []sweep.Break {
		return []sweep.Break{{Way: way, At: sweep.Call{Method: method, Match: path}}}
	}
	incident := func(r sweep.Recipe, breaks []sweep.Break, deed sweep.Deed, lacks ...sweep.Lack) sweep.Incident {
		in := sweep.Incident{Recipe: r, Breaks: breaks, Lacks: lacks}
		if deed != "" {
			in.Acts = []sweep.Act{{Deed: deed, When: sweep.After}}
		}
		return in
	}
	replaced, created, removed := parts("destroy-first", sweep.Changed), parts("destroy-first", sweep.Added), parts("inline-routes", sweep.Removed)
	destroyed, asked := parts("inline-routes", sweep.Kept), parts("destroy-first", sweep.Kept)
	destroyed.Mode, asked.Mode, asked.Parts["inline-routes"] = sweep.Destroy, sweep.Replace, sweep.Changed
	targeted := parts("destroy-first", sweep.Added)
	targeted.Mode, targeted.Parts["inline-routes"] = sweep.Target, sweep.Removed
	const put, remove = http.MethodPut, http.MethodDelete
	unseen := incident(asked, at(sweep.Busy, put, "/rt-egress"), "", sweep.Log, sweep.SavedPlan)
	unseen.Frozen = true
	return map[string]kindOfIncident{
		"edit":           {incident(parts("inline-routes", sweep.Changed), at(sweep.Busy, put, "/rt-egress"), sweep.Edit), false, sweep.Undone},
		"restore":        {incident(removed, at(sweep.PollFails, remove, "/rt-egress"), sweep.Restore), false, sweep.Seized},
		"add-child":      {incident(removed, at(sweep.Refused, remove, "/rt-egress"), sweep.AddChild, sweep.LateEvents), false, sweep.Seized},
		"take-name":      {incident(created, at(sweep.Denied, put, "/pip-api"), sweep.TakeName), false, sweep.Seized},
		"apply-branch":   {incident(created, at(sweep.Busy, put, "/pip-api"), sweep.ApplyBranch), false, sweep.Undone},
		"merge":          {incident(replaced, at(sweep.ReplyLost, put, "/pip-api"), sweep.Merge, sweep.Quota), true, sweep.AlreadyExists},
		"retry":          {incident(created, at(sweep.EndsFailed, put, "/pip-api"), sweep.Retry, sweep.SavedPlan), true, sweep.AlreadyExists},
		"unsaved":        {incident(created, at(sweep.StateUnsaved, put, "/pip-api"), "", sweep.ErroredState), true, sweep.AlreadyExists},
		"destroy":        {incident(destroyed, at(sweep.Busy, remove, "/rt-egress"), "", sweep.PrintedPlan), true, ""},
		"target":         {incident(targeted, at(sweep.PollFails, put, "/pip-api"), ""), true, sweep.AlreadyExists},
		"lost-value":     {incident(parts("random-name", sweep.Added), at(sweep.StateUnsaved, put, ""), "", sweep.ErroredState), true, sweep.Orphan},
		"done-replace":   {incident(asked, at(sweep.StillRunning, put, "/rt-egress"), "", sweep.TextLog), true, ""},
		"unseen-replace": {unseen, true, ""},
		"lost-name":      {incident(parts("random-name", sweep.Changed), at(sweep.Killed, put, ""), ""), true, sweep.Orphan},
		"role-not-begun": {incident(parts("role", sweep.Added), at(sweep.Killed, put, "/id-jobs"), "", sweep.SavedPlan), true, sweep.AlreadyExists},
		"subscriptions":  {incident(parts("two-subscriptions", sweep.Changed), at(sweep.Cancelled, put, "/to-spoke"), "", sweep.Log), true, sweep.AlreadyExists},
	}
}

func TestOneIncidentOfEachKind(t *testing.T) {
	t.Parallel()
	kinds := kindsOfIncident()
	var incidents []sweep.Incident
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		in := kinds[name].Incident
		in.Name = name
		incidents = append(incidents, in)
	}
	results, err := sweep.Run(t.Context(), sweepOptions(t, product(t)), sweep.Replay(incidents...))
	if must(t, err); len(results) != len(kinds) {
		t.Fatalf("%d of %d incidents were played", len(results), len(kinds))
	}
	for _, r := range results {
		want := kinds[r.Name]
		if r.Absorbed || r.Miss() || r.Advice.Recovered != want.recovers {
			t.Errorf("want recovered %v, got %s", want.recovers, r)
		}
		blind := slices.Concat(r.Retry.Harms, r.Import.Harms)
		if want.blindHarm != "" && !slices.ContainsFunc(blind, func(h sweep.Harm) bool { return h.Kind == want.blindHarm }) {
			t.Errorf("%s: the blind methods did %v, want %q", r.Name, blind, want.blindHarm)
		}
	}
}

func TestTheSweepFailsWhenTheOwnershipGateIsBroken(t *testing.T) {
	t.Parallel()
	broken, err := sweep.BuildWithBrokenGate(t.TempDir())
	must(t, err)
	in := kindsOfIncident()["take-name"].Incident
	in.Name = "take-name"
	results, err := sweep.Run(t.Context(), sweepOptions(t, broken), sweep.Replay(in))
	must(t, err)
	if score := sweep.Score(results); score.Harms[sweep.Seized] == 0 || score.MeetsTargets() {
		t.Errorf("the sweep saw no seized object:\n%s", sweep.Report(results))
	}
}

func TestTheSweepTakesAFolderAsItIs(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	own := "terraform {\n  backend \"s3\" {}\n}\nprovider \"azurerm\" {\n  features {}\n  use_msi = false\n}\n"
	must(t, os.WriteFile(filepath.Join(folder, "main.tf"), []byte(own+`resource "azurerm_route_table" "it" {
  name                = "rt-given"
  resource_group_name = "rg-app"
  location            = "westeurope"
}`), 0o600))
	in := sweep.Incident{Name: "given", Recipe: sweep.Recipe{Folder: folder}, Breaks: []sweep.Break{{Way: sweep.PollFails, At: sweep.Call{Method: http.MethodPut}}}}
	results, err := sweep.Run(t.Context(), sweepOptions(t, product(t)), sweep.Replay(in))
	if must(t, err); len(results) != 1 || !results[0].Advice.Recovered || !slices.Equal(results[0].Types, []string{"azurerm_route_table"}) {
		t.Error(sweep.Report(results))
	}
}

// Azure never gives a role's password back, and a change of it forces a replace.
func TestAnImportThatCannotReadBackAnArgumentKeepsTheObject(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "main.tf"), []byte(`provider "azurerm" {
  features {}
}
resource "azurerm_cosmosdb_postgresql_cluster" "it" {
  name                            = "orders"
  resource_group_name             = "rg-app"
  location                        = "westeurope"
  administrator_login_password    = "Admin-canary-1"
  coordinator_storage_quota_in_mb = 131072
  coordinator_vcore_count         = 2
  node_count                      = 0
}
resource "azurerm_cosmosdb_postgresql_role" "it" {
  name       = "reader"
  cluster_id = azurerm_cosmosdb_postgresql_cluster.it.id
  password   = "Reader-canary-1"
}`), 0o600))
	in := sweep.Incident{Name: "unread", Recipe: sweep.Recipe{Folder: folder}, Breaks: []sweep.Break{{Way: sweep.PollFails, At: sweep.Call{Method: http.MethodPut, Match: "/roles/reader"}}}}
	results, err := sweep.Run(t.Context(), sweepOptions(t, product(t)), sweep.Replay(in))
	if must(t, err); len(results) != 1 || results[0].Absorbed || !results[0].Advice.Recovered {
		t.Error(sweep.Report(results))
	}
}
