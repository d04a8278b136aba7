package standin

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/google/uuid"
)

const lockMetadata = "terraformlockid"

// Lock takes a state's lock as a Terraform apply run by who (user@host) would, and returns its ID.
func (l *Lab) Lock(name, who string, created time.Time) string {
	id := uuid.NewString()
	l.EditBlob(name, func(b *Blob) {
		b.LeaseID, b.Broken = id, false
		b.Metadata[lockMetadata] = base64.StdEncoding.EncodeToString(encode(Object{
			"ID": id, "Operation": "OperationTypeApply", "Info": "", "Who": who, "Version": "1.15.5",
			"Created": created.UTC(), "Path": StateContainer + "/" + name,
		}))
	})
	return id
}

// LockInfo is Terraform's record of the lock, as JSON, or nil if the blob is not leased.
func (b Blob) LockInfo() []byte {
	info, err := base64.StdEncoding.DecodeString(b.Metadata[lockMetadata])
	if b.LeaseID == "" || err != nil {
		return nil
	}
	return info
}

// SetLockInfo replaces Terraform's record of the lock.
func (b *Blob) SetLockInfo(info []byte) {
	b.Metadata[lockMetadata] = base64.StdEncoding.EncodeToString(info)
}

func (b *Blob) leaseState() (status, state string) {
	switch {
	case b.LeaseID != "":
		return "locked", "leased"
	case b.Broken:
		return "unlocked", "broken"
	}
	return "unlocked", "available"
}

func (b *Blob) checkLease(id string) response {
	switch {
	case id == b.LeaseID:
		return response{}
	case id == "":
		return storageError(http.StatusPreconditionFailed, "LeaseIdMissing", "There is currently a lease on the blob and no lease ID was specified in the request.")
	case b.LeaseID == "":
		return storageError(http.StatusPreconditionFailed, "LeaseNotPresentWithBlobOperation", "There is currently no lease on the blob.")
	}
	return storageError(http.StatusPreconditionFailed, "LeaseIdMismatchWithBlobOperation", "The lease ID specified did not match the lease ID for the blob.")
}

// lease serves the lease operations. Every lease is infinite, as Terraform's are.
func (b *Blob) lease(c *call) response {
	action := c.header.Get("x-ms-lease-action")
	switch {
	case action == "acquire":
		proposed := cmp.Or(c.header.Get("x-ms-proposed-lease-id"), uuid.NewString())
		if b.LeaseID != "" && b.LeaseID != proposed {
			return storageError(http.StatusConflict, "LeaseAlreadyPresent", "There is already a lease present.")
		}
		b.LeaseID, b.Broken = proposed, false
		return response{status: http.StatusCreated}.with("x-ms-lease-id", proposed)
	case b.LeaseID == "":
		return storageError(http.StatusConflict, "LeaseNotPresentWithLeaseOperation", "There is currently no lease on the blob.")
	case action == "break":
		b.LeaseID, b.Broken = "", true
		return response{status: http.StatusAccepted}.with("x-ms-lease-time", "0")
	case c.header.Get("x-ms-lease-id") != b.LeaseID:
		return storageError(http.StatusConflict, "LeaseIdMismatchWithLeaseOperation", "The lease ID specified did not match the lease ID for the blob.")
	case action == "release":
		b.LeaseID = ""
	}
	return response{status: http.StatusOK}
}
