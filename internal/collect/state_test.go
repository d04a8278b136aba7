package collect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func TestTheBackendSignsInAsTerraformWould(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name     string
		env      []string
		fault    bool
		caller   standin.Identity
		listKeys bool
	}{
		{name: "Entra ID", caller: standin.Responder},
		{name: "access key", env: []string{"ARM_ACCESS_KEY=" + standin.AccessKey}, caller: standin.KeyHolder},
		{name: "SAS", env: []string{"ARM_SAS_TOKEN=?sv=2022-11-02&sp=rl&sig=c2ln"}, caller: standin.KeyHolder},
		{name: "listed key", env: []string{"ARM_USE_AZUREAD="}, caller: standin.KeyHolder, listKeys: true},
		{name: "a reader who may not list keys", env: []string{"ARM_USE_AZUREAD="}, fault: true, caller: standin.Responder, listKeys: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.setenv(test.env...)
			if test.fault {
				f.lab.Deny(standin.Responder, standin.GroupID(standin.StateGroup))
			}
			wantWhole(t, f.collect())
			listed := false
			for _, r := range f.lab.Requests() {
				listed = listed || strings.HasSuffix(r.Path, "/listKeys")
				if r.API == standin.APIBlob && r.Caller != test.caller {
					t.Errorf("%s came from %s", r, r.Caller)
				}
			}
			if listed != test.listKeys {
				t.Errorf("listKeys was sent: %v", listed)
			}
		})
	}
}

func TestTheLeaseDecidesWhetherTheStateIsLocked(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name string
		edit func(*standin.Blob)
		held bool
		who  string
	}{
		{"lease and record", func(*standin.Blob) {}, true, "runner@agent"},
		{"lease alone", func(b *standin.Blob) { b.Metadata = nil }, true, ""},
		{"record alone", func(b *standin.Blob) { b.LeaseID, b.Broken = "", true }, false, ""},
		{"empty blob", func(b *standin.Blob) { b.Data = nil }, true, "runner@agent"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.lab.Lock(blob, "runner@agent", time.Now())
			f.lab.EditBlob(blob, test.edit)
			if c := f.collect(); c.Lock == nil || c.Lock.Held != test.held || c.Lock.Who != test.who || len(c.Gaps) > 0 {
				t.Errorf("lock %+v; gaps %+v", c.Lock, c.Gaps)
			}
		})
	}
}

func TestAWriterDuringTheRoundShows(t *testing.T) {
	f := newFixture(t)
	f.lab.Inject(standin.Fault{Kind: standin.Watch, Reads: true, API: standin.APIActivityLog, Times: 1, Then: func() {
		f.setState(blob, lineage, 5)
		f.lab.Lock(blob, "someone@laptop", time.Now())
	}})
	c := f.collect()
	if c.State.Serial != 4 || c.Collection.StateAtEnd.Serial != 5 || c.Lock.Who != "someone@laptop" {
		t.Errorf("snapshot %d, at the end %+v, lock %+v", c.State.Serial, c.Collection.StateAtEnd, c.Lock)
	}
}

func TestAWrongWorkspaceCreatesNothingAndShowsItsSiblings(t *testing.T) {
	f := newFixture(t)
	f.setState(blob+"env:prod", "prod-lineage", 9)
	f.setState(blob+".backup", "not-a-workspace", 1)
	f.setenv("TF_WORKSPACE=typo")
	blobs := f.lab.BlobNames()
	c := f.collect()
	want := []model.Sibling{{Workspace: "default", Stamp: model.Stamp{Lineage: lineage, Serial: 4}}, {Workspace: "prod", Stamp: model.Stamp{Lineage: "prod-lineage", Serial: 9}}}
	if !c.State.Missing || !slices.Equal(c.Collection.Siblings, want) || !slices.Equal(f.lab.BlobNames(), blobs) {
		t.Errorf("state %+v, siblings %+v, blobs %v", c.State, c.Collection.Siblings, f.lab.BlobNames())
	}
}

func TestAMissingContainerIsNoEmptyState(t *testing.T) {
	f := newFixture(t)
	f.options.BackendConfig = []string{"container_name=typo"}
	wantWhole(t, f.collect(), model.SourceState, model.SourceLock)
}

func TestALocalStateAndItsLock(t *testing.T) {
	f := newFixture(t)
	f.write("main.tf", "terraform {}\n")
	f.write(".terraform/environment", "prod")
	f.write("terraform.tfstate.d/prod/terraform.tfstate", stateText(lineage, 4))
	f.write("terraform.tfstate.d/prod/.terraform.tfstate.lock.info", `{"ID":"1234","Operation":"OperationTypeApply","Who":"me@here"}`)
	f.write("terraform.tfstate", stateText("other", 1))
	f.write("errored.tfstate", stateText(lineage, 5))
	c := f.collect()
	wantWhole(t, c)
	if c.Lock.ID != "1234" || len(c.Collection.Siblings) != 1 || c.Errored == nil || c.Errored.Serial != 5 {
		t.Errorf("lock %+v, siblings %+v, errored %+v", c.Lock, c.Collection.Siblings, c.Errored)
	}
}

func TestABackendThatCannotBeReadSafelyTakesAFile(t *testing.T) {
	f := newFixture(t)
	f.write("main.tf", "terraform {\n  backend \"gcs\" {}\n}\n")
	c := f.collect()
	wantWhole(t, c, model.SourceState, model.SourceLock)
	if next := gapOf(c, model.SourceState).Next; !strings.Contains(next, "--state") {
		t.Errorf("the next step is %q", next)
	}
	f.options.StateFile = f.write("downloaded.tfstate", stateText(lineage, 4))
	wantWhole(t, f.collect(), model.SourceLock)
}
