package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/ci"
	"tftriage/internal/model"
)

// ErrStillGoing means that a job of the run is running or queued, so that no log is final.
var ErrStillGoing = errors.New("the run is still going")

// Run is what a CI system holds of a run.
type Run struct {
	// Context holds the URL, the commit and, where the system knows them, the folder and the mode.
	Context model.Context
	// Title names the run for a person.
	Title string
	// Repository is the path of the repository that holds the run, where that is the URL's project.
	Repository string
	// Fork is true where the commit came from a fork.
	Fork bool
	// Merged is true where the run built a pull request's merge commit, and Context.Commit is only the branch's tip.
	Merged bool
	// Jobs holds each attempt at each job that started, oldest first.
	Jobs []Job
	// Chosen is the name of the job that the URL names, or "".
	Chosen string
	// Artifacts is the folder that the artifacts' evidence was unpacked into.
	Artifacts string
	// Notes names the artifacts that could not be downloaded.
	Notes []string

	artifacts []artifact
}

// Job is one attempt at one job.
type Job struct {
	Name string
	// Attempt counts from 1 among the jobs of this name.
	Attempt        int
	Failed         bool
	Started, Ended time.Time
	// Log is the path of its log. LogErr says why there is none.
	Log    string
	LogErr error

	// going is true of a job that is running or queued.
	going bool
	// writeLog downloads the log.
	writeLog func(context.Context, io.Writer) error
}

// Options says where a run is downloaded to, and how much of it.
type Options struct {
	Env environ.Env
	// Dir is a private folder.
	Dir string
	// Timeout bounds each request.
	Timeout time.Duration
	// LogsOnly leaves out the artifacts.
	LogsOnly bool
}

// Fetch downloads a run. A log that is gone is no error: its job says so.
func Fetch(ctx context.Context, ref Ref, o Options) (*Run, error) {
	transport, err := o.Env.Transport()
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	c := &client{
		ref: ref, credential: findCredential(ctx, ref, o.Env), signs: func(host string) bool { return host == ref.host },
		http: &http.Client{Transport: transport, CheckRedirect: followUnsigned}, timeout: o.Timeout,
	}
	describe := map[model.CISystem]func(context.Context, *client) (*Run, error){
		model.GitHubActions: describeGitHub, model.AzurePipelines: describeAzure, model.GitLab: describeGitLab, model.HCPTerraform: describeHCP,
	}[ref.System]
	run, err := describe(ctx, c)
	if errors.Is(err, errGone) {
		err = c.notFound()
	}
	if err == nil {
		run.Context.RunURL, run.Context.CI = ref.URL, ref.System
		err = run.settleJobs(isInside(ref, run, o.Env))
	}
	if err == nil {
		err = run.downloadLogs(ctx, o.Dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the run %s: %w", ref.URL, err)
	}
	if !o.LogsOnly {
		run.downloadArtifacts(ctx, c, filepath.Join(o.Dir, "artifacts"))
	}
	return run, ctx.Err()
}

// notFound explains a 404, which these services also give for what the caller may not see.
func (c *client) notFound() error {
	if c.credential.value == "" {
		return usererr.New(c.credential.signIn, "it is private or does not exist, and no token for %s was found", c.ref.host)
	}
	return usererr.New("check the URL, and use a token with "+c.credential.right,
		"it does not exist, has expired, or the token from %s is not allowed to see it", c.credential.origin)
}

// isInside reports whether tftriage runs in a job of this very run, as a retry guard does.
func isInside(ref Ref, run *Run, env environ.Env) bool {
	job, _ := Parse(ci.Detect(env).Run) // outside a pipeline there is none
	return job.System == ref.System && job.host == ref.host && cmp.Or(job.run, env.Get("CI_PIPELINE_ID")) == run.Context.PipelineRun
}

// settleJobs refuses a run that is still going, drops the jobs that have no final log, and numbers the attempts.
func (r *Run) settleJobs(inside bool) error {
	if i := slices.IndexFunc(r.Jobs, func(j Job) bool { return j.going && (r.Chosen == "" || j.Name == r.Chosen) }); i >= 0 && !inside {
		return usererr.New("wait for it to end, or add --watch; do not start another apply meanwhile", "%w: its job %q has not ended", ErrStillGoing, r.Jobs[i].Name)
	}
	r.Jobs = slices.DeleteFunc(r.Jobs, func(j Job) bool { return j.going || j.Started.IsZero() })
	slices.SortStableFunc(r.Jobs, func(a, b Job) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Name, b.Name)) })
	// A retry of the failed jobs lists the others again, with their old times.
	r.Jobs = slices.CompactFunc(r.Jobs, func(a, b Job) bool {
		return a.Name == b.Name && a.Started.Equal(b.Started) && a.Failed == b.Failed && !a.Failed
	})
	attempts, most := map[string]int{}, 1
	for i := range r.Jobs {
		attempts[r.Jobs[i].Name]++
		r.Jobs[i].Attempt = attempts[r.Jobs[i].Name]
		most = max(most, r.Jobs[i].Attempt)
	}
	if r.Title += " " + r.Context.PipelineRun; most > 1 {
		r.Title += fmt.Sprintf(" (%d attempts)", most)
	}
	if len(r.Jobs) == 0 {
		return usererr.New("give the URL of the run whose apply failed", "none of its jobs has run")
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

// fileName turns a job's or an artifact's name into a safe file name.
func fileName(name string) string {
	name = strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "-")
	return name[:min(len(name), 60)]
}

// downloadLogs gets the successful jobs' logs too, since one of them printed the plan.
func (r *Run) downloadLogs(ctx context.Context, dir string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(6)
	for i := range r.Jobs {
		job := &r.Jobs[i]
		group.Go(func() error {
			path := filepath.Join(dir, fmt.Sprintf("%02d-%s-attempt-%d.log", i+1, fileName(job.Name), job.Attempt))
			err := safefile.Create(path, 0o600, func(w io.Writer) error { return job.writeLog(ctx, w) })
			switch {
			case err == nil:
				job.Log = path
			case errors.Is(err, errGone):
				job.LogErr = errGone
			default:
				return fmt.Errorf("downloading the log of the job %q: %w", job.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// logAt returns a Job.writeLog that joins the texts at the addresses.
func (c *client) logAt(addresses ...string) func(context.Context, io.Writer) error {
	return func(ctx context.Context, w io.Writer) error {
		if len(addresses) == 0 {
			return errGone
		}
		var total int64
		for i, address := range addresses {
			if i > 0 {
				_, _ = io.WriteString(w, "\n") // if this fails, so does the copy below
			}
			err := c.get(ctx, address, "text/plain, */*", func(body io.Reader) error {
				n, err := copyWithin(w, body, casefile.MaxLog-total)
				total += n
				return err
			})
			if err != nil {
				return err
			}
		}
		if total == 0 {
			return errGone // GitLab answers with an empty body for an erased log
		}
		return nil
	}
}

func copyWithin(w io.Writer, r io.Reader, limit int64) (int64, error) {
	n, err := io.Copy(w, io.LimitReader(r, limit+1))
	if n > limit {
		return n, errors.New("it is too large")
	}
	return n, err
}
