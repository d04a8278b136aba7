package standin

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// API is one of the services that the stand-in imitates.
type API string

// The services.
const (
	APILogin       API = "login"
	APIResources   API = "resources"
	APIActivityLog API = "activity-log"
	APIGraph       API = "graph"
	APIHealth      API = "health"
	APIMetrics     API = "metrics"
	APIBlob        API = "blob"
	APIVault       API = "vault"
	// APIDirectory is Microsoft Graph. APIGraph is Resource Graph.
	APIDirectory API = "directory"
)

// Request is the record of one request.
type Request struct {
	At          time.Time
	Caller      Identity
	API         API
	Method      string
	Path        string
	Query       string
	UserAgent   string
	Correlation string
	// Status is 0 while there has been no answer.
	Status int
}

// IsWrite is true of a request that could change something, whether or not it did.
func (r Request) IsWrite() bool {
	_, last := splitLast(strings.ToLower(r.Path))
	switch {
	case r.Method == http.MethodGet, r.Method == http.MethodHead, r.API == APILogin, r.API == APIGraph:
		return false
	case r.Method == http.MethodPost:
		return !strings.HasPrefix(last, "list") && !slices.Contains([]string{"checknameavailability", "sharedkeys", "readonlykeys", "pnscredentials", "getfullurl"}, last)
	}
	return true
}

func (r Request) String() string { return r.Method + " " + r.Path + " by " + string(r.Caller) }

// Requests lists the requests of the given callers, or of all, oldest first.
func (l *Lab) Requests(callers ...Identity) []Request {
	defer l.enter()()
	return slices.DeleteFunc(slices.Clone(l.requests), func(r Request) bool {
		return len(callers) > 0 && !slices.Contains(callers, r.Caller)
	})
}

// Writes lists those of Requests that could change something.
func (l *Lab) Writes(callers ...Identity) []Request {
	return slices.DeleteFunc(l.Requests(callers...), func(r Request) bool { return !r.IsWrite() })
}

func (l *Lab) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	c := newCall(r, body)
	record := Request{
		At: time.Now(), Caller: c.who, API: c.api, Method: c.method, Path: c.path,
		Query: r.URL.RawQuery, UserAgent: r.UserAgent(), Correlation: c.correlation,
	}

	leave := l.enter()
	c.fault = l.faultFor(record)
	forward, latency := l.blobServer, l.conditions.Latency
	if c.api != APIBlob || c.fault.Kind != "" {
		forward = nil
	}
	if c.api == APIActivityLog {
		latency += l.conditions.LogLatency
	}
	var answer response
	if forward == nil {
		answer = l.answer(c)
	}
	if !c.fault.Kind.silent() {
		record.Status = answer.status
	}
	l.requests = append(l.requests, record)
	w.Header().Set("Date", l.now().UTC().Format(http.TimeFormat))
	payload, isRaw := answer.body.([]byte)
	if !isRaw && answer.body != nil {
		payload = encode(answer.body)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	leave()

	if c.fault.Then != nil {
		c.fault.Then()
	}
	time.Sleep(latency)
	if forward != nil {
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
		return
	}
	l.deliver(w, r, c, answer, payload)
}

// deliver sends an answer, unless the call's fault is that it goes astray.
func (l *Lab) deliver(w http.ResponseWriter, r *http.Request, c *call, answer response, payload []byte) {
	switch c.fault.Kind {
	case Stall, Hang:
		select {
		case <-r.Context().Done():
		case <-l.closed:
		}
		panic(http.ErrAbortHandler)
	case Cut:
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("x-ms-correlation-request-id", c.correlation)
	w.Header().Set("x-ms-request-id", uuid.NewString())
	w.Header().Set("Content-Length", strconv.Itoa(len(payload)))
	for name, value := range answer.header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(payload)
}

// answer decides a call. The lock is held.
func (l *Lab) answer(c *call) response {
	if refusal, refused := l.admit(c); refused {
		return refusal
	}
	switch c.api {
	case APILogin:
		return l.login(c)
	case APIBlob:
		return c.unlessLost(l.storage(c))
	case APIVault:
		return c.unlessLost(l.vault(c))
	case APIDirectory:
		return c.unlessLost(l.directory(c))
	case APIActivityLog:
		return l.activityLog(c)
	case APIGraph:
		return l.graph(c)
	case APIHealth:
		return l.health(c)
	case APIMetrics:
		return l.metrics(c)
	}
	if c.path = l.named(c.path); l.listsSecrets(c.path) {
		return l.wholeSetting(c)
	}
	switch c.method {
	case http.MethodGet, http.MethodHead:
		if isCollection(c.path) && parseID(c.path+"/any").is(lockType) {
			return l.listLocks(c)
		}
		return l.read(c)
	case http.MethodPost:
		if strings.EqualFold(c.path, groupNameCheck) {
			return l.checkGroupName(c)
		}
		return l.act(c)
	}
	return l.write(c)
}
