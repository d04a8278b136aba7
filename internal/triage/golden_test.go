package triage_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/model"
	"tftriage/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var notInFileNames = regexp.MustCompile(`[^A-Za-z0-9/-]+`)

// checkGolden compares a diagnosis, as verbose text and as JSON, with the test's file in testdata/golden.
func checkGolden(t *testing.T, d *model.Diagnosis) {
	t.Helper()
	var got bytes.Buffer
	if err := report.Text(&got, d, report.Style{Width: 120, Verbose: true}); err != nil {
		t.Fatal(err)
	}
	got.WriteString("\n-- JSON --\n")
	writeKeyPerLine(t, &got, d)

	compareWithFile(t, filepath.Join("testdata", "golden", notInFileNames.ReplaceAllString(t.Name(), "-")+".txt"), got.String())
}

func compareWithFile(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v; run the test with -update to make it", err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("the answer differs from %s (-want +got); if the new one is right, run the test with -update:\n%s", file, diff)
	}
}

// writeKeyPerLine writes JSON with one line for each key, or for each member of a list, so that a diff is short.
func writeKeyPerLine(t *testing.T, out *bytes.Buffer, d *model.Diagnosis) {
	t.Helper()
	data, err := json.Marshal(d)
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range model.Value(data).Members {
		if !value.IsArray() || value.IsEmpty() {
			out.WriteString(key + ": " + string(value) + "\n")
			continue
		}
		for _, member := range value.Members {
			out.WriteString(key + "[]: " + string(member) + "\n")
		}
	}
}
