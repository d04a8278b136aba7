//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/lab/gen/provider"
	"tftriage/internal/lab/rig"
	"tftriage/internal/model"
)

const sampleGUID = "00000000-0000-0000-0000-000000000001"

// uncheckedParsers are the types whose importer needs a client before it parses, or parses nothing.
func uncheckedParsers() []string {
	return []string{
		"storage_blob", "storage_container", "storage_data_lake_gen2_filesystem", "storage_data_lake_gen2_path", "storage_queue",
		"storage_share", "storage_share_directory", "storage_share_file", "storage_table", "storage_table_entity",
	}
}

func openProvider(t *testing.T, tools rig.Toolset) *provider.Provider {
	t.Helper()
	mirror := tools.Mirror()
	if _, err := os.Stat(mirror); err != nil {
		must(t, &rig.MissingError{Name: "the mirror of providers"})
	}
	p, err := provider.Open(mirror)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

// Each form of each type's ID is made by the resolver itself, from a planned
// resource, and handed to the provider's own parser.
func TestTheProviderParsesEveryID(t *testing.T) {
	t.Parallel()
	p := openProvider(t, rig.Current())
	resources, err := p.Resources(t.Context())
	must(t, err)
	covered, forms := 0, 0
	var unchecked []string
	for _, r := range resources {
		row := table.Lookup(r.Type)
		if row == nil {
			t.Fatalf("%s is not in the table", r.Type)
		}
		for _, path := range row.CurrentArguments() {
			if a, _ := r.At(path); !a.IsArgument() {
				t.Errorf("%s has no argument %s", r.Type, path)
			}
		}
		if len(row.IDs) == 0 {
			continue
		}
		covered++
		if objection, _ := p.Import(t.Context(), r.Type, "/x/y"); objection == "" {
			unchecked = append(unchecked, strings.TrimPrefix(r.Type, "azurerm_"))
			continue
		}
		for _, form := range table.OfMajor(row.IDs, 4) {
			forms++
			id := makeID(t, p, r, form)
			// An importer that has parsed the ID goes on to use a client, which this provider lacks.
			objection, err := p.Import(t.Context(), r.Type, id)
			if objection != "" || err != nil && !errors.Is(err, provider.ErrCrashed) {
				t.Errorf("%s refuses %s: %.300s %v", r.Type, id, objection, err)
			}
		}
	}
	if diff := cmp.Diff(uncheckedParsers(), unchecked); diff != "" {
		t.Errorf("the parsers that cannot be checked have changed:\n%s", diff)
	}
	t.Logf("%d of %d types covered; %d forms of %d types parsed", covered, len(resources), forms, covered-len(unchecked))
	if covered < 1080 {
		t.Errorf("only %d types are covered", covered)
	}
}

func TestAzurerm3ParsesItsOwnForms(t *testing.T) {
	t.Parallel()
	p := openProvider(t, rig.Legacy())
	resources, err := p.Resources(t.Context())
	must(t, err)
	checked := 0
	for _, r := range resources {
		row := table.Lookup(r.Type)
		if row == nil || len(table.OfMajor(row.IDs, 3)) == 0 && row.Older == nil || row.DataPlane {
			continue
		}
		forms := slices.Concat(table.OfMajor(row.IDs, 4), table.OfMajor(row.IDs, 3))
		checked++
		id := makeID(t, p, r, forms[len(forms)-1])
		if objection, _ := p.Import(t.Context(), r.Type, id); objection != "" {
			t.Errorf("%s refuses %s: %.300s", r.Type, id, objection)
		}
	}
	if checked < 25 {
		t.Errorf("only %d types were checked", checked)
	}
}

var (
	missingElement = regexp.MustCompile("ID was missing the `(\\w+)` element")
	printedShape   = regexp.MustCompile(`\n> (/.*)\n`)
)

// makeID plans a resource that sets only the arguments of one form, and resolves it.
func makeID(t *testing.T, p *provider.Provider, r *provider.Resource, form *table.Template) string {
	t.Helper()
	arguments := map[string]string{}
	for _, part := range form.Parts {
		if part.Kind == table.Argument && (arguments[part.Text] == "" || part.Shape != "" && part.Shape != table.AnyID) {
			arguments[part.Text] = sampleArgument(t, p, r, part)
		}
	}
	var members []string
	for path, text := range arguments {
		name, below, nested := strings.Cut(path, ".0.")
		value := string(model.StringValue(text))
		if nested {
			value = `[{"` + below + `":` + value + `}]`
		}
		members = append(members, `"`+name+`":`+value)
	}
	addr := model.Address(r.Type + ".x")
	c := &model.Case{
		Context: model.Context{Subscription: sampleGUID, CorrelationID: "run"},
		Config:  &model.Config{Providers: map[string]string{"hashicorp/azurerm": p.Version}},
		Plan: &model.Plan{Changes: []model.Change{
			{Slot: model.Slot{Address: addr}, Action: model.Create, After: model.Value("{" + strings.Join(members, ",") + "}")},
		}},
	}
	target := resid.NewResolver(c).Planned(addr)
	switch {
	case target.ListPath != "":
		c.Activity = &model.ActivityLog{Events: []model.Event{{ResourceID: target.ListPath + "/" + sampleGUID, Verb: model.VerbWrite, CorrelationID: "run"}}}
	case target.ImportID == "":
		c.Reality = &model.Reality{Resources: []model.Resource{{ID: target.AzureID, Body: `{"properties":{
			"secretUriWithVersion":"https://v/secrets/s/0f","keyUriWithVersion":"https://v/keys/k/0f","replicaSets":[{"replicaSetId":"r"}]}}`}}}
	}
	target = resid.NewResolver(c).Planned(addr)
	if _, ok := resid.Parse(target.AzureID); target.ImportID == "" || !ok && len(table.Lookup(r.Type).Reads()) > 0 {
		t.Errorf("%s: %s from %v gives import ID %q and Azure ID %q: %s", r.Type, form.Text, arguments, target.ImportID, target.AzureID, target.Why)
	}
	return target.ImportID
}

// sampleArgument prefers the example that the argument's own validator prints, and
// otherwise wants the validator to accept the sample. So a parent's ID that is
// bound to the wrong argument shows.
func sampleArgument(t *testing.T, p *provider.Provider, r *provider.Resource, part table.Part) string {
	t.Helper()
	objection := func(value string) string {
		objections, err := p.Objections(t.Context(), r, map[string]string{part.Text: value})
		must(t, err)
		return objections[part.Text]
	}
	if value, ok := particularSamples()[strings.TrimPrefix(r.Type, "azurerm_")+"."+part.Text]; ok {
		return value
	}
	if part.Shape == "" && !strings.HasSuffix(part.Text, "_id") {
		return "sample"
	}
	if printed := printedShape.FindStringSubmatch(objection("/x/y")); printed != nil {
		return printed[1]
	}
	switch part.Shape {
	case "":
		return sampleGUID
	case table.AnyID:
		return "/subscriptions/" + sampleGUID + "/resourceGroups/g/providers/Microsoft.Web/sites/s"
	}
	id := strings.ReplaceAll(strings.Replace(part.Shape, "/subscriptions/*", "/subscriptions/"+sampleGUID, 1), "*", "sample")
	// The shape may be only the beginning of the argument's own.
	for range 3 {
		if missing := missingElement.FindStringSubmatch(objection(id)); missing != nil {
			if !strings.Contains(id, "/providers/") {
				id += "/providers/Microsoft.Sample"
			}
			id += "/" + missing[1] + "/sample"
		}
	}
	if said := objection(id); said != "" {
		t.Errorf("%s: %s does not take %s: %.300s", r.Type, part.Text, id, said)
	}
	return id
}

// particularSamples holds the arguments that take one of a few words, a URL, or an ID that their validator does not print.
func particularSamples() map[string]string {
	const (
		providers = "/subscriptions/" + sampleGUID + "/resourceGroups/g/providers"
		account   = providers + "/Microsoft.Storage/storageAccounts/a"
	)
	return map[string]string{
		"api_management_email_template.template_name":                                       "AccountClosedDeveloper",
		"app_service_source_control_token.type":                                             "GitHub",
		"backup_container_storage_account.storage_account_id":                               account,
		"backup_protected_file_share.source_storage_account_id":                             account,
		"backup_protected_vm.source_vm_id":                                                  providers + "/Microsoft.Compute/virtualMachines/v",
		"chaos_studio_capability.chaos_studio_target_id":                                    account + "/providers/Microsoft.Chaos/targets/t",
		"key_vault_managed_hardware_security_module_key_rotation_policy.managed_hsm_key_id": "https://h.managedhsm.azure.net/keys/k",
		"key_vault_managed_hardware_security_module_role_assignment.scope":                  "/keys",
		"key_vault_managed_storage_account_sas_token_definition.managed_storage_account_id": "https://v.vault.azure.net/storage/a",
		"log_analytics_linked_storage_account.data_source_type":                             "Alerts",
		"postgresql_server_key.key_vault_key_id":                                            "https://v.vault.azure.net/keys/k/0f",
		"source_control_token.type":                                                         "GitHub",
		"spring_cloud_dev_tool_portal.spring_cloud_service_id":                              providers + "/Microsoft.AppPlatform/spring/s",
	}
}

func TestTheIDTableIsGenerated(t *testing.T) {
	t.Parallel()
	openProvider(t, rig.Current())
	root, err := rig.ModuleRoot()
	must(t, err)
	committed := []string{"internal/catalog/resid/table/azurerm.tsv", "docs/imports.md"}
	var fresh []string
	for _, name := range committed {
		data, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		fresh = append(fresh, filepath.Join(t.TempDir(), filepath.Base(name)))
		must(t, os.WriteFile(fresh[len(fresh)-1], data, 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "./internal/lab/gen/ids", "-plugins", rig.Current().Mirror(), "-o", fresh[0], "-docs", fresh[1])
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for i, name := range committed {
		want, _ := os.ReadFile(fresh[i])
		got, _ := os.ReadFile(filepath.Join(root, name))
		if !slices.Equal(want, got) {
			t.Errorf("%s is not what `make ids` writes", name)
		}
	}
}
