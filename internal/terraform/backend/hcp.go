package backend

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// hcpReader reads from HCP Terraform or Terraform Enterprise through its API.
// There, `state pull` can create a workspace or retag it, and shows no lock.
type hcpReader struct {
	host, organization, workspace, token string
	client                               *http.Client
	// api is nil until the first read has discovered it.
	api *url.URL
}

func openHCP(t Target) (Reader, error) {
	h := &hcpReader{
		host:         cmp.Or(t.Settings["hostname"], t.Env.Get("TF_CLOUD_HOSTNAME"), "app.terraform.io"),
		organization: cmp.Or(t.Settings["organization"], t.Env.Get("TF_CLOUD_ORGANIZATION")),
		workspace:    cmp.Or(t.Settings["workspaces.name"], t.Settings["workspaces.prefix"]+t.Workspace),
	}
	h.token = cmp.Or(t.Settings["token"], HCPToken(t.Env, h.host))
	if h.organization == "" || h.token == "" {
		return nil, usererr.New("run `terraform login`, and set TF_CLOUD_ORGANIZATION; or "+byHand, "the organization or the token for %s is not known", h.host)
	}
	transport, err := t.Env.Transport()
	if err != nil {
		return nil, err
	}
	h.client = &http.Client{Transport: transport}
	return h, nil
}

func (h *hcpReader) Read(ctx context.Context) (Snapshot, error) {
	snapshot := Snapshot{Origin: h.host + "/" + h.organization + "/" + h.workspace, Lock: lockFree}
	var err error
	if h.api == nil {
		if h.api, err = DiscoverHCP(ctx, h.client, h.host); err != nil {
			return Snapshot{}, err
		}
	}
	api := h.api.String()
	data, err := h.get(ctx, api+"/organizations/"+url.PathEscape(h.organization)+"/workspaces/"+url.PathEscape(h.workspace))
	if err != nil {
		return Snapshot{}, err
	}
	workspace := model.Value(data).Get("data")
	switch holder := workspace.At("relationships.locked-by.data.id").Text(); workspace.At("attributes.locked") {
	case "true":
		id := model.StringValue(h.organization + "/" + h.workspace)
		snapshot.Lock = withMember(withMember("{}", "ID", id), "Who", model.StringValue(holder))
	case "false":
	default:
		return Snapshot{}, usererr.New(byHand, "the answer from %s does not say whether the workspace is locked", h.host)
	}
	if workspace.At("relationships.current-state-version.data") == "null" {
		return snapshot, nil
	}
	if data, err = h.get(ctx, api+"/workspaces/"+url.PathEscape(workspace.Get("id").Text())+"/current-state-version"); err != nil {
		return Snapshot{}, err
	}
	snapshot.State, err = h.get(ctx, model.Value(data).At("data.attributes.hosted-state-download-url").Text())
	return snapshot, err
}

func (h *hcpReader) get(ctx context.Context, link string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil || req.URL.Scheme != "https" {
		return nil, usererr.New(byHand, "%s did not give an https link to download the state", h.host)
	}
	if req.URL.Host == h.host || req.URL.Host == h.api.Host {
		req.Header.Set("Authorization", "Bearer "+h.token)
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("asking %s: %w", h.host, armread.Explain(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, usererr.New("check the workspace's name, and that the token may read its state versions; or "+byHand,
			"%s answered %s for the workspace %s", h.host, resp.Status, h.workspace)
	}
	return readLimited(resp.Body)
}

func (h *hcpReader) Peek(ctx context.Context) (Snapshot, error) { return h.Read(ctx) }

func (*hcpReader) Siblings(context.Context) ([]model.Sibling, error) { return nil, nil }

func (h *hcpReader) Close() { h.client.CloseIdleConnections() }
