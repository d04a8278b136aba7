package backend

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
	"golang.org/x/sync/errgroup"

	"tftriage/internal/azure/armread"
	"tftriage/internal/model"
	"tftriage/internal/terraform/state"
)

// Only the newest versions are read: at most versionLimit of them, and versionByteLimit bytes in all.
const (
	versionLimit     = 30
	versionByteLimit = 64 << 20
)

// blobVersion is one version or snapshot of the state's blob, as a listing shows it.
type blobVersion struct {
	model.StateVersion
	version, snapshot string
	// content is equal for versions with the same bytes.
	content string
	size    int64
}

// Versions returns the newest versions and snapshots of a state in blob storage, oldest first. It
// returns none for another backend, and where the storage account keeps neither.
func Versions(ctx context.Context, reader Reader) ([]model.StateVersion, error) {
	b, ok := reader.(*blobReader)
	if !ok {
		return nil, nil
	}
	listed, err := b.listVersions(ctx, true)
	if status, _ := armread.Status(err); status == http.StatusBadRequest {
		listed, err = b.listVersions(ctx, false) // an account with a hierarchical namespace has no versions
	}
	if err != nil || !slices.ContainsFunc(listed, func(v blobVersion) bool { return v.version+v.snapshot != "" }) {
		return nil, err
	}
	listed = significant(listed)
	versions := make([]model.StateVersion, len(listed))
	var group errgroup.Group
	group.SetLimit(4)
	for i, v := range listed {
		group.Go(func() (err error) {
			versions[i], err = b.readVersion(ctx, v)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err // a history with a hole would misstate what happened under each lock
	}
	return versions, nil
}

func (b *blobReader) listVersions(ctx context.Context, versions bool) (all []blobVersion, err error) {
	name := b.name(b.Workspace)
	include := container.ListBlobsInclude{Versions: versions, Snapshots: true, Metadata: true}
	for pager := b.container.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &name, Include: include}); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, b.explain(err)
		}
		if page.Segment == nil {
			continue
		}
		for _, item := range page.Segment.BlobItems {
			if item == nil || item.Properties == nil {
				continue
			} else if deref(item.Name) != name {
				return all, nil // names come in order, and the other workspaces' follow this one
			}
			all = append(all, describeVersion(item))
		}
	}
	return all, nil
}

func describeVersion(item *container.BlobItem) blobVersion {
	p := item.Properties
	v := blobVersion{version: deref(item.VersionID), snapshot: deref(item.Snapshot), size: deref(p.ContentLength)}
	v.content = cmp.Or(string(p.ContentMD5), string(deref(p.ETag)))
	// A version's ID is the exact time at which it was written.
	if v.At, _ = time.Parse(time.RFC3339, v.version); v.At.IsZero() {
		v.At = deref(p.LastModified).UTC()
	}
	// A version has no lease, but its metadata has the lock that was held when it was written.
	if record := blobLock(to.Ptr(lease.StatusTypeLocked), item.Metadata); record != lockNoRecord {
		v.Lock, _ = state.ParseLock(string(record)) // a damaged record counts as no record
	}
	return v
}

func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// significant keeps the newest versions that change the state or begin an apply. The rest are noise: every plan adds two
// versions, by taking and releasing the lock.
func significant(all []blobVersion) []blobVersion {
	slices.SortStableFunc(all, func(a, b blobVersion) int { return a.At.Compare(b.At) })
	var kept []blobVersion
	var bytes int64
	for i, v := range slices.Backward(all) {
		if i > 0 && v.content == all[i-1].content {
			lock, before := deref(v.Lock), deref(all[i-1].Lock)
			if lock.ID == "" || lock.ID == before.ID || lock.Operation == "OperationTypePlan" {
				continue
			}
		}
		if bytes += v.size; len(kept) == versionLimit || bytes > versionByteLimit {
			break
		}
		kept = append(kept, v)
	}
	slices.Reverse(kept)
	return kept
}

func (b *blobReader) readVersion(ctx context.Context, v blobVersion) (model.StateVersion, error) {
	client, err := b.container.NewBlobClient(b.name(b.Workspace)), error(nil)
	if v.snapshot != "" {
		client, err = client.WithSnapshot(v.snapshot)
	} else if v.version != "" {
		client, err = client.WithVersionID(v.version)
	}
	if err != nil {
		return v.StateVersion, err
	}
	snapshot, err := b.fetch(ctx, client, 0)
	if err != nil {
		return v.StateVersion, err
	}
	parsed, err := state.Parse(string(snapshot.State))
	if err != nil {
		return v.StateVersion, err
	}
	v.Stamp = parsed.Stamp
	for _, object := range parsed.Objects {
		v.Objects = append(v.Objects, model.Object{Slot: object.Slot, ID: strings.Clone(object.ID), Tainted: object.Tainted})
	}
	return v.StateVersion, nil
}
