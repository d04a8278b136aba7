package runs

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/lab/ciserver"
	"tftriage/internal/model"
)

var systems = []model.CISystem{model.GitHubActions, model.AzurePipelines, model.GitLab, model.HCPTerraform}

const commit = "8e06893f0c1d2e3f405162738495a6b7c8d9e0f1"

func serve(t *testing.T, run ciserver.Run) *ciserver.Server {
	t.Helper()
	s := ciserver.Start(run)
	t.Cleanup(func() {
		if s.Close(); len(s.Faults()) > 0 {
			t.Errorf("a request wrote, or took the token to storage: %v", s.Faults())
		}
	})
	return s
}

func fetch(t *testing.T, url string, env []string) (*Run, error) {
	t.Helper()
	ref, err := Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	return Fetch(t.Context(), ref, Options{Env: env, Dir: t.TempDir(), Timeout: time.Minute})
}

func logsOf(run *Run) (logs []string) {
	for _, job := range run.Jobs {
		data, _ := os.ReadFile(job.Log) // a job with no log gives ""
		logs = append(logs, string(data))
	}
	return logs
}

func TestURLs(t *testing.T) {
	for given, want := range map[string]string{
		"https://github.com/acme/infra/actions/runs/8841":                          "https://github.com/acme/infra/actions/runs/8841",
		"https://me:secret@GitHub.com/acme/infra/actions/runs/8841/attempts/2":     "https://github.com/acme/infra/actions/runs/8841",
		"https://git.acme.io/a/b.c/actions/runs/1/job/22?pr=3#step:4:10":           "https://git.acme.io/a/b.c/actions/runs/1",
		"https://dev.azure.com/o/My%20Project/_build/results?view=logs&buildId=12": "https://dev.azure.com/o/My%20Project/_build/results?buildId=12",
		"https://o.visualstudio.com/p/_build/results?buildid=12&j=abc":             "https://o.visualstudio.com/p/_build/results?buildId=12",
		"https://gitlab.com/g/sub/p/-/jobs/5#L10":                                  "https://gitlab.com/g/sub/p/-/jobs/5",
		"https://gitlab.com/g/p/-/pipelines/6/failures":                            "https://gitlab.com/g/p/-/pipelines/6",
		"https://app.terraform.io/app/o/workspaces/w/runs/run-Ab1":                 "https://app.terraform.io/app/o/workspaces/w/runs/run-Ab1",
		"https://app.terraform.io/app/o/w/runs/run-Ab1":                            "https://app.terraform.io/app/o/w/runs/run-Ab1",
		"https://github.com/acme/infra/pull/3":                                     "",
		"http://github.com/acme/infra/actions/runs/8841":                           "",
		"https://dev.azure.com/o/p/_releaseProgress?releaseId=1":                   "",
		"https://dev.azure.com/o/p/_build/results?buildId=1/../2":                  "",
		"https://": "",
	} {
		if ref, err := Parse(given); ref.URL != want || (want == "") != (usererr.Hint(err) != "") || !IsURL(given) {
			t.Errorf("%s: got %q, %v", given, ref.URL, err)
		}
	}
}

func TestEveryAttemptAndArtifactIsDownloaded(t *testing.T) {
	long := strings.Repeat("a line of the log\n", 1000)
	for _, system := range systems {
		t.Run(string(system), func(t *testing.T) {
			jobs := []ciserver.Job{{Name: "plan", Log: "planned"}, {Name: "apply", Log: long, Failed: true}}
			if system != model.HCPTerraform {
				jobs = append(jobs, ciserver.Job{Name: "apply", Log: "retried", Failed: true})
			}
			s := serve(t, ciserver.Run{Commit: commit, Jobs: jobs, Artifacts: map[string]string{"errored.tfstate": "unsaved", "app.dll": "x", "../tfplan": "x"}})
			run, err := fetch(t, s.URL(system), s.Env())
			if err != nil {
				t.Fatal(err)
			}
			if want := []string{"planned", long, "retried"}[:len(jobs)]; !slices.Equal(logsOf(run), want) || run.Jobs[0].Failed || !run.Jobs[1].Failed || run.Jobs[1].Ended.IsZero() {
				t.Errorf("jobs: %+v", run.Jobs)
			}
			if run.Context.Commit != commit || run.Context.RunURL != s.URL(system) || run.Context.CI != system || run.Fork || len(run.Notes) > 0 {
				t.Errorf("got %+v", run)
			}
			files, _ := filepath.Glob(filepath.Join(run.Artifacts, "*", "*"))
			if escaped, _ := filepath.Glob(filepath.Join(run.Artifacts, "tfplan")); len(files) != 1 || filepath.Base(files[0]) != "errored.tfstate" || escaped != nil {
				t.Errorf("artifacts: %v, %v", files, escaped)
			}
		})
	}
}

func TestAListOfSeveralPagesIsReadWhole(t *testing.T) {
	var jobs []ciserver.Job
	for i := range pageSize + 1 {
		jobs = append(jobs, ciserver.Job{Name: fmt.Sprint("job ", i), Expired: true})
	}
	s := serve(t, ciserver.Run{Jobs: jobs})
	run, err := fetch(t, strings.Replace(s.URL(model.GitLab), "pipelines/8841", "jobs/3", 1), s.Env())
	if err != nil || len(run.Jobs) != len(jobs) || run.Chosen != "job 2" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for _, system := range systems {
		t.Run(string(system), func(t *testing.T) {
			s := serve(t, ciserver.Run{Fork: true, Jobs: []ciserver.Job{{Name: "apply", Failed: true, Expired: true}}})
			if run, err := fetch(t, s.URL(system), s.Env()); err != nil || !run.Fork || !errors.Is(run.Jobs[0].LogErr, errGone) {
				t.Errorf("an expired log of a fork: %+v, %v", run, err)
			}
			want := func(env []string, words string) {
				t.Helper()
				if _, err := fetch(t, s.URL(system), env); err == nil || !strings.Contains(err.Error(), words) || usererr.Hint(err) == "" || strings.Contains(err.Error(), ciserver.Token) {
					t.Errorf("got %v, want %q", err, words)
				}
			}
			want(nil, "no token")
			want(strings.Split(strings.ReplaceAll(strings.Join(s.Env(), "\n"), ciserver.Token, "stale"), "\n"), "did not accept the token from")
			s.Change(func(run *ciserver.Run) { run.Jobs[0].Running = true })
			want(s.Env(), "still going")
			for status, words := range map[int]string{http.StatusForbidden: "not allowed", http.StatusNotFound: "does not exist", http.StatusTooManyRequests: "rate", http.StatusBadGateway: "502"} {
				s.Refuse(status)
				want(s.Env(), words)
			}
		})
	}
}

func TestAJobOfTheRunItselfMayReadItsEarlierAttempts(t *testing.T) {
	s := serve(t, ciserver.Run{Jobs: []ciserver.Job{{Name: "apply", Log: "first", Failed: true}, {Name: "apply", Running: true}}})
	url := s.URL(model.GitHubActions)
	server, _, _ := strings.Cut(url, "/acme")
	run, err := fetch(t, url, append(s.Env(), "GITHUB_ACTIONS=true", "GITHUB_SERVER_URL="+server, "GITHUB_REPOSITORY=acme/infra", "GITHUB_RUN_ID=8841"))
	if err != nil || !slices.Equal(logsOf(run), []string{"first"}) {
		t.Errorf("got %+v, %v", run, err)
	}
}

// No request is sent: this asks only which token a host would get.
func TestAVariablesTokenGoesOnlyToItsOwnHost(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins for gh and glab are shell scripts")
	}
	bin := t.TempDir()
	for program, variable := range map[string]string{"gh": "GH_ENTERPRISE_TOKEN", "glab": "GITLAB_TOKEN"} {
		// Like the real ones, they prefer a variable, whatever the host.
		script := "#!/bin/sh\ncase \"$*\" in *signed-in.example) stored=stored;; esac\necho \"${" + variable + ":-$stored}\"\n"
		if err := os.WriteFile(filepath.Join(bin, program), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{
		"PATH=" + bin, "GH_TOKEN=a", "GH_ENTERPRISE_TOKEN=b", "GH_HOST=named.example", "GITLAB_TOKEN=c", "GITLAB_HOST=https://named.example",
		"AZURE_DEVOPS_EXT_PAT=d", "SYSTEM_ACCESSTOKEN=e", "TFE_TOKEN=f", "TF_TOKEN_named_example=g",
	}
	for _, c := range []struct {
		system       model.CISystem
		host, origin string
	}{
		{model.GitHubActions, "github.com", "GH_TOKEN"},
		{model.GitHubActions, "named.example", "GH_ENTERPRISE_TOKEN"},
		{model.GitHubActions, "signed-in.example", "gh"},
		{model.GitHubActions, "github.com.other.example", ""},
		{model.GitLab, "named.example", "GITLAB_TOKEN"},
		{model.GitLab, "signed-in.example", "glab"},
		{model.GitLab, "gitlab.com", ""},
		{model.AzurePipelines, "dev.azure.com", "AZURE_DEVOPS_EXT_PAT"},
		{model.AzurePipelines, "dev.azure.com.other.example", ""},
		{model.HCPTerraform, "app.terraform.io", "TFE_TOKEN"},
		{model.HCPTerraform, "named.example", "Terraform's credentials"},
		{model.HCPTerraform, "other.example", ""},
	} {
		if got := findCredential(t.Context(), Ref{System: c.system, host: c.host}, env); got.origin != c.origin || (got.value == "") != (c.origin == "") {
			t.Errorf("%s on %s: got the token from %q, want %q", c.system, c.host, got.origin, c.origin)
		}
	}
}
