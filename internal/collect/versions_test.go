package collect_test

import (
	"slices"
	"testing"
	"time"

	"tftriage/internal/lab/standin"
)

func TestTheStatesVersionsShowEachApplyWithItsLock(t *testing.T) {
	f := newFixture(t)
	if c := f.collect(); c.Versions != nil {
		t.Errorf("an account with no versioning gave %+v", c.Versions)
	}
	f.lab.SetConditions(standin.Conditions{BlobVersions: true})
	f.setState(blob, lineage, 5)
	lock := f.lab.Lock(blob, "runner@agent", time.Now())
	f.setState(blob, lineage, 6)
	f.lab.EditBlob(blob, func(b *standin.Blob) { b.LeaseID, b.Metadata = "", map[string]string{} })
	f.setState(blob+"env:dev", "another", 9)

	type version struct {
		serial int64
		lock   string
	}
	var got []version
	for _, v := range f.collect().Versions {
		got = append(got, version{serial: v.Serial})
		if v.Lock != nil {
			got[len(got)-1].lock = v.Lock.ID
		}
		if len(v.Objects) != 1 || v.Objects[0].ID != groupID || !v.Objects[0].Attrs.IsNull() {
			t.Errorf("serial %d holds %+v", v.Serial, v.Objects)
		}
	}
	if want := []version{{5, ""}, {5, lock}, {6, lock}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
