package backend

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// httpReader reads the http backend, such as GitLab's, with one GET. That backend does not show its lock.
type httpReader struct {
	Target
	client *http.Client
}

func openHTTP(t Target) (Reader, error) {
	transport, err := t.Env.Transport()
	if err != nil {
		return nil, err
	}
	return httpReader{t, &http.Client{Transport: transport}}, nil
}

func (h httpReader) Read(ctx context.Context) (Snapshot, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, cmp.Or(h.Settings["address"], h.Env.Get("TF_HTTP_ADDRESS")), nil)
	if err != nil || req.URL.Host == "" {
		return Snapshot{}, usererr.New("give it with --backend-config address=…, or "+byHand, "the http backend's address is not known")
	}
	if user := cmp.Or(h.Settings["username"], h.Env.Get("TF_HTTP_USERNAME")); user != "" {
		req.SetBasicAuth(user, cmp.Or(h.Settings["password"], h.Env.Get("TF_HTTP_PASSWORD")))
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return Snapshot{}, fmt.Errorf("asking %s: %w", req.URL.Host, armread.Explain(err))
	}
	defer resp.Body.Close()
	snapshot := Snapshot{Origin: "the http backend at " + req.URL.Host}
	switch resp.StatusCode {
	case http.StatusOK:
		snapshot.State, err = readLimited(resp.Body)
	case http.StatusNoContent, http.StatusNotFound:
	default:
		err = usererr.New("check TF_HTTP_USERNAME and TF_HTTP_PASSWORD, or "+byHand, "%s answered %s", req.URL.Host, resp.Status)
	}
	return snapshot, err
}

func (h httpReader) Peek(ctx context.Context) (Snapshot, error) { return h.Read(ctx) }

func (httpReader) Siblings(context.Context) ([]model.Sibling, error) { return nil, nil }

func (h httpReader) Close() { h.client.CloseIdleConnections() }
