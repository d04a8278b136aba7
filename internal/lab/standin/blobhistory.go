package standin

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// BlobCopy is a version or a snapshot of a blob.
type BlobCopy struct {
	Data     []byte
	Metadata map[string]string
	// At is when the copy was made, and also its name. Modified is when its content or metadata was written.
	At, Modified time.Time
	Snapshot     bool
}

func (b *Blob) keepCopy(at time.Time, snapshot bool) {
	b.History = append(b.History, BlobCopy{Data: b.Data, Metadata: maps.Clone(b.Metadata), At: at, Modified: b.Modified, Snapshot: snapshot})
}

// written notes a change of a blob's content or metadata. With versioning on, each makes a version.
func (l *Lab) written(b *Blob) {
	b.touch(l.now())
	if l.conditions.BlobVersions {
		b.keepCopy(b.Modified, false)
	}
}

// copyOf answers a read of one version or snapshot.
func (b *Blob) copyOf(c *call) response {
	for _, past := range b.History {
		if name := timestamp(past.At); past.Snapshot && name == c.query.Get("snapshot") || !past.Snapshot && name == c.query.Get("versionid") {
			return (&Blob{Data: past.Data, Metadata: past.Metadata, ETag: b.ETag, Created: b.Created, Modified: past.Modified}).download(c)
		}
	}
	return storageError(http.StatusNotFound, "BlobNotFound", "The specified blob does not exist.")
}

type listedBlob struct {
	Name         string
	Snapshot     string `xml:",omitempty"`
	VersionID    string `xml:"VersionId,omitempty"`
	LastModified string `xml:"Properties>Last-Modified"`
	ETag         string `xml:"Properties>Etag"`
	Length       int    `xml:"Properties>Content-Length"`
	MD5          string `xml:"Properties>Content-MD5"`
	LeaseStatus  string `xml:"Properties>LeaseStatus,omitempty"`
	LeaseState   string `xml:"Properties>LeaseState,omitempty"`
	Metadata     struct{ Entries []listedMetadata }
}

type listedMetadata struct {
	XMLName xml.Name
	Value   string `xml:",chardata"`
}

// entries returns what a listing shows of a blob: its copies that were asked for, then the blob
// itself, unless that is already there as its newest version.
func (b *Blob) entries(name, include string) (entries []listedBlob) {
	describe := func(past BlobCopy) listedBlob {
		sum := md5.Sum(past.Data)
		entry := listedBlob{
			Name: name, LastModified: past.Modified.UTC().Format(http.TimeFormat), ETag: b.ETag,
			Length: len(past.Data), MD5: base64.StdEncoding.EncodeToString(sum[:]),
		}
		for _, key := range slices.Sorted(maps.Keys(past.Metadata)) {
			if strings.Contains(include, "metadata") {
				entry.Metadata.Entries = append(entry.Metadata.Entries, listedMetadata{xml.Name{Local: key}, past.Metadata[key]})
			}
		}
		return entry
	}
	versioned := false
	for _, past := range b.History {
		switch entry := describe(past); {
		case past.Snapshot && strings.Contains(include, "snapshots"):
			entry.Snapshot = timestamp(past.At)
			entries = append(entries, entry)
		case !past.Snapshot && strings.Contains(include, "versions"):
			entry.VersionID, versioned = timestamp(past.At), past.At.Equal(b.Modified)
			entries = append(entries, entry)
		}
	}
	if versioned {
		return entries
	}
	current := describe(BlobCopy{Data: b.Data, Metadata: b.Metadata, Modified: b.Modified})
	current.LeaseStatus, current.LeaseState = b.leaseState()
	return append(entries, current)
}

func (l *Lab) listBlobs(c *call, container string) response {
	var listing struct {
		XMLName    xml.Name     `xml:"EnumerationResults"`
		Blobs      []listedBlob `xml:"Blobs>Blob"`
		NextMarker string
	}
	for _, name := range l.blobNames(container) {
		if !strings.HasPrefix(name, c.query.Get("prefix")) || name < c.query.Get("marker") {
			continue
		}
		if len(listing.Blobs) >= l.pageSize(5000) {
			listing.NextMarker = name
			break
		}
		listing.Blobs = append(listing.Blobs, l.world.Blobs[container+name].entries(name, c.query.Get("include"))...)
	}
	return xmlResponse(http.StatusOK, listing)
}
