//go:build e2e

package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"

	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// useAzurite moves the stack's blob storage to an Azurite of its own, and returns a client for it.
func (s *stack) useAzurite() *azblob.Client {
	s.t.Helper()
	cmd := s.Command(standin.Platform, tool(s.t, "azurite-blob"),
		"--blobHost", "127.0.0.1", "--blobPort", "0", "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	cmd.Dir, cmd.Env = s.Root, append(cmd.Env, "AZURITE_ACCOUNTS="+standin.StateAccount+":"+standin.AccessKey)
	server := s.Launch(cmd)
	if !server.WaitFor("listens on") {
		s.t.Fatalf("Azurite did not start:\n%s", server.Output())
	}
	port, err := strconv.Atoi(regexp.MustCompile(`listens on \S+:(\d+)`).FindStringSubmatch(server.Output())[1])
	must(s.t, err)
	s.Lab.ForwardBlobs(port)
	s.Env = append(s.Env, "ARM_USE_AZUREAD=false", "ARM_ACCESS_KEY="+standin.AccessKey)

	key, err := azblob.NewSharedKeyCredential(standin.StateAccount, standin.AccessKey)
	must(s.t, err)
	client, err := azblob.NewClientWithSharedKeyCredential(standin.StateURL, key, &azblob.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: s.Lab.Client()}})
	must(s.t, err)
	_, err = client.CreateContainer(s.t.Context(), standin.StateContainer, nil)
	must(s.t, err)
	return client
}

// Azurite is Microsoft's own imitation of blob storage, and checks signatures, as the stand-in does not.
func TestDiagnoseReadsTheStateAndItsLeaseFromAzurite(t *testing.T) {
	t.Parallel()
	s := layOut(t, newLab(t), mainTF(labNetwork))
	blob := s.useAzurite().ServiceClient().NewContainerClient(standin.StateContainer).NewBlobClient(s.Key)
	must(t, s.Init())
	s.group("rg-lab")
	s.failApply(standin.Fault{Kind: standin.Hang})
	s.Lab.Lift()
	before, err := blob.GetProperties(t.Context(), nil)
	must(t, err)

	// The run died at its first write, so nothing in its log shows who it was.
	d, _ := s.diagnoseReadOnly("--identity", standin.Pipeline.ObjectID())

	after, err := blob.GetProperties(t.Context(), nil)
	must(t, err)
	if *after.ETag != *before.ETag || *after.LeaseState != "leased" {
		t.Errorf("the blob went from ETag %s to %s, and its lease is %s", *before.ETag, *after.ETag, *after.LeaseState)
	}
	if d.Verdict != model.VerdictImport || len(d.Imports) != 1 {
		t.Errorf("%s with imports %v, want one import: %s", d.Verdict, d.Imports, d.Headline)
	}
	unlock := slices.IndexFunc(d.Steps, func(step model.Step) bool { return strings.Contains(step.Command, "force-unlock") })
	if unlock < 0 {
		t.Fatalf("no step releases the lock: %+v", d.Steps)
	}
	must(t, s.Shell(d.Steps[unlock].Command).Err())
}
