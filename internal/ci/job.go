// Package ci works with GitHub Actions, Azure Pipelines and GitLab: it reads a job's
// variables, and writes annotations and summaries in each system's format.
package ci

import (
	"cmp"
	"strconv"

	"tftriage/internal/base/environ"
)

// Kind is the system that runs the job.
type Kind string

// The systems that are recognised. None means that this is a workstation.
const (
	None   Kind = ""
	GitHub Kind = "GitHub Actions"
	Azure  Kind = "Azure DevOps"
	GitLab Kind = "GitLab"
	Other  Kind = "a CI system"
)

// Job is the job that this process runs in.
type Job struct {
	Kind Kind
	// Run is the run's URL, or else its ID.
	Run    string
	Commit string
	// Attempt counts from 1; it is 0 where the system does not say.
	Attempt int
	// Temp is a folder outside the checkout that the job's later steps see too, where the system has one.
	Temp string

	env environ.Env
}

// Detect reads the job from an environment.
func Detect(env environ.Env) Job {
	number := func(key string) int {
		n, _ := strconv.Atoi(env.Get(key)) // 0 stands for unknown
		return n
	}
	// link joins literal text and variables' values in turn, and gives "" if a variable is unset.
	link := func(parts ...string) (url string) {
		for i, part := range parts {
			if i%2 == 1 {
				if part = env.Get(part); part == "" {
					return ""
				}
			}
			url += part
		}
		return url
	}
	job := Job{env: env}
	switch {
	case environ.IsTrue(env.Get("GITHUB_ACTIONS")):
		job.Kind, job.Commit, job.Attempt = GitHub, env.Get("GITHUB_SHA"), number("GITHUB_RUN_ATTEMPT")
		job.Run = cmp.Or(link("", "GITHUB_SERVER_URL", "/", "GITHUB_REPOSITORY", "/actions/runs/", "GITHUB_RUN_ID"), env.Get("GITHUB_RUN_ID"))
		job.Temp = env.Get("RUNNER_TEMP")
	case environ.IsTrue(env.Get("TF_BUILD")):
		job.Kind, job.Commit, job.Attempt = Azure, env.Get("BUILD_SOURCEVERSION"), max(number("SYSTEM_JOBATTEMPT"), number("SYSTEM_STAGEATTEMPT"))
		job.Run = cmp.Or(link("", "SYSTEM_COLLECTIONURI", "", "SYSTEM_TEAMPROJECTID", "/_build/results?buildId=", "BUILD_BUILDID"), env.Get("BUILD_BUILDID"))
		job.Temp = env.Get("AGENT_TEMPDIRECTORY")
	case environ.IsTrue(env.Get("GITLAB_CI")):
		job.Kind, job.Commit, job.Run = GitLab, env.Get("CI_COMMIT_SHA"), env.Get("CI_JOB_URL", "CI_PIPELINE_ID")
		job.Temp = link("", "CI_PROJECT_DIR", ".tmp") // the runner's own temporary folder, since after_script may see no other
	case environ.IsTrue(env.Get("CI")) || env.Get("JENKINS_URL", "ATLANTIS_TERRAFORM_VERSION", "TEAMCITY_VERSION") != "":
		job.Kind, job.Run = Other, env.Get("BUILD_URL", "PULL_URL")
	}
	return job
}
