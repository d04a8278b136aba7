package backend

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

// HCPToken returns the token that Terraform or OpenTofu would send to a host, or "".
// It looks in TF_TOKEN_host, then in what `login` saved, then in the CLI's configuration.
// A credentials helper is not run.
func HCPToken(env environ.Env, host string) string {
	host = strings.TrimSuffix(host, ":443")
	for _, entry := range slices.Backward(env) {
		name, token, _ := strings.Cut(entry, "=")
		if spelled, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok && token != "" &&
			strings.EqualFold(strings.NewReplacer("__", "-", "_", ".").Replace(spelled), host) {
			return token
		}
	}
	for _, file := range cliConfigFiles(env) {
		for _, block := range source.Blocks(source.Body(file), hcl.BlockHeaderSchema{Type: "credentials", LabelNames: []string{"host"}}) {
			if token := source.Literals(block.Body)["token"]; token != "" && strings.EqualFold(block.Labels[0], host) {
				return token
			}
		}
	}
	return ""
}

// cliConfigFiles lists the places of both tools' configuration, on every system. Most do not exist.
func cliConfigFiles(env environ.Env) (files []string) {
	if named := env.Get("TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"); named != "" {
		files = append(files, named)
	}
	for _, place := range [][2]string{
		{"HOME", ".terraform.d/*.tfrc*"}, {"HOME", ".terraformrc"}, {"HOME", ".tofurc"},
		{"XDG_CONFIG_HOME", "opentofu/*.tfrc*"}, {"XDG_CONFIG_HOME", "opentofu/tofurc"},
		{"APPDATA", "terraform.d/*.tfrc*"}, {"APPDATA", "terraform.rc"}, {"APPDATA", "tofu.rc"},
	} {
		if dir := env.Get(place[0]); filepath.IsAbs(dir) {
			found, _ := filepath.Glob(filepath.Join(dir, place[1])) // an odd folder name finds nothing
			files = append(files, found...)
		}
	}
	return files
}

// DiscoverHCP asks a host where its HCP Terraform API is, as Terraform does.
// The request carries no token. The result is an https address with no final slash.
func DiscoverHCP(ctx context.Context, client *http.Client, host string) (*url.URL, error) {
	const hint = "check the host's name, or " + byHand
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/.well-known/terraform.json", nil)
	if err != nil {
		return nil, usererr.New(hint, "%q is not a valid host name", host)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("asking %s: %w", host, armread.Explain(err))
	}
	defer resp.Body.Close()
	services, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil {
		return nil, fmt.Errorf("asking %s: %w", host, err)
	}
	link := strings.TrimSuffix(model.Value(services).Get("tfe.v2").Text(), "/")
	api, err := resp.Request.URL.Parse(link)
	if link == "" || err != nil || api.Scheme != "https" {
		return nil, usererr.New(hint, "%s does not offer the HCP Terraform API: its service discovery answered %s and named none", host, resp.Status)
	}
	return api, nil
}
