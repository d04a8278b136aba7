package runs

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"tftriage/internal/model"
)

type gitlabPipeline struct {
	ID        int64  `json:"id"`
	ProjectID int64  `json:"project_id"`
	SHA       string `json:"sha"`
	Ref       string `json:"ref"`
}

type gitlabJob struct {
	ID         int64          `json:"id"`
	Name       string         `json:"name"`
	Status     string         `json:"status"`
	StartedAt  time.Time      `json:"started_at"`
	FinishedAt time.Time      `json:"finished_at"`
	Pipeline   gitlabPipeline `json:"pipeline"`
	Archive    *struct {
		Size int64 `json:"size"`
	} `json:"artifacts_file"`
	// Downstream is the pipeline that a trigger job started.
	Downstream *gitlabPipeline `json:"downstream_pipeline"`
}

var mergeRequestRef = regexp.MustCompile(`^refs/merge-requests/(\d+)/`)

func describeGitLab(ctx context.Context, c *client) (*Run, error) {
	api := c.ref.site() + "/api/v4/projects/" + url.PathEscape(c.ref.project)
	run, id := &Run{Title: "GitLab pipeline", Repository: c.ref.project}, c.ref.run
	if id == "" {
		var job gitlabJob
		if err := c.getJSON(ctx, api+"/jobs/"+c.ref.job, &job); err != nil {
			return nil, err
		}
		run.Chosen, id = job.Name, strconv.FormatInt(job.Pipeline.ID, 10)
	}
	var pipeline gitlabPipeline
	if err := c.getJSON(ctx, api+"/pipelines/"+id, &pipeline); err != nil {
		return nil, err
	}
	run.Context = model.Context{PipelineRun: id, Commit: pipeline.SHA}
	if m := mergeRequestRef.FindStringSubmatch(pipeline.Ref); m != nil {
		var request struct {
			Source int64 `json:"source_project_id"`
			Target int64 `json:"target_project_id"`
		}
		// A merge request that cannot be read may be a fork's.
		run.Fork = c.getJSON(ctx, api+"/merge_requests/"+m[1], &request) != nil || request.Source != request.Target
	}
	jobs, err := gitlabJobs(ctx, c, api, pipeline, 2)
	for _, job := range jobs {
		address := fmt.Sprintf("%s/jobs/%d", api, job.ID)
		run.Jobs = append(run.Jobs, Job{
			Name: job.Name, Started: job.StartedAt, Ended: job.FinishedAt, Failed: job.Status != "success", writeLog: c.logAt(address + "/trace"),
			going: slices.Contains([]string{"running", "pending", "preparing", "waiting_for_resource", "canceling"}, job.Status),
		})
		if job.Archive != nil {
			run.artifacts = append(run.artifacts, artifact{name: job.Name, size: job.Archive.Size, url: address + "/artifacts"})
		}
	}
	return run, err
}

// gitlabJobs lists a pipeline's jobs, with those that were retried and those of its child pipelines.
func gitlabJobs(ctx context.Context, c *client, api string, pipeline gitlabPipeline, depth int) ([]gitlabJob, error) {
	list := func(what string) ([]gitlabJob, error) {
		return pages(ctx, c, fmt.Sprintf("%s/pipelines/%d/%s", api, pipeline.ID, what), func(p []gitlabJob) []gitlabJob { return p })
	}
	jobs, err := list("jobs?include_retried=true&")
	if err != nil || depth == 0 {
		return jobs, err
	}
	triggers, _ := list("bridges?") // without them, a child's own URL still works
	for _, trigger := range triggers {
		if child := trigger.Downstream; child != nil && child.ProjectID == pipeline.ProjectID {
			more, err := gitlabJobs(ctx, c, api, *child, depth-1)
			if err != nil {
				return nil, err
			}
			for _, job := range more {
				job.Name = trigger.Name + "/" + job.Name
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, nil
}
