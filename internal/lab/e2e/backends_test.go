//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// objectStore is as much of S3, and of a server for the http backend, as one workspace needs.
type objectStore struct {
	mu      sync.Mutex
	objects map[string][]byte
	writes  int
}

func (o *objectStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	body, stored := o.objects[r.URL.Path]
	switch {
	case r.Method == http.MethodDelete:
		o.writes++
		delete(o.objects, r.URL.Path)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		o.writes++
		o.objects[r.URL.Path], _ = io.ReadAll(r.Body)
	case r.URL.Query().Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
	case stored:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	default:
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	}
}

func (o *objectStore) written() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.writes
}

func TestBackendsWhoseLockCannotBeRead(t *testing.T) {
	t.Parallel()
	for kind, settings := range map[string]string{
		"http": `address = "%s/app"`,
		"s3": `endpoints = { s3 = %q }
			bucket = "states"
			key = "app.tfstate"
			region = "eu-west-1"
			access_key = "lab"
			secret_key = "not-a-real-secret-key"
			use_lockfile = true
			use_path_style = true
			skip_s3_checksum = true
			skip_credentials_validation = true
			skip_requesting_account_id = true
			skip_metadata_api_check = true`,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			store := &objectStore{objects: map[string][]byte{}}
			server := httptest.NewServer(store)
			defer server.Close()
			s := newStack(t, rig.Spec{Env: []string{"AWS_EC2_METADATA_DISABLED=true"}, Files: map[string]string{
				"main.tf":     stackNetwork + `resource "terraform_data" "recorded" {}`,
				"versions.tf": rig.Versions(rig.Current(), fmt.Sprintf("  backend %q {\n%s\n}\n", kind, fmt.Sprintf(settings, server.URL))),
			}})
			s.group("rg-stack")
			s.failApply(standin.Fault{Kind: standin.Conflict, Match: "virtualNetworks/vnet-stack"})

			before := store.written()
			r := diagnosed(s, model.VerdictRerun)
			if after := store.written(); after != before || before == 0 {
				t.Errorf("the apply made %d writes, and the diagnosis %d", before, after-before)
			}
			if r.d.SafeToRerun || r.d.Steps[0].Kind != model.StepConfirmFree {
				t.Fatalf("%s %+v", r.d.Headline, r.d.Steps)
			}
			must(t, s.Shell(r.d.Steps[0].Command).Err())
			if r.d, _ = s.diagnose(r.dir, "--collect"); !r.d.SafeToRerun {
				t.Fatalf("%s %+v", r.d.Headline, r.d.Gates)
			}
			r.followSteps()
		})
	}
}
