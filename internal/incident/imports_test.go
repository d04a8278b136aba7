package incident

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/redact"
)

func TestNoWriterGivesAnImportWhoseIDIsMasked(t *testing.T) {
	d := &model.Diagnosis{Imports: []model.Import{{To: "azurerm_subnet.plain", ID: "/plain"}, {To: "azurerm_subnet.masked", ID: "/a/" + redact.Hidden}}}
	in := &Incident{evidence: &model.Case{}, diagnosis: func() *model.Diagnosis { return d }}
	file := filepath.Join(t.TempDir(), "imports.tf")
	if _, err := (&Session{in: in}).Write(ImportBlocks, file, model.Handover{}); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(file)
	for writer, content := range map[string]string{
		"the session": string(written), "the commands": string(in.Imports().Commands()), "the record": strings.Join(in.Record().ImportBlocks, ""),
	} {
		if strings.Contains(content, "masked") || !strings.Contains(content, "azurerm_subnet.plain") {
			t.Errorf("%s gives:\n%s", writer, content)
		}
	}
	if left := in.Imports().LeftOut; len(left) != 1 || left[0].Address != "azurerm_subnet.masked" {
		t.Errorf("left out: %v", left)
	}
}

func TestAWarningWhereTerraformWouldNotReadTheBlocks(t *testing.T) {
	stack := t.TempDir()
	in := &Incident{readOnly: true, evidence: &model.Case{Collection: &model.Collection{StartedAt: time.Unix(1, 0), Checkout: model.Checkout{Dir: stack}}}}
	for path, want := range map[string]string{
		filepath.Join(stack, "imports.tf"): "", filepath.Join(stack, "imports.txt"): "does not end in .tf", filepath.Join(t.TempDir(), "imports.tf"): "Move it to " + stack,
	} {
		if got := in.OutsideStack(path, ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
