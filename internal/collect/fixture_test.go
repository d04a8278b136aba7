package collect_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/collect"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// fixture is a constructed incident in a stand-in, with no Terraform: the run
// recorded a group, made a network that it did not record, and never began a
// security group.
type fixture struct {
	t        *testing.T
	lab      *standin.Lab
	dir      string
	options  collect.Options
	progress []collect.Progress
}

const (
	lineage = "0f0f0f0f-1111-2222-3333-444444444444"
	blob    = "app.tfstate"
)

var (
	groupID   = standin.GroupID("rg-app")
	networkID = groupID + "/providers/Microsoft.Network/virtualNetworks/vnet-app"
	nsgID     = groupID + "/providers/Microsoft.Network/networkSecurityGroups/nsg-app"
)

const applyLog = `azurerm_virtual_network.app: Creating...

Error: creating Virtual Network: polling after CreateOrUpdate: context deadline exceeded

  with azurerm_virtual_network.app,
  on main.tf line 1, in resource "azurerm_virtual_network" "app":
`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	l, err := standin.Start()
	must(t, err)
	t.Cleanup(func() {
		if writes := l.Writes(standin.Responder, standin.KeyHolder); len(writes) > 0 {
			t.Errorf("collect wrote: %v", writes)
		}
		if outside := l.TurnedAway(); len(outside) > 0 {
			t.Errorf("requests left the lab: %v", outside)
		}
		l.Close()
	})
	home := t.TempDir()
	f := &fixture{t: t, lab: l, dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(home, "ca.pem"), l.CA(), 0o600))
	f.options = collect.Options{Dir: f.dir, Quick: true, Env: append(l.Env(standin.Responder, filepath.Join(home, "ca.pem")), "HOME="+home)}

	f.put(standin.Pipeline, groupID)
	f.put(standin.Pipeline, networkID)
	f.setState(blob, lineage, 4)
	f.write("main.tf", "terraform {\n"+rig.AzureBackend(blob)+"}\n")
	f.write("approved.json", planText(create("azurerm_virtual_network.app", "vnet-app"), create("azurerm_network_security_group.app", "nsg-app")))
	f.write("job-output.txt", applyLog)
	return f
}

func (f *fixture) put(who standin.Identity, id string) {
	f.t.Helper()
	must(f.t, f.lab.Put(who, id, `{"location":"westeurope","properties":{}}`))
}

func (f *fixture) write(name, content string) string {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f *fixture) setenv(entries ...string) { f.options.Env = append(f.options.Env, entries...) }

func stateText(lineage string, serial int) string {
	return fmt.Sprintf(`{"version":4,"terraform_version":"1.15.5","serial":%d,"lineage":%q,"resources":[{"mode":"managed",
"type":"azurerm_resource_group","name":"app","instances":[{"attributes":{"id":%q,"name":"rg-app"}}]}]}`, serial, lineage, groupID)
}

func (f *fixture) setState(name, lineage string, serial int) {
	f.lab.EditBlob(name, func(b *standin.Blob) { b.Data = []byte(stateText(lineage, serial)) })
}

func create(address model.Address, name string) string {
	return createWith(address, fmt.Sprintf(`{"name":%q,"resource_group_name":"rg-app","location":"West Europe"}`, name))
}

func createWith(address model.Address, after string) string {
	return fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"change":{"actions":["create"],"before":null,"after":%s,"after_unknown":{"id":true}}}`,
		address, address.Type(), after)
}

func planText(changes ...string) string {
	made, _ := json.Marshal(time.Now().Add(-time.Minute).UTC().Truncate(time.Second))
	return fmt.Sprintf(`{"format_version":"1.2","terraform_version":"1.15.5","planned_values":{},"resource_changes":[%s],"timestamp":%s}`, strings.Join(changes, ","), made)
}

// plan names another approved plan, which need not agree with the log.
func (f *fixture) plan(changes ...string) {
	f.options.Plan = f.write("approved.json", planText(changes...))
}

func (f *fixture) detect() *collect.Setup {
	f.t.Helper()
	setup, err := collect.Detect(f.t.Context(), f.options)
	must(f.t, err)
	return setup
}

// collect runs a round, and loads the case. A second call adds a round to it.
func (f *fixture) collect(only ...model.Source) *model.Case {
	f.t.Helper()
	f.progress = nil
	dir, err := collect.Run(f.t.Context(), f.detect(), only, func(p collect.Progress) { f.progress = append(f.progress, p) })
	must(f.t, err)
	f.options.CaseDir = dir
	c, err := casefile.Load(dir)
	must(f.t, err)
	return c
}

func (f *fixture) requests(api standin.API) []standin.Request {
	return slices.DeleteFunc(f.lab.Requests(standin.Responder), func(r standin.Request) bool { return r.API != api })
}

// presence says what the case's direct answers hold of an ID.
func presence(c *model.Case, id string) string {
	if c.Reality == nil {
		return "unknown"
	}
	if slices.ContainsFunc(c.Reality.Resources, func(r model.Resource) bool { return resid.Key(r.ID) == resid.Key(id) && r.Via != model.ViaGraph }) {
		return "present"
	}
	if slices.ContainsFunc(c.Reality.Misses, func(m model.Miss) bool { return resid.Key(m.ID) == resid.Key(id) && m.Absent() }) {
		return "absent"
	}
	return "unknown"
}

func wrote(c *model.Case, who standin.Identity, id string) bool {
	return c.Activity != nil && slices.ContainsFunc(c.Activity.Events, func(e model.Event) bool {
		return resid.Key(e.ResourceID) == resid.Key(id) && e.Verb == model.VerbWrite && e.ObjectID == who.ObjectID()
	})
}

func gapOf(c *model.Case, source model.Source) model.Gap {
	if i := slices.IndexFunc(c.Gaps, func(g model.Gap) bool { return g.Source == source }); i >= 0 {
		return c.Gaps[i]
	}
	return model.Gap{}
}

// wantWhole fails unless the case has all that the fixture offers, but for the sources named, which must have a gap.
func wantWhole(t *testing.T, c *model.Case, but ...model.Source) {
	t.Helper()
	has := map[model.Source]bool{
		model.SourceState:    c.State != nil && c.State.Lineage == lineage,
		model.SourceLock:     c.Lock != nil,
		model.SourceActivity: wrote(c, standin.Pipeline, networkID) && c.Activity.Incomplete == "",
		model.SourceGraph:    c.Reality != nil && len(c.Reality.History) > 0,
		model.SourceReality:  presence(c, networkID) == "present" && presence(c, nsgID) == "absent",
		model.SourcePlan:     c.Plan != nil,
		model.SourceLog:      c.Log != nil,
	}
	for source, ok := range has {
		switch gap := gapOf(c, source); {
		case !slices.Contains(but, source) && (!ok || gap.Cause != ""):
			t.Errorf("%s is not whole: %+v", source, gap)
		case slices.Contains(but, source) && (ok || gap.Cause == "" || gap.Next == ""):
			t.Errorf("%s should be a gap with a next step, and is %v, %+v", source, ok, gap)
		}
	}
}
