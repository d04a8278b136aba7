package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/model"
)

// azureVersion is the newest that Azure DevOps Server 2020 knows too.
const azureVersion = "?api-version=6.0"

type azureBuild struct {
	Status        string            `json:"status"`
	Reason        string            `json:"reason"`
	SourceVersion string            `json:"sourceVersion"`
	TriggerInfo   map[string]string `json:"triggerInfo"`
	// Parameters is a JSON object in a string.
	Parameters string `json:"parameters"`
}

// fromFork is true of a pull request's build, unless the build says that it is not from a fork.
func (b azureBuild) fromFork() bool {
	var parameters struct {
		IsFork string `json:"system.pullRequest.isFork"`
	}
	_ = json.Unmarshal([]byte(b.Parameters), &parameters) // most builds have none
	said := strings.ToLower(cmp.Or(b.TriggerInfo["pr.isFork"], parameters.IsFork))
	return said == "true" || b.Reason == "pullRequest" && said != "false"
}

type azureRecord struct {
	ID         string    `json:"id"`
	ParentID   string    `json:"parentId"`
	Type       string    `json:"type"`
	Name       string    `json:"name"`
	Identifier string    `json:"identifier"`
	State      string    `json:"state"`
	Result     string    `json:"result"`
	Order      int       `json:"order"`
	Attempt    int       `json:"attempt"`
	StartTime  time.Time `json:"startTime"`
	FinishTime time.Time `json:"finishTime"`
	Log        *struct {
		ID int `json:"id"`
	} `json:"log"`
	PreviousAttempts []struct {
		TimelineID string `json:"timelineId"`
	} `json:"previousAttempts"`
}

type azureArtifact struct {
	Name     string `json:"name"`
	Resource struct {
		DownloadURL string `json:"downloadUrl"`
		Properties  struct {
			Size string `json:"artifactsize"`
		} `json:"properties"`
	} `json:"resource"`
}

func describeAzure(ctx context.Context, c *client) (*Run, error) {
	// Pipeline artifacts are served by other hosts of the service, which want the token too.
	c.signs = func(host string) bool { return host == c.ref.host || isAzureDevOps(c.ref.host) && isAzureDevOps(host) }
	api := c.ref.site() + "/" + c.ref.project + "/_apis/build/builds/" + c.ref.run
	var build azureBuild
	if err := c.getJSON(ctx, api+azureVersion, &build); err != nil {
		return nil, err
	}
	run := &Run{Title: "Azure Pipelines run", Fork: build.fromFork(), Context: model.Context{PipelineRun: c.ref.run, Commit: build.SourceVersion}}
	if build.Status == "notStarted" {
		run.Jobs = []Job{{going: true}}
		return run, nil
	}
	// An earlier attempt at a stage or a job has a timeline of its own.
	for timelines, i := []string{""}, 0; i < min(len(timelines), maxPages); i++ {
		var timeline struct {
			Records []azureRecord `json:"records"`
		}
		if err := c.getJSON(ctx, strings.TrimSuffix(api+"/timeline/"+url.PathEscape(timelines[i]), "/")+azureVersion, &timeline); err != nil {
			return nil, err
		}
		run.addAzureJobs(c, api, timeline.Records, i == 0)
		for _, record := range timeline.Records {
			for _, previous := range record.PreviousAttempts {
				if !slices.Contains(timelines, previous.TimelineID) {
					timelines = append(timelines, previous.TimelineID)
				}
			}
		}
	}
	var artifacts struct {
		Value []azureArtifact `json:"value"`
	}
	run.noteUnlisted(c.getJSON(ctx, api+"/artifacts"+azureVersion, &artifacts))
	for _, a := range artifacts.Value {
		size, _ := strconv.ParseInt(a.Resource.Properties.Size, 10, 64) // it is often left out
		run.artifacts = append(run.artifacts, artifact{name: a.Name, size: size, url: a.Resource.DownloadURL})
	}
	return run, nil
}

func (r *Run) addAzureJobs(c *client, api string, records []azureRecord, current bool) {
	slices.SortStableFunc(records, func(a, b azureRecord) int { return a.Order - b.Order })
	for _, job := range records {
		if job.Type != "Job" || job.Result == "skipped" {
			continue
		}
		// Jobs of different stages often share a name.
		name := strings.TrimSuffix(cmp.Or(job.Identifier, job.Name), ".__default")
		if strings.EqualFold(job.ID, c.ref.job) {
			r.Chosen = name
		}
		var logs []string
		for _, step := range records {
			if step.ParentID == job.ID && step.Log != nil {
				logs = append(logs, fmt.Sprintf("%s/logs/%d%s", api, step.Log.ID, azureVersion))
			}
		}
		if logs == nil && job.Log != nil {
			logs = []string{fmt.Sprintf("%s/logs/%d%s", api, job.Log.ID, azureVersion)}
		}
		if !slices.ContainsFunc(r.Jobs, func(j Job) bool { return j.Name == name && j.Started.Equal(job.StartTime) }) {
			r.Jobs = append(r.Jobs, Job{
				Name: name, Started: job.StartTime, Ended: job.FinishTime, Failed: job.Result != "succeeded", writeLog: c.logAt(logs...),
				going: current && (job.State == "inProgress" || job.State == "pending" && job.Attempt > 1),
			})
		}
	}
}
