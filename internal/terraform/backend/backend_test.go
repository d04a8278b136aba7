package backend_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDetect(t *testing.T) {
	const block = "terraform {\r\n  backend \"azurerm\" {\r\n    key = \"declared\"\r\n  }\r\n}\r\n"
	const record = `{"version":3,"backend":{"type":"azurerm","config":{"key":"recorded","container_name":null}}}`
	partial := filepath.Join(folder(t, map[string]string{"prod.tfbackend": "\ufeffkey = \"file\""}), "prod.tfbackend")
	tests := []struct {
		files     map[string]string
		env       environ.Env
		overrides []string
		want      string
	}{
		{files: map[string]string{"main.tf": ""}, want: "local "},
		{files: map[string]string{"main.tf": block}, want: "azurerm declared"},
		{files: map[string]string{"main.tf.json": `{"terraform":{"backend":{"s3":{"key":"json"}}}}`}, want: "s3 json"},
		{files: map[string]string{"main.tf": block, "a_override.tf": strings.Replace(block, "declared", "override", 1)}, want: "azurerm override"},
		{files: map[string]string{"main.tf": block, ".terraform/terraform.tfstate": record}, want: "azurerm recorded"},
		{files: map[string]string{"main.tf": block, "data/terraform.tfstate": record}, env: environ.Env{"TF_DATA_DIR=data"}, want: "azurerm recorded"},
		{files: map[string]string{"main.tf": block, ".terraform/terraform.tfstate": record}, overrides: []string{"key=a=b"}, want: "azurerm a=b"},
		{files: map[string]string{"main.tf": block}, overrides: []string{partial}, want: "azurerm file"},
	}
	for _, test := range tests {
		c, err := backend.Detect(folder(t, test.files), test.env, test.overrides)
		if got := c.Type + " " + c.Model().Key; err != nil || got != test.want {
			t.Errorf("got %q, %v; want %q", got, err, test.want)
		}
	}
}

// puller stands in for the binary, and notes what it pulled.
type puller struct{ pulled bool }

func (*puller) Workspaces(context.Context) ([]string, error) { return []string{"default", "prod"}, nil }
func (*puller) Close() error                                 { return nil }
func (p *puller) Pull(context.Context, string) ([]byte, error) {
	p.pulled = true
	return []byte("\n"), nil
}

func TestStatePullRunsOnlyWhereItWritesNothing(t *testing.T) {
	for target, want := range map[string]bool{
		"s3 default": true, "s3 prod": true, "s3 typo": false, "pg prod": true, "pg typo": false, "http default": true,
		"consul default": true, "consul prod": false, "gcs default": false, "kubernetes prod": false,
	} {
		kind, workspace, _ := strings.Cut(target, " ")
		var p puller
		reader, err := backend.Open(t.Context(), backend.Target{
			Config: backend.Config{Type: kind, Record: `{"backend":{"config":{}}}`}, Workspace: workspace,
			Runner: func(_ context.Context, record model.Value, env environ.Env) (backend.Runner, error) {
				if kind == "pg" && (!record.At("backend.config.skip_table_creation").IsTrue() || !strings.Contains(env.Get("PGOPTIONS"), "read_only=on")) {
					t.Errorf("pg may write: %s, %v", record, env)
				}
				return &p, nil
			},
		})
		if err == nil {
			if snapshot, _ := reader.Read(t.Context()); snapshot.Lock != "" || len(snapshot.State) > 0 {
				t.Errorf("%s: blank output is no state, and says nothing of the lock: %+v", target, snapshot)
			}
		}
		if p.pulled != want || !want && usererr.Hint(err) == "" {
			t.Errorf("%s: pulled %v, %v", target, p.pulled, err)
		}
	}
}

// The server is constructed from the API's documented shapes.
func TestHCPTerraformIsReadThroughItsAPI(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.Path + " " + r.Header.Get("Authorization") {
		case "GET /.well-known/terraform.json ":
			fmt.Fprint(w, `{"modules.v1":"/v1/modules/","tfe.v2":"/tfe/v2/"}`)
		case "GET /tfe/v2/organizations/org/workspaces/app-prod Bearer saved":
			fmt.Fprint(w, `{"data":{"id":"ws-1","attributes":{"locked":true},"relationships":{"locked-by":{"data":{"id":"run-7"}}}}}`)
		case "GET /tfe/v2/workspaces/ws-1/current-state-version Bearer saved":
			fmt.Fprintf(w, `{"data":{"attributes":{"hosted-state-download-url":"https://%s/state"}}}`, r.Host)
		case "GET /state Bearer saved":
			fmt.Fprint(w, `{"version":4,"serial":3,"lineage":"l"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	dir := folder(t, map[string]string{
		"ca.pem":                             string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		".terraform.d/credentials.tfrc.json": fmt.Sprintf(`{"credentials":{%q:{"token":"saved"}}}`, host),
		"main.tf":                            fmt.Sprintf("terraform {\n backend \"remote\" {\n hostname = %q\n organization = \"org\"\n workspaces { prefix = \"app-\" }\n }\n}\n", host),
	})
	env := environ.Env{"HOME=" + dir, "SSL_CERT_FILE=" + filepath.Join(dir, "ca.pem")}
	config, _ := backend.Detect(dir, env, nil)
	read := func(workspace string) (backend.Snapshot, error) {
		reader, err := backend.Open(t.Context(), backend.Target{Config: config, Workspace: workspace, Env: env})
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		return reader.Read(t.Context())
	}
	snapshot, err := read("prod")
	if stamp, _ := snapshot.Stamp(); err != nil || stamp.Serial != 3 || snapshot.Lock.Get("Who").Text() != "run-7" {
		t.Errorf("got %+v, %v", snapshot, err)
	}
	if _, err := read("typo"); usererr.Hint(err) == "" {
		t.Errorf("a workspace that is not found may only be hidden, and is no empty state: %v", err)
	}
}

func TestHCPTokenIsFoundWhereEitherToolKeepsIt(t *testing.T) {
	const host, saved = "tfe.my-org.example", "credentials \"TFE.my-org.example\" {\n  token = \"right\"\n}\n"
	for _, file := range []string{".terraformrc", ".tofurc", ".terraform.d/work.tfrc", "opentofu/tofurc", "tofu.rc"} {
		dir := folder(t, map[string]string{file: saved})
		env := environ.Env{"HOME=" + dir, "XDG_CONFIG_HOME=" + dir, "APPDATA=" + dir}
		if got, other := backend.HCPToken(env, host), backend.HCPToken(env, "app.example"); got != "right" || other != "" {
			t.Errorf("%s gave %q, and %q for another host", file, got, other)
		}
		if got := backend.HCPToken(env.With("TF_TOKEN_tfe_My__org_example=first"), host); got != "first" {
			t.Errorf("the variable must win over %s, got %q", file, got)
		}
	}
}

func TestTheHTTPBackendIsReadWithOneGET(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case r.Method != http.MethodGet || user+password != "cipass":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/prod":
			fmt.Fprint(w, "state")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	read := func(path, password string) (string, error) {
		config := backend.Config{Type: "http", Settings: map[string]string{"address": server.URL + path, "username": "ci"}}
		reader, err := backend.Open(t.Context(), backend.Target{Config: config, Env: environ.Env{"TF_HTTP_PASSWORD=" + password}})
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		snapshot, err := reader.Read(t.Context())
		return string(snapshot.State), err
	}
	for path, want := range map[string]string{"/prod": "state", "/new": ""} {
		if got, err := read(path, "pass"); got != want || err != nil {
			t.Errorf("%s gave %q, %v", path, got, err)
		}
	}
	if _, err := read("/prod", "wrong"); usererr.Hint(err) == "" {
		t.Errorf("a refusal is no empty state: %v", err)
	}
}
