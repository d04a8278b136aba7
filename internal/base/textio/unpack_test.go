package textio_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // memory does not fail
	_ = w.Close()
	return b.String()
}

func zipped(text string, names ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range names {
		f, _ := w.Create(name) // memory does not fail
		_, _ = f.Write([]byte(text))
	}
	_ = w.Close()
	return b.String()
}

func TestCompressedFilesAreUnpacked(t *testing.T) {
	const text = `{"serial": 7}`
	savedPlan := zipped(text, "tfplan", "tfstate")
	for name, c := range map[string]struct{ file, want string }{
		"plain":                {text, text},
		"empty":                {"", ""},
		"gzip":                 {gzipped(text), text},
		"two gzips, appended":  {gzipped("a") + gzipped("b"), "ab"},
		"zip":                  {zipped(text, "errored.tfstate"), text},
		"zip made by Finder":   {zipped(text, "drop/", "drop/a.log", "drop/.DS_Store", "__MACOSX/drop/._a.log"), text},
		"gzip in an artifact":  {zipped(gzipped(text), "a.gz"), text},
		"saved plan":           {savedPlan, savedPlan},
		"saved plan, cut":      {savedPlan[:40], savedPlan[:40]},
		"plan in an artifact":  {zipped(savedPlan, "tfplan"), savedPlan},
		"saved plan in a gzip": {gzipped(savedPlan), savedPlan},
	} {
		if got, err := textio.ReadAll(strings.NewReader(c.file), 1<<20); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got := textio.UnpackedName("errored.tfstate.gz.ZIP"); got != "errored.tfstate" {
		t.Errorf("the unpacked name is %q", got)
	}
}

func TestUnpackingStopsAtTheLimit(t *testing.T) {
	large := strings.Repeat("x", 1<<20+1)
	for _, file := range []string{large, gzipped(large), zipped(large, "a"), gzipped(gzipped(gzipped(large)))} {
		if _, err := textio.ReadAll(strings.NewReader(file), 1<<20); !errors.Is(err, textio.ErrTooLarge) || usererr.Hint(err) == "" {
			t.Errorf("got %v", err)
		}
	}
}

func TestACutGzipIsNeverTakenForWhole(t *testing.T) {
	whole := gzipped(strings.Repeat("a line of a log\n", 100))
	for end := 3; end < len(whole); end++ {
		if _, err := textio.ReadAll(strings.NewReader(whole[:end]), 1<<20); usererr.Hint(err) == "" {
			t.Fatalf("cut at %d of %d: got %v", end, len(whole), err)
		}
	}
}
