package signin_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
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

func identify(t *testing.T, env environ.Env) (signin.Identity, error) {
	t.Helper()
	session, err := signin.Open(t.Context(), signin.Settings{Env: env}, time.Minute)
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
		"GitHub":           {signin.OIDC, []string{"ARM_USE_OIDC=true", "ACTIONS_ID_TOKEN_REQUEST_URL=" + l.OIDCRequestURL(), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job"}},
		"Azure Pipelines":  {signin.OIDC, []string{"ARM_USE_OIDC=true", "SYSTEM_OIDCREQUESTURI=" + l.OIDCRequestURL(), "SYSTEM_ACCESSTOKEN=job", "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID=c"}},
	}
	if runtime.GOOS != "windows" {
		az := file(t, "az", "#!/bin/sh\necho '{\"accessToken\":\""+standin.Responder.Token()+"\"}'\n")
		test := tests["secret"]
		test.method, test.env = signin.CLI, []string{"ARM_USE_CLI=", "ARM_USE_OIDC=true", "PATH=" + filepath.Dir(az)}
		tests["az, where OIDC has no token"] = test
	}
	for name, test := range tests {
		want := signin.Identity{Method: test.method, ObjectID: standin.Responder.ObjectID(), Tenant: standin.Tenant}
		if got, err := identify(t, env.With(test.env...)); err != nil || got != want {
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
		_, err := identify(t, env.With(more...))
		if !strings.Contains(usererr.Hint(err), hint) || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v, and the step %q; want one with %q", err, usererr.Hint(err), hint)
		}
	}
}

func TestAManagedIdentityIsUsedOnlyWhenTheEnvironmentAsks(t *testing.T) {
	unasked := signin.Settings{Block: map[string]string{"use_msi": "true"}, Env: environ.Env{"MSI_ENDPOINT=set"}}
	asked := signin.Settings{Env: environ.Env{"ARM_USE_MSI=true"}}
	if unasked.Method() != signin.CLI || asked.Method() != signin.ManagedIdentity {
		t.Errorf("got %s and %s", unasked.Method(), asked.Method())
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
