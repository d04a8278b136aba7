package report

import (
	"testing"

	"tftriage/internal/model"
)

func TestWhatIsKnownSoFarIsNeverSafe(t *testing.T) {
	const wait = "A rerun may finish the job. Wait for the fresh plan."
	for _, tc := range []struct {
		d    model.Diagnosis
		want string
	}{
		{model.Diagnosis{Verdict: model.VerdictImport, Answer: "DO NOT RETRY", Headline: "DO NOT RETRY. Import 1 resource."}, "Import 1 resource."},
		{model.Diagnosis{Verdict: model.VerdictRerun, Answer: "DO NOT RETRY YET", Headline: "DO NOT RETRY YET. First collect again."}, wait},
		{model.Diagnosis{Verdict: model.VerdictRerun, SafeToRerun: true, Headline: "SAFE TO RETRY"}, wait},
		{model.Diagnosis{Verdict: model.VerdictImport, Progress: model.Recovered, Headline: "RECOVERED"}, wait},
	} {
		if got := SoFar(&tc.d); got != tc.want {
			t.Errorf("%q gave %q", tc.d.Headline, got)
		}
	}
}
