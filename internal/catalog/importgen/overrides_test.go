package importgen

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"tftriage/internal/model"
)

func TestImportsThatNeedIgnoreChanges(t *testing.T) {
	imports := []model.Import{
		{To: `module.app["a.b"].random_string.suffix[0]`, ID: "x1", IgnoreChanges: []string{"upper", "special"}},
		{To: `module.app["c"].random_string.suffix[1]`, ID: "x2", IgnoreChanges: []string{"special", "keepers"}},
		{To: "random_id.plain", ID: "AAAA"},
	}
	want := map[string][]byte{"module.app": []byte(
		"resource \"random_string\" \"suffix\" {\n  lifecycle {\n    ignore_changes = [keepers, special, upper]\n  }\n}\n")}
	if diff := cmp.Diff(want, Overrides(imports)); diff != "" {
		t.Error(diff)
	}
	const note = "add this to module.app.random_string.suffix: lifecycle { ignore_changes = [special, upper] }\n"
	if blocks := string(Blocks(imports)); !strings.Contains(blocks, note) || strings.Count(blocks, "lifecycle") != 2 {
		t.Errorf("the blocks do not say which resources need ignore_changes:\n%s", blocks)
	}
}

func TestABlockForOneWorkspace(t *testing.T) {
	blocks := Blocks([]model.Import{{To: "azurerm_resource_group.a", ID: "/x", Workspace: "prod${x}"}})
	if !strings.Contains(string(blocks), `for_each = terraform.workspace == "prod$${x}" ? [1] : []`) || !cmp.Equal(hclwrite.Format(blocks), blocks) {
		t.Errorf("want a formatted block that is limited to the workspace:\n%s", blocks)
	}
}
