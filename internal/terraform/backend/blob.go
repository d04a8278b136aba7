package backend

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
	"golang.org/x/sync/errgroup"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/signin"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// workspaceMark joins the key and a workspace's name, as in app.tfstateenv:prod.
const workspaceMark = "env:"

type blobReader struct {
	Target
	session   *signin.Session
	container *container.Client
}

func (b *blobReader) name(workspace string) string {
	if workspace == DefaultWorkspace {
		return b.Settings["key"]
	}
	return b.Settings["key"] + workspaceMark + workspace
}

func (b *blobReader) origin() string {
	return b.Settings["storage_account_name"] + "/" + b.Settings["container_name"] + "/" + b.name(b.Workspace)
}

func (b *blobReader) Read(ctx context.Context) (Snapshot, error) {
	return b.download(ctx, b.Workspace, 0)
}

func (b *blobReader) Peek(ctx context.Context) (Snapshot, error) { return b.head(ctx, b.Workspace) }

// head reads only the start of a state. If the lineage and the serial are not there, it reads the whole state.
func (b *blobReader) head(ctx context.Context, workspace string) (Snapshot, error) {
	snapshot, err := b.download(ctx, workspace, headSize)
	status, _ := armread.Status(err)
	if _, noStamp := snapshot.Stamp(); noStamp != nil || status == http.StatusRequestedRangeNotSatisfiable {
		return b.download(ctx, workspace, 0)
	}
	return snapshot, err
}

func (b *blobReader) download(ctx context.Context, workspace string, count int64) (Snapshot, error) {
	return b.fetch(ctx, b.container.NewBlobClient(b.name(workspace)), count)
}

// fetch gets the bytes, the lease and the lock's record in one answer, so they agree.
func (b *blobReader) fetch(ctx context.Context, client *blob.Client, count int64) (Snapshot, error) {
	snapshot := Snapshot{Origin: b.origin()}
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Count: count}}
	resp, err := client.DownloadStream(ctx, options)
	if err != nil {
		if _, code := armread.Status(armread.Explain(err)); code == "BlobNotFound" {
			snapshot.Lock = lockFree
			return snapshot, nil
		}
		return snapshot, b.explain(err)
	}
	body := resp.NewRetryReader(ctx, &blob.RetryReaderOptions{MaxRetries: 3})
	defer body.Close()
	data, err := readLimited(body)
	if err != nil {
		return snapshot, b.explain(err)
	}
	snapshot.State, snapshot.Lock = data, blobLock(resp.LeaseStatus, resp.Metadata)
	return snapshot, nil
}

// blobLock decides by the blob's lease. Lock metadata without a lease is left over from a lease that was broken.
func blobLock(status *lease.StatusType, metadata map[string]*string) model.Value {
	switch {
	case status == nil:
		return ""
	case *status != lease.StatusTypeLocked:
		return lockFree
	}
	for key, value := range metadata {
		if strings.EqualFold(key, "terraformlockid") && value != nil {
			record, _ := base64.StdEncoding.DecodeString(*value) // a damaged record counts as no record
			return lockInfo(record)
		}
	}
	return lockNoRecord
}

func (b *blobReader) explain(err error) error {
	err = armread.Explain(err)
	switch status, code := armread.Status(err); status {
	case http.StatusForbidden:
		step := map[string]string{
			"AuthorizationFailure": "run tftriage from a network that the storage account's firewall allows",
			"AuthenticationFailed": "check the backend's access key or SAS token, which may have expired",
		}[code]
		return usererr.New(cmp.Or(step, "get the Storage Blob Data Reader role on the container "+b.Settings["container_name"])+", or "+byHand,
			"reading %s: %w", b.origin(), err)
	case http.StatusNotFound:
		return usererr.New("check the backend's storage_account_name and container_name, or give them with --backend-config", "reading %s: %w", b.origin(), err)
	}
	return fmt.Errorf("reading %s: %w", b.origin(), err)
}

func (b *blobReader) Siblings(ctx context.Context) ([]model.Sibling, error) {
	names, err := b.otherWorkspaces(ctx)
	if err != nil {
		return nil, err
	}
	siblings := make([]model.Sibling, len(names))
	var group errgroup.Group
	group.SetLimit(8)
	for i, name := range names {
		group.Go(func() error {
			snapshot, err := b.head(ctx, name)
			siblings[i].Workspace = name
			siblings[i].Stamp, _ = snapshot.Stamp() // a blob that is not a state has no stamp, and is dropped below
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(siblings, func(s model.Sibling) bool { return s.Lineage == "" }), err
}

func (b *blobReader) otherWorkspaces(ctx context.Context) ([]string, error) {
	key := b.Settings["key"]
	page, err := b.container.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &key}).NextPage(ctx)
	if err != nil {
		return nil, b.explain(err)
	}
	if page.Segment == nil {
		return nil, nil
	}
	var names []string
	for _, item := range page.Segment.BlobItems {
		if item == nil || item.Name == nil {
			continue
		}
		name, ok := strings.CutPrefix(*item.Name, key+workspaceMark)
		if *item.Name == key {
			name, ok = DefaultWorkspace, true
		}
		if ok && name != b.Workspace && len(names) < siblingLimit {
			names = append(names, name)
		}
	}
	return names, nil
}

func (b *blobReader) Close() { b.session.Close() }
