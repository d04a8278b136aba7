package runs

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/model"
)

type githubRepository struct {
	FullName string `json:"full_name"`
}

type githubRun struct {
	Status         string           `json:"status"`
	Event          string           `json:"event"`
	HeadSHA        string           `json:"head_sha"`
	Repository     githubRepository `json:"repository"`
	HeadRepository githubRepository `json:"head_repository"`
}

type githubJob struct {
	ID          int64     `json:"id"`
	Name        string    `json:"name"`
	Status      string    `json:"status"`
	Conclusion  string    `json:"conclusion"`
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
	// Steps is empty for a job that was cancelled before a runner took it.
	Steps []struct{} `json:"steps"`
}

type githubArtifact struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Size    int64  `json:"size_in_bytes"`
	Expired bool   `json:"expired"`
}

type githubPage struct {
	Jobs      []githubJob      `json:"jobs"`
	Artifacts []githubArtifact `json:"artifacts"`
}

// githubAPI returns the host and the root of the REST API.
func githubAPI(r Ref) (host, root string) {
	if r.host == "github.com" || strings.HasSuffix(r.host, ".ghe.com") {
		return "api." + r.host, "https://api." + r.host
	}
	return r.host, r.site() + "/api/v3"
}

func describeGitHub(ctx context.Context, c *client) (*Run, error) {
	host, root := githubAPI(c.ref)
	c.signs = func(to string) bool { return to == host }
	actions := root + "/repos/" + c.ref.project + "/actions"
	var record githubRun
	if err := c.getJSON(ctx, actions+"/runs/"+c.ref.run, &record); err != nil {
		return nil, err
	}
	run := &Run{Title: "GitHub Actions run", Repository: c.ref.project, Context: model.Context{PipelineRun: c.ref.run, Commit: record.HeadSHA}}
	// A fork that has been deleted has no name.
	head, pullRequest := record.HeadRepository.FullName, strings.HasPrefix(record.Event, "pull_request")
	run.Fork = !strings.EqualFold(head, record.Repository.FullName) && (head != "" || pullRequest)
	run.Merged = pullRequest
	jobs, err := pages(ctx, c, actions+"/runs/"+c.ref.run+"/jobs?filter=all&", func(p githubPage) []githubJob { return p.Jobs })
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if strconv.FormatInt(job.ID, 10) == c.ref.job {
			run.Chosen = job.Name
		}
		// A job that waits for an approval has not started, and may never.
		if job.Conclusion == "skipped" || job.Status == "waiting" || job.Conclusion == "cancelled" && job.Steps != nil && len(job.Steps) == 0 {
			continue
		}
		run.Jobs = append(run.Jobs, Job{
			Name: job.Name, Started: job.StartedAt, Ended: job.CompletedAt, going: job.Status != "completed",
			Failed: job.Conclusion != "success", writeLog: c.logAt(fmt.Sprintf("%s/jobs/%d/logs", actions, job.ID)),
		})
	}
	if !slices.Contains([]string{"completed", "waiting"}, record.Status) && !slices.ContainsFunc(run.Jobs, func(j Job) bool { return j.going }) {
		run.Jobs = append(run.Jobs, Job{Name: run.Chosen, going: true}) // a retry whose jobs are not listed yet
	}
	artifacts, err := pages(ctx, c, actions+"/runs/"+c.ref.run+"/artifacts?", func(p githubPage) []githubArtifact { return p.Artifacts })
	run.noteUnlisted(err)
	for _, a := range artifacts {
		run.artifacts = append(run.artifacts, artifact{name: a.Name, size: a.Size, expired: a.Expired, url: fmt.Sprintf("%s/artifacts/%d/zip", actions, a.ID)})
	}
	return run, nil
}
