package triage_test

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"slices"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

func TestRecordedIncidents(t *testing.T) {
	for name, fsys := range recorded(t) {
		t.Run(name, func(t *testing.T) {
			var truth model.Diagnosis
			data, err := fs.ReadFile(fsys, "truth.json")
			if err == nil {
				err = json.Unmarshal(data, &truth)
			}
			if err != nil {
				t.Fatal(err)
			}
			d := triage.Analyse(load(t, fsys))
			checkInvariants(t, d)
			checkGolden(t, d)
			if d.Verdict != truth.Verdict || d.SafeToRerun != truth.SafeToRerun {
				t.Errorf("verdict %s, safe %v; want %s, %v\n%q\n%+v", d.Verdict, d.SafeToRerun, truth.Verdict, truth.SafeToRerun, d.Reasons, d.Gates)
			}
			slices.SortFunc(truth.Imports, func(x, y model.Import) int { return cmp.Compare(x.To, y.To) })
			if !slices.EqualFunc(d.Imports, truth.Imports, func(x, y model.Import) bool { return x.To == y.To && x.ID == y.ID }) {
				t.Errorf("imports %+v, want %+v", d.Imports, truth.Imports)
			}
			if len(d.Gaps) > 0 || len(d.Unrecognised) > 0 {
				t.Errorf("gaps %+v, unrecognised %q", d.Gaps, d.Unrecognised)
			}
		})
	}
}
