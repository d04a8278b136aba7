package runs

import (
	"cmp"
	"context"
	"encoding/base64"
	"os"
	"strings"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
)

// credential is the header that signs a request. Its value is empty where no token was found.
type credential struct {
	header, value string
	// origin names the variable or the program that gave the token.
	origin string
	// signIn says how to get a token. right names the permission that the token needs.
	signIn, right string
}

// azureDevOps is the Entra ID application that Azure DevOps accepts tokens for.
const azureDevOps = "499b84ac-1321-427f-aa17-267ca6975798"

// findCredential finds a token for the run's host. A token in a variable goes only to the host that it is meant for, and never
// to one that only the URL names, since anyone can post a link. A token that gh, glab or terraform stored is safe to use,
// since they keep one for each host.
func findCredential(ctx context.Context, r Ref, env environ.Env) credential {
	switch r.System {
	case model.GitHubActions:
		return githubCredential(ctx, r.host, env)
	case model.AzurePipelines:
		return azureCredential(ctx, r.host, env)
	case model.GitLab:
		return gitlabCredential(ctx, r.host, env)
	}
	c := credential{signIn: "run `terraform login " + r.host + "`", right: "permission to read the workspace's runs"}
	c.bearer(backend.HCPToken(env, r.host), "Terraform's credentials")
	if r.host == cmp.Or(hostOf(env.Get("TFE_HOSTNAME", "TFE_ADDRESS")), "app.terraform.io") {
		c.fromVariables(env, "TFE_TOKEN")
	}
	return c
}

func githubCredential(ctx context.Context, host string, env environ.Env) credential {
	c := credential{signIn: "run `gh auth login`, or set GH_TOKEN", right: "the permission actions:read, or the scope repo"}
	public, enterprise := []string{"GH_TOKEN", "GITHUB_TOKEN"}, []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	if host == "github.com" {
		c.fromVariables(env, public...)
	} else {
		c.signIn = "run `gh auth login --hostname " + host + "`, or set GH_HOST=" + host + " and GH_ENTERPRISE_TOKEN"
		if host == hostOf(env.Get("GH_HOST")) {
			c.fromVariables(env, append(enterprise, public...)...)
		}
	}
	// These variables are hidden from gh, which would return them for any host.
	c.fromProgram(ctx, env.Without(append(public, enterprise...)...), "gh", "auth", "token", "--hostname", host)
	return c
}

func gitlabCredential(ctx context.Context, host string, env environ.Env) credential {
	c := credential{
		signIn: "run `glab auth login --hostname " + host + "`, or set GITLAB_TOKEN and GITLAB_HOST=" + host + " (a job's CI_JOB_TOKEN cannot read logs)",
		right:  "the scope read_api",
	}
	variables := []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"}
	if host == cmp.Or(hostOf(env.Get("GITLAB_HOST")), "gitlab.com") {
		if c.fromVariables(env, variables[:2]...); c.value != "" {
			c.header, c.value = "PRIVATE-TOKEN", strings.TrimPrefix(c.value, "Bearer ")
		}
	}
	c.fromProgram(ctx, env.Without(variables...), "glab", "config", "get", "token", "--host", host)
	return c
}

func isAzureDevOps(host string) bool {
	return host == "dev.azure.com" || strings.HasSuffix(host, ".dev.azure.com") || strings.HasSuffix(host, ".visualstudio.com")
}

func azureCredential(ctx context.Context, host string, env environ.Env) credential {
	c := credential{signIn: "run `az login`, or set AZURE_DEVOPS_EXT_PAT", right: "the scope Build (Read)"}
	if !isAzureDevOps(host) {
		c.signIn = "set AZURE_DEVOPS_EXT_PAT, and set SYSTEM_COLLECTIONURI to your collection's URL on " + host
		if host != hostOf(env.Get("SYSTEM_COLLECTIONURI")) {
			return c
		}
	}
	if token := strings.TrimSpace(env.Get("AZURE_DEVOPS_EXT_PAT")); token != "" {
		c.header, c.value, c.origin = "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(":"+token)), "AZURE_DEVOPS_EXT_PAT"
	}
	if c.fromVariables(env, "SYSTEM_ACCESSTOKEN"); isAzureDevOps(host) {
		c.fromProgram(ctx, env, "az", "account", "get-access-token", "--resource", azureDevOps, "--query", "accessToken", "--output", "tsv")
	}
	return c
}

// bearer takes a token, unless there is one already.
func (c *credential) bearer(token, origin string) {
	if token = strings.TrimSpace(token); c.value == "" && token != "" && !strings.ContainsAny(token, " \r\n") {
		c.header, c.value, c.origin = "Authorization", "Bearer "+token, origin
	}
}

func (c *credential) fromVariables(env environ.Env, names ...string) {
	for _, name := range names {
		c.bearer(env.Get(name), name)
	}
}

// fromProgram asks a program for its stored token. One that is missing or signed out gives none.
func (c *credential) fromProgram(ctx context.Context, env environ.Env, program string, args ...string) {
	if c.value != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if cmd, err := env.Command(ctx, os.TempDir(), program, args...); err == nil {
		if out, err := cmd.Output(); err == nil {
			c.bearer(string(out), program)
		}
	}
}
