package signin_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"tftriage/internal/azure/signin"
	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/lab/standin"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func certificate(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// labEnv points at a stand-in, with a client ID and no credential.
func labEnv(t *testing.T) (*standin.Lab, environ.Env) {
	t.Helper()
	l, err := standin.Start()
	must(t, err)
	t.Cleanup(func() {
		if outside := l.TurnedAway(); len(outside) > 0 {
			t.Errorf("requests left the lab: %v", outside)
		}
		l.Close()
	})
	return l, environ.Env(l.Env(standin.Responder, file(t, "ca.pem", string(l.CA())))).Without("ARM_CLIENT_SECRET")
}

func identify(t *testing.T, env environ.Env, block map[string]string) (signin.Identity, error) {
	t.Helper()
	session, err := signin.Open(t.Context(), signin.Settings{Env: env, Block: block}, time.Minute)
	must(t, err)
	defer session.Close()
	return session.Identity(t.Context())
}

func TestEachWayToSignIn(t *testing.T) {
	l, env := labEnv(t)
	cert := certificate(t)
	tests := map[string]struct {
		method signin.Method
		env    []string
	}{
		"secret":           {signin.Secret, []string{"ARM_CLIENT_SECRET=" + standin.ClientSecret}},
		"secret file":      {signin.Secret, []string{"ARM_CLIENT_SECRET_FILE_PATH=" + file(t, "secret", standin.ClientSecret+"\r\n")}},
		"certificate":      {signin.Certificate, []string{"ARM_CLIENT_CERTIFICATE=" + base64.StdEncoding.EncodeToString([]byte(cert))}},
		"certificate file": {signin.Certificate, []string{"ARM_CLIENT_CERTIFICATE_PATH=" + file(t, "cert.pem", cert)}},
		"token":            {signin.OIDC, []string{"ARM_USE_OIDC=true", "ARM_OIDC_TOKEN=" + standin.OIDCToken}},
		"workload":         {signin.OIDC, []string{"ARM_USE_AKS_WORKLOAD_IDENTITY=true", "AZURE_FEDERATED_TOKEN_FILE=" + file(t, "token", standin.OIDCToken)}},
		"managed identity": {signin.ManagedIdentity, []string{"ARM_USE_MSI=true", "ARM_MSI_ENDPOINT=" + l.IdentityURL("2019-08-01"), "ARM_MSI_API_VERSION=2019-08-01"}},
		"backend's host":   {signin.Secret, []string{"ARM_CLIENT_SECRET=" + standin.ClientSecret, "ARM_METADATA_HOSTNAME="}},
		"GitHub":           {signin.OIDC, []string{"ARM_USE_OIDC=true", "ACTIONS_ID_TOKEN_REQUEST_URL=" + l.OIDCRequestURL(), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job"}},
		"Azure Pipelines":  {signin.OIDC, []string{"ARM_USE_OIDC=true", "SYSTEM_OIDCREQUESTURI=" + l.OIDCRequestURL(), "SYSTEM_ACCESSTOKEN=job", "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID=c"}},
	}
	for name, test := range tests {
		want := signin.Identity{Method: test.method, ObjectID: standin.Responder.ObjectID()}
		if got, err := identify(t, env.With(test.env...), nil); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAFailureSaysWhatToCheck(t *testing.T) {
	_, env := labEnv(t)
	for hint, more := range map[string][]string{
		"ARM_CLIENT_SECRET":               {"ARM_CLIENT_SECRET=canary-secret"},
		"ARM_TENANT_ID":                   {"ARM_CLIENT_SECRET=canary-secret", "ARM_TENANT_ID="},
		"id-token: write":                 {"ARM_USE_OIDC=true"},
		"az login":                        {"ARM_USE_CLI=true"},
		"unset ARM_USE_CLI":               nil,
		"ARM_CLIENT_CERTIFICATE_PASSWORD": {"ARM_CLIENT_CERTIFICATE_PATH=" + file(t, "cert.pfx", "canary")},
	} {
		_, err := identify(t, env.With(more...), nil)
		if !strings.Contains(usererr.Hint(err), hint) || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v, and the step %q; want one with %q", err, usererr.Hint(err), hint)
		}
	}
}

func TestAzTakesOverWhereTheProviderWouldUseIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for az is a shell script")
	}
	l, env := labEnv(t)
	l.SetConditions(standin.Conditions{CloudShell: true})
	path := filepath.Dir(file(t, "az", standin.AzScript)) + string(os.PathListSeparator) + os.Getenv("PATH")
	// The managed identity's endpoint is the lab's, and refuses the default API version.
	env = env.With("ARM_USE_CLI=", "PATH="+path, "ARM_MSI_ENDPOINT="+l.IdentityURL("none"))
	for name, more := range map[string][]string{
		"OIDC with no client ID":            {"ARM_USE_OIDC=true", "ARM_CLIENT_ID=", "ARM_OIDC_TOKEN=" + standin.OIDCToken},
		"OIDC with no SYSTEM_ACCESSTOKEN":   {"ARM_USE_OIDC=true", "SYSTEM_OIDCREQUESTURI=" + l.OIDCRequestURL()},
		"a secret with no tenant":           {"ARM_CLIENT_SECRET=unused", "ARM_TENANT_ID="},
		"a tenant alone, as in Cloud Shell": {"ARM_SUBSCRIPTION_ID="},
	} {
		if got, err := identify(t, env.With(more...), nil); err != nil || got.Method != signin.CLI || got.ObjectID != standin.OnCall.ObjectID() {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for version, want := range map[string]signin.Method{"2018-02-01": signin.ManagedIdentity, "none": signin.CLI} {
		if got, err := identify(t, env, map[string]string{"use_msi": "true", "msi_endpoint": l.IdentityURL(version)}); err != nil || got.Method != want {
			t.Errorf("use_msi in a block: got %+v, %v; want %s", got, err, want)
		}
	}
}

func TestAFailureGivesTheCommandThatSignsIn(t *testing.T) {
	_, env := labEnv(t)
	_, err := identify(t, env.With("ARM_USE_CLI=true"), nil)
	if failed, ok := errors.AsType[*signin.Error](err); !ok || strings.Join(failed.Command(), " ") != "az login --tenant "+standin.Tenant {
		t.Errorf("got %v", err)
	}
}

// Opening a known cloud sends nothing.
func TestSovereignClouds(t *testing.T) {
	for name, suffix := range map[string]string{"": "core.windows.net", "USGovernment": "core.usgovcloudapi.net", "china": "core.chinacloudapi.cn", "mars": ""} {
		session, err := signin.Open(t.Context(), signin.Settings{Env: environ.Env{"ARM_ENVIRONMENT=" + name}}, time.Minute)
		if (err != nil) != (suffix == "") || err == nil && session.Cloud.StorageSuffix != suffix {
			t.Errorf("%q gave %+v, %v", name, session, err)
		}
	}
}
