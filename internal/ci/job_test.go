package ci_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/base/environ"
	"tftriage/internal/ci"
)

func TestDetect(t *testing.T) {
	for env, want := range map[string]string{
		"HOME=/home/x": "|||0",
		"CI=true":      "a CI system|||0",
		"GITHUB_ACTIONS=true GITHUB_SERVER_URL=https://git.example.com GITHUB_REPOSITORY=o/r GITHUB_RUN_ID=7 GITHUB_RUN_ATTEMPT=2 GITHUB_SHA=abc": "GitHub Actions|https://git.example.com/o/r/actions/runs/7|abc|2",
		"GITHUB_ACTIONS=true GITHUB_RUN_ID=7": "GitHub Actions|7||0",
		"TF_BUILD=True SYSTEM_COLLECTIONURI=https://ado.example.com/o/ SYSTEM_TEAMPROJECTID=p BUILD_BUILDID=9 SYSTEM_JOBATTEMPT=1 SYSTEM_STAGEATTEMPT=3 BUILD_SOURCEVERSION=def": "Azure DevOps|https://ado.example.com/o/p/_build/results?buildId=9|def|3",
		"GITLAB_CI=true CI=true CI_JOB_URL=https://lab.example.com/j/1 CI_COMMIT_SHA=123":                                                                                        "GitLab|https://lab.example.com/j/1|123|0",
	} {
		j := ci.Detect(strings.Fields(env))
		if got := fmt.Sprintf("%s|%s|%s|%d", j.Kind, j.Run, j.Commit, j.Attempt); got != want {
			t.Errorf("%s: got %s, want %s", env, got, want)
		}
	}
}

func TestAnnotationsKeepTextAsText(t *testing.T) {
	a := ci.Annotation{Level: ci.Error, Text: "50%\n::stop ##[x", File: "a,b;c].tf", Line: 3}
	for env, want := range map[string]string{
		"GITHUB_ACTIONS=true": "::error title=tftriage,file=a%2Cb;c].tf,line=3::50%25%0A:\\u003astop ##\\u005bx\n",
		"TF_BUILD=True":       "##vso[task.logissue type=error;sourcepath=a,b%3Bc%5D.tf;linenumber=3;]50%AZP25%0A:\\u003astop ##\\u005bx\n",
		"GITLAB_CI=true":      "",
	} {
		var log strings.Builder
		if ci.Detect(environ.Env{env}).Annotate(ci.Defuse(&log), a); log.String() != want {
			t.Errorf("%s: got %q, want %q", env, log.String(), want)
		}
	}
}

func TestSummaryAndVariables(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "commands")
	github := ci.Detect(environ.Env{"GITHUB_ACTIONS=true", "GITHUB_ENV=" + file, "GITHUB_OUTPUT=" + file, "GITHUB_STEP_SUMMARY=" + file})
	azure := ci.Detect(environ.Env{"TF_BUILD=True", "AGENT_TEMPDIRECTORY=" + dir})
	var log strings.Builder
	for _, job := range []ci.Job{github, azure} {
		for _, err := range []error{job.Export(&log, "A", "1"), job.Output(&log, "verdict", "wait"), job.Summary(&log, "# Verdict\n")} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if job.Export(&log, "A", "1\nPATH=x") == nil {
			t.Error("a line break was exported")
		}
	}
	if got, _ := os.ReadFile(file); string(got) != "A=1\nverdict=wait\n# Verdict\n" {
		t.Errorf("GitHub got %q", got)
	}
	summary, ok := strings.CutPrefix(log.String(), "##vso[task.setvariable variable=A]1\n##vso[task.setvariable variable=TFTRIAGE_VERDICT]wait\n##vso[task.uploadsummary]")
	if got, _ := os.ReadFile(strings.TrimSpace(summary)); !ok || string(got) != "# Verdict\n" {
		t.Errorf("Azure DevOps got %q and %q", log.String(), got)
	}
}
