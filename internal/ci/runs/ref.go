// Package runs downloads what a CI system holds of one run: the logs of all its
// attempts, its commit and times, and the artifacts that may be evidence. It
// sends only GET requests.
package runs

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Ref is a run's address.
type Ref struct {
	System model.CISystem
	// URL is the run's page, without credentials, and without any part that only selects a place on the page.
	URL string

	scheme, host string
	// project is the escaped path that leads to the run, without a slash at either end.
	project string
	// run is empty where a GitLab URL names only a job. job is empty where the URL names the whole run.
	run, job string
}

const urlHint = "copy the address of the run's page in GitHub Actions, Azure Pipelines, GitLab or HCP Terraform; or save its log, and give that with --log"

var (
	githubPath = regexp.MustCompile(`^/([\w.-]+/[\w.-]+)/actions/runs/(\d+)(?:/attempts/\d+)?(?:/jobs?/(\d+))?(?:/|$)`)
	azurePath  = regexp.MustCompile(`^/(.+)/_build/(?:results|index)/?$`)
	gitlabPath = regexp.MustCompile(`^/([\w./-]+?)/-/(?:pipelines/(\d+)|jobs/(\d+))(?:/|$)`)
	hcpPath    = regexp.MustCompile(`^/(app/[\w.-]+/(?:workspaces/)?[\w.-]+)/runs/(run-\w+)(?:/|$)`)
	number     = regexp.MustCompile(`^\d+$`)
)

// IsURL reports whether a command's argument is meant as a URL.
func IsURL(argument string) bool {
	scheme, _, ok := strings.Cut(strings.ToLower(strings.TrimSpace(argument)), "://")
	return ok && (scheme == "https" || scheme == "http")
}

// Parse tells the CI system from the form of the URL, so a self-hosted one needs no setting.
func Parse(address string) (Ref, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return Ref{}, usererr.New(urlHint, "the run's URL is not valid")
	}
	r, path := Ref{scheme: u.Scheme, host: strings.TrimSuffix(strings.ToLower(u.Host), ":443")}, u.EscapedPath()
	if !isSecure(u) {
		return Ref{}, usererr.New("write the URL with https://", "a token and a log must not travel to %s unencrypted", r.host)
	}
	query := url.Values{}
	for key, values := range u.Query() {
		query[strings.ToLower(key)] = values
	}
	var page string
	if m := githubPath.FindStringSubmatch(path); m != nil {
		r.host = strings.TrimPrefix(r.host, "www.")
		r.System, r.project, r.run, r.job, page = model.GitHubActions, m[1], m[2], m[3], "/actions/runs/"+m[2]
	} else if m := azurePath.FindStringSubmatch(path); m != nil && number.MatchString(query.Get("buildid")) {
		r.System, r.project, r.run, r.job = model.AzurePipelines, m[1], query.Get("buildid"), query.Get("j")
		page = "/_build/results?buildId=" + r.run
	} else if m := gitlabPath.FindStringSubmatch(path); m != nil {
		r.System, r.project, r.run, r.job, page = model.GitLab, m[1], m[2], m[3], "/-/pipelines/"+m[2]
		if r.job != "" {
			page = "/-/jobs/" + r.job
		}
	} else if m := hcpPath.FindStringSubmatch(path); m != nil {
		r.System, r.project, r.run, page = model.HCPTerraform, m[1], m[2], "/runs/"+m[2]
	} else if strings.Contains(path, "/_release") {
		return Ref{}, usererr.New("download the release's logs, and give the zip with --log", "classic releases of Azure Pipelines cannot be read from their URL")
	} else {
		return Ref{}, usererr.New(urlHint, "%s%s is not the page of a run", r.host, path)
	}
	r.URL = r.site() + "/" + r.project + page
	return r, nil
}

func (r Ref) site() string { return r.scheme + "://" + r.host }

// isSecure allows plain HTTP only where it never leaves the machine.
func isSecure(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// hostOf returns the host that a variable such as GH_HOST names, with or without a scheme.
func hostOf(setting string) string {
	before, after, _ := strings.Cut(strings.ToLower(strings.TrimSpace(setting)), "://")
	host, _, _ := strings.Cut(cmp.Or(after, before), "/")
	return strings.TrimSuffix(host, ":443")
}
