package config_test

import (
	"testing"
	"testing/fstest"

	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
)

func modelOf(t *testing.T, name, text string) *model.Config {
	t.Helper()
	tree, err := config.Load(fstest.MapFS{name: {Data: []byte(text)}})
	if err != nil {
		t.Fatal(err)
	}
	return tree.Model()
}

func TestFeaturesThatChangeARerun(t *testing.T) {
	const (
		skip    = "skip_import_check_on_create_and_allow_overwriting_existing_resources"
		persist = "persist_id_on_create_before_polling_for_completion"
	)
	provider := func(features string) string {
		return "provider \"azurerm\" {\n alias = \"hub\"\n features {\n" + features + "\n}\n}\n"
	}
	for _, c := range []struct {
		file, text          string
		overwrites, records bool
	}{
		{"a.tf", provider(""), false, false},
		{"a.tf", provider("# " + skip + " = true"), false, false},
		{"a.tf", provider(skip + " = false\n" + persist + " = null"), false, false},
		{"a.tf", provider(skip + " = true"), true, false},
		{"a.tf", provider(persist + " = var.keep"), false, true},
		{"a.tf", "provider \"azurerm\" {\n dynamic \"features\" {\n for_each = [1]\n content {\n" + skip + " = true\n}\n}\n}\n", true, false},
		{"a.tf.json", `{"provider": {"azurerm": {"features": {"` + skip + `": "${var.x}", "` + persist + `": false}}}}`, true, false},
	} {
		if got := modelOf(t, c.file, c.text); got.OverwritesExisting != c.overwrites || got.RecordsFailedCreates != c.records {
			t.Errorf("%s: overwrites %v, records %v", c.text, got.OverwritesExisting, got.RecordsFailedCreates)
		}
	}
}

func TestProvisionersAreToldApartByWhenTheyRun(t *testing.T) {
	got := modelOf(t, "a.tf", `
resource "a" "create" {
  provisioner "local-exec" {}
}
resource "a" "destroy" {
  provisioner "local-exec" { when = destroy }
}`).Resources
	if c, d := got["a.create"], got["a.destroy"]; !c.Provisioners || c.DestroyProvisioners || d.Provisioners || !d.DestroyProvisioners {
		t.Errorf("%+v", got)
	}
}
