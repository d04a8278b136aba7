package standin

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Blob is a block blob with its lease.
type Blob struct {
	Data              []byte
	Metadata          map[string]string
	ETag, ContentType string
	Created, Modified time.Time
	// History holds its versions and snapshots, oldest first.
	History []BlobCopy
	// LeaseID is "" unless the blob is leased. Broken is true after a lease was broken.
	LeaseID string
	Broken  bool
}

func (b *Blob) touch(now time.Time) {
	// Versions are named by their time, so no two may share one.
	b.Created, b.Modified = cmp.Or(b.Created, now), later(now, b.Modified.Add(time.Microsecond))
	b.ETag = fmt.Sprintf(`"0x%X"`, uuid.New().ID())
}

func stateKey(name string) string { return StateAccount + "/" + StateContainer + "/" + name }

// Blob returns a copy of a blob in the state container, and whether it exists.
func (l *Lab) Blob(name string) (Blob, bool) {
	defer l.enter()()
	b := l.world.Blobs[stateKey(name)]
	if b == nil {
		return Blob{}, false
	}
	copied := *b
	copied.Data, copied.Metadata = slices.Clone(b.Data), maps.Clone(b.Metadata)
	return copied, true
}

// BlobNames lists the blobs of the state container.
func (l *Lab) BlobNames() []string {
	defer l.enter()()
	return l.blobNames(stateKey(""))
}

func (l *Lab) blobNames(container string) []string {
	var names []string
	for key := range l.world.Blobs {
		if name, inside := strings.CutPrefix(key, container); inside {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// EditBlob changes a blob in the state container, whatever its lease, and creates it if need be.
func (l *Lab) EditBlob(name string, edit func(*Blob)) {
	defer l.enter()()
	b := cmp.Or(l.world.Blobs[stateKey(name)], &Blob{Metadata: map[string]string{}})
	edit(b)
	l.written(b)
	l.world.Blobs[stateKey(name)] = b
}

// ForwardBlobs sends blob requests, still counted, to an Azurite on a loopback port.
func (l *Lab) ForwardBlobs(port int) {
	defer l.enter()()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + strconv.Itoa(port)})
	proxy.Transport = &http.Transport{}
	l.blobServer = proxy
}

func xmlResponse(status int, document any) response {
	data, _ := xml.Marshal(document) // only this package's own structs
	return response{status: status, body: append([]byte(xml.Header), data...)}.with("Content-Type", "application/xml")
}

func storageError(status int, code, message string) response {
	return xmlResponse(status, struct {
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
	}{Code: code, Message: message}).with("x-ms-error-code", code)
}

// newestBlobVersion is that of an account that has not had the latest upgrades, as many real ones have not.
const newestBlobVersion = "2025-11-05"

// storage serves the data plane of a storage account.
func (l *Lab) storage(c *call) response {
	account, _, _ := strings.Cut(c.host, ".")
	container, name, _ := strings.Cut(c.path[1:], "/")
	key := account + c.path
	b := l.world.Blobs[key]
	switch {
	case c.header.Get("x-ms-version") > newestBlobVersion:
		return storageError(http.StatusBadRequest, "InvalidHeaderValue", "The value for one of the HTTP headers is not in the correct format.")
	case c.query.Get("restype") == "service":
		return serviceProperties(c)
	case name == "" && c.query.Get("comp") != "list":
		return l.container(c, account, container)
	case !l.hasContainer(account, container):
		return noContainer()
	case name == "":
		return l.listBlobs(c, key+"/")
	case b == nil && (c.method != http.MethodPut || c.query.Has("comp")):
		return storageError(http.StatusNotFound, "BlobNotFound", "The specified blob does not exist.")
	case b == nil:
		b = &Blob{}
	}
	if match := c.header.Get("If-Match"); match != "" && match != "*" && match != b.ETag {
		return storageError(http.StatusPreconditionFailed, "ConditionNotMet", "The condition specified using HTTP conditional header(s) is not met.")
	}
	switch {
	case c.query.Has("snapshot") || c.query.Has("versionid"):
		return b.copyOf(c)
	case c.query.Get("comp") == "snapshot":
		b.keepCopy(l.now(), true)
		return response{status: http.StatusCreated}.with("x-ms-snapshot", timestamp(b.History[len(b.History)-1].At))
	case c.method == http.MethodGet || c.method == http.MethodHead:
		return b.download(c)
	case c.query.Get("comp") == "lease":
		return b.lease(c)
	}
	return l.changeBlob(c, key, b)
}

func serviceProperties(c *call) response {
	if c.method == http.MethodPut {
		return response{status: http.StatusAccepted}
	}
	return xmlResponse(http.StatusOK, struct {
		XMLName xml.Name `xml:"StorageServiceProperties"`
	}{})
}

func (l *Lab) hasContainer(account, container string) bool {
	suffix := strings.ToLower("/" + account + "/blobServices/default/containers/" + container)
	return account == StateAccount && container == StateContainer ||
		len(l.world.where(func(r *Resource) bool { return strings.HasSuffix(strings.ToLower(r.ID), suffix) })) > 0
}

func (l *Lab) changeBlob(c *call, key string, b *Blob) response {
	if refusal := b.checkLease(c.header.Get("x-ms-lease-id")); refusal.failed() {
		return refusal
	}
	status := http.StatusOK
	switch comp := c.query.Get("comp"); {
	case c.method == http.MethodDelete:
		delete(l.world.Blobs, key)
		return response{status: http.StatusAccepted}
	case comp == "":
		b.Data, b.ContentType, status = c.body, c.header.Get("x-ms-blob-content-type"), http.StatusCreated
		l.world.Blobs[key] = b
	case comp == "properties":
		return response{status: status}
	case comp != "metadata":
		return storageError(http.StatusBadRequest, "InvalidQueryParameterValue", "The lab does not imitate this operation.")
	}
	b.Metadata = map[string]string{}
	for header := range c.header {
		if name, isMetadata := strings.CutPrefix(strings.ToLower(header), "x-ms-meta-"); isMetadata {
			b.Metadata[name] = c.header.Get(header)
		}
	}
	l.written(b)
	return response{status: status}.with("ETag", b.ETag)
}

func (b *Blob) download(c *call) response {
	answer := ok(b.Data).with("ETag", b.ETag).with("Last-Modified", b.Modified.UTC().Format(http.TimeFormat)).
		with("Content-Type", cmp.Or(b.ContentType, "application/json")).with("x-ms-blob-type", "BlockBlob").with("Accept-Ranges", "bytes").
		with("x-ms-creation-time", b.Created.UTC().Format(http.TimeFormat))
	status, state := b.leaseState()
	answer = answer.with("x-ms-lease-status", status).with("x-ms-lease-state", state)
	if b.LeaseID != "" {
		answer = answer.with("x-ms-lease-duration", "infinite")
	}
	for name, value := range b.Metadata {
		answer = answer.with("x-ms-meta-"+name, value)
	}
	span, ranged := strings.CutPrefix(cmp.Or(c.header.Get("x-ms-range"), c.header.Get("Range")), "bytes=")
	if !ranged {
		return answer
	}
	first, last, _ := strings.Cut(span, "-")
	from, _ := strconv.Atoi(first)
	to, err := strconv.Atoi(last)
	if err != nil || to >= len(b.Data) {
		to = len(b.Data) - 1
	}
	if from > to {
		return storageError(http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The range specified is invalid for the current size of the resource.")
	}
	answer.status, answer.body = http.StatusPartialContent, b.Data[from:to+1]
	return answer.with("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, to, len(b.Data)))
}
