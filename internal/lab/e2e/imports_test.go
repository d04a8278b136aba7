//go:build e2e

package e2e

import (
	_ "embed"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	"tftriage/internal/terraform/state"
)

//go:embed testdata/imports/main.tf
var manyTypes string

// withLast adds a resource that is created after all the others.
func withLast(config string) string {
	var all []string
	for _, block := range regexp.MustCompile(`(?m)^resource "(\w+)" "(\w+)"`).FindAllStringSubmatch(config, -1) {
		all = append(all, block[1]+"."+block[2])
	}
	return config + `
resource "azurerm_proximity_placement_group" "last" {
  name                = "last"
  location            = "westeurope"
  resource_group_name = "rg-imports"
  depends_on          = [` + strings.Join(all, ", ") + `]
}
`
}

var completionLine = regexp.MustCompile(`(?m)^(.*): Creation complete after \S+( \[id=(.*)\])$`)

// The run is killed before it has saved anything. The IDs that the provider printed
// are cut from the log, so that they are the answer key and not the source.
func TestImportsRecoverManyTypesAfterAKill(t *testing.T) {
	t.Parallel()
	spec := mainTF(withLast(manyTypes))
	spec.Env = []string{"TF_STATE_PERSIST_INTERVAL=3600"}
	s := newStack(t, spec)
	group := s.group("rg-imports")
	s.Lab.Age(48 * time.Hour)
	log := s.failApply(standin.Fault{Kind: standin.Hang, Match: "/proximityPlacementGroups/last"}).Output
	s.Lab.Lift()
	want := map[model.Address]string{"azurerm_proximity_placement_group.last": group + "/providers/Microsoft.Compute/proximityPlacementGroups/last"}
	for _, line := range completionLine.FindAllStringSubmatch(log, -1) {
		want[model.Address(line[1])] = line[3]
		log = strings.Replace(log, line[0], strings.TrimSuffix(line[0], line[2]), 1)
	}
	must(t, s.Write(rig.LogFile, log))
	if len(want) < strings.Count(manyTypes, "\nresource ") {
		t.Fatalf("the apply ended early:\n%s", log)
	}

	caseDir, file := s.Outside("case"), s.Outside("imports.tf")
	var result importsResult
	s.readOnly(func() {
		must(t, s.Tftriage("collect", "--quick", "--case", caseDir, "--plan", rig.PlanFile, "--log", rig.LogFile).Err())
		result = s.imports(0, caseDir, "--rehearse", "-o", file)
	})
	got, types := map[model.Address]string{}, map[string]bool{}
	for _, imp := range result.Rehearsal {
		got[imp.To], types[imp.To.Type()] = imp.ID, true
		if imp.Result != model.ImportClean {
			t.Errorf("%s: %s %v", imp.To, imp.Result, imp.Attributes)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(types) < 25 {
		t.Fatalf("%d types; the IDs differ from the provider's own:\n%s\n%s", len(types), diff, s.Tftriage("diagnose", "-v", caseDir).Output)
	}
	shared := s.Outside("shared.tar.gz")
	must(t, s.Tftriage("bundle", caseDir, "-o", shared).Err())
	if diff := cmp.Diff(result.Imports, s.imports(0, shared).Imports); diff != "" {
		t.Errorf("a shareable bundle gives other imports:\n%s", diff)
	}
	t.Logf("%d objects of %d types", len(got), len(types))
	if gate := gateOf(s, caseDir, model.GatePostImport); gate.Status != model.Pass {
		t.Errorf("after the rehearsal: %+v", gate)
	}

	// With no completion in the log, every create was in flight, and Azure's own record has to decide.
	must(t, os.WriteFile(s.Outside("cut.log"), regexp.MustCompile(`(?m)^.*: Creation complete .*\n`).ReplaceAll([]byte(log), nil), 0o600))
	inFlight := s.Outside("in-flight")
	must(t, s.Tftriage("collect", "--quick", "--case", inFlight, "--plan", rig.PlanFile, "--log", s.Outside("cut.log"), "--identity", standin.Pipeline.ObjectID()).Err())
	if diff := cmp.Diff(result.Imports, s.imports(0, inFlight).Imports, cmpopts.IgnoreFields(model.Import{}, "Evidence")); diff != "" {
		t.Errorf("with every create in flight:\n%s", diff)
	}

	must(t, os.Rename(file, s.Path("imports.tf")))
	must(t, s.Terraform("fmt", "-check", "imports.tf").Err())
	must(t, s.Terraform("force-unlock", "-force", s.State().LeaseID).Err())
	before := len(s.Lab.Changes())
	must(t, s.Terraform("apply", "-no-color", "-auto-approve").Err())
	must(t, s.Converged())
	for _, change := range s.Lab.Changes()[before:] {
		if change.Kind != standin.Updated {
			t.Errorf("the recovery did a %s of %s", change.Kind, change.ID)
		}
	}
	wantNoOrphans(s, group)
}

func wantNoOrphans(s *stack, group string) {
	s.t.Helper()
	recorded, err := state.Parse(string(s.State().Data))
	must(s.t, err)
	managed := map[string]bool{}
	for _, obj := range recorded.Objects {
		managed[resid.Key(strings.Replace(obj.ID, "|", "/providers/Microsoft.Insights/diagnosticSettings/", 1))] = true
	}
	for _, r := range s.Lab.Resources() {
		if key := resid.Key(r.ID); strings.HasPrefix(key, resid.Key(group)+"/") && !managed[key] {
			s.t.Errorf("%s is in no state", r.ID)
		}
	}
}

const edgeDisk = `
resource "azurerm_managed_disk" "data" {
  name                 = "disk"
  location             = "westeurope"
  resource_group_name  = "rg-imports"
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 4
  edge_zone            = "microsoftlosangeles1"
}
`

// The edge zone forces a replace, and only the provider knows where Azure keeps it.
func TestARehearsedReplaceTurnsTheVerdict(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(edgeDisk))
	disk := s.group("rg-imports") + "/providers/Microsoft.Compute/disks/disk"
	s.failApply(standin.Fault{Kind: standin.FailPoll})
	s.Lab.Lift()
	s.Lab.Advance(time.Minute)
	caseDir, file := s.Outside("case"), s.Outside("imports.tf")
	must(t, s.Tftriage("collect", "--quick", "--case", caseDir, "--plan", rig.PlanFile, "--log", rig.LogFile).Err())
	if result := s.imports(0, caseDir); len(result.Imports) != 1 {
		t.Fatalf("before the rehearsal: %+v", result)
	}
	moveTo := func(zone string) {
		must(t, s.Lab.Patch(standin.Pipeline, disk, `{"extendedLocation":{"type":"EdgeZone","name":"`+zone+`"}}`))
	}

	moveTo("microsoftvancouver1")
	result := s.imports(1, caseDir, "--rehearse", "-o", file)
	want := []model.RehearsedImport{
		{To: "azurerm_managed_disk.data", ID: disk, Result: model.ImportReplaces, Attributes: []string{"edge_zone"}, Conflicts: []string{"edge_zone"}},
	}
	if diff := cmp.Diff(want, result.Rehearsal); diff != "" || len(result.Imports) > 0 {
		t.Errorf("imports %v, rehearsal:\n%s", result.Imports, diff)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("the blocks were written")
	}
	if d, _ := s.diagnose(caseDir); d.Verdict != model.VerdictEscalate {
		t.Errorf("the stored rehearsal left the verdict at %s", d.Verdict)
	}

	moveTo("microsoftlosangeles1")
	if result := s.imports(0, caseDir, "--rehearse", "-o", file); len(result.Imports) != 1 || result.Rehearsal[0].Result != model.ImportClean {
		t.Errorf("after the repair: %+v", result)
	}
}

type importsResult struct {
	Imports   []model.Import
	Rehearsal []model.RehearsedImport
}

// imports runs imports --json, which must end with the exit code.
func (s *stack) imports(exit int, args ...string) (result importsResult) {
	s.t.Helper()
	r := s.Tftriage(append([]string{"imports", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(r.Stdout), &result); err != nil || r.Exit != exit {
		s.t.Fatalf("%s: exit %d, want %d:\n%s", r.Command, r.Exit, exit, r.Output)
	}
	return result
}

func gateOf(s *stack, caseDir, name string) model.Gate {
	s.t.Helper()
	d, _ := s.diagnose(caseDir)
	for _, gate := range d.Gates {
		if gate.Name == name {
			return gate
		}
	}
	return model.Gate{}
}
