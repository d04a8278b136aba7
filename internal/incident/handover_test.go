package incident

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/collect"
)

func TestABundlesSettingsFollowTheNewCheckoutAndRunNothing(t *testing.T) {
	want := collect.Options{
		Dir: "/mine", Workspace: "prod", VarFiles: []string{filepath.FromSlash("../envs/prod.tfvars")}, BackendConfig: []string{"backend.hcl", "key=a/b"},
	}
	for _, sent := range []collect.Options{
		{Dir: "/theirs/net", VarFiles: []string{"/theirs/envs/prod.tfvars"}, BackendConfig: []string{"/theirs/net/backend.hcl", "key=a/b"}},
		{Dir: `C:\theirs\net`, VarFiles: []string{`C:\theirs\envs\prod.tfvars`}, BackendConfig: []string{`C:\theirs\net\backend.hcl`, "key=a/b"}},
	} {
		sent.Workspace, sent.Binary, sent.AllowExec = "prod", "./their-program", true
		if diff := cmp.Diff(want, settingsHere(sent, "/mine")); diff != "" {
			t.Errorf("from %s:\n%s", sent.Dir, diff)
		}
	}
}
