// Package ciserver stands in, on loopback, for the APIs of GitHub Actions, Azure
// Pipelines, GitLab and HCP Terraform. It serves one run under each. It follows
// the services' published descriptions, and was never compared with the real ones.
package ciserver

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tftriage/internal/model"
)

// Token is the only token that the server accepts.
const Token = "lab-ci-token-5f1c9e"

// Run is a run, in the terms that the four services share.
type Run struct {
	Commit string
	// Fork makes it the run of a pull request from a fork.
	Fork bool
	// Folder is the working directory of an HCP Terraform workspace.
	Folder string
	// Jobs holds each attempt at each job, oldest first. For HCP Terraform they are named plan and apply.
	Jobs []Job
	// Artifacts holds files by name. HCP Terraform serves only plan.json and errored.tfstate of them.
	Artifacts map[string]string
}

// Job is one attempt at one job.
type Job struct {
	Name, Log       string
	Failed, Running bool
	// Expired makes the service refuse the log.
	Expired bool
	// Started defaults to a minute ago, and a second later for each job.
	Started time.Time
}

// Server serves a run.
type Server struct {
	api, storage *httptest.Server
	created      time.Time

	mu  sync.Mutex
	run Run
	// faults holds what a well-behaved client never does.
	faults []string
	// refusal is the status that every API request gets, or 0.
	refusal int
}

// Start serves a run until Close.
func Start(run Run) *Server {
	s := &Server{run: run, created: time.Now().Add(-time.Minute).UTC().Truncate(time.Second)}
	api, storage := http.NewServeMux(), http.NewServeMux()
	s.routeGitHub(api)
	s.routeAzure(api)
	s.routeGitLab(api)
	s.routeHCP(api, storage)
	storage.HandleFunc("/log/{job}", func(w http.ResponseWriter, r *http.Request) { s.serveLog(w, r, http.StatusNotFound) })
	storage.HandleFunc("/file/{name}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, s.run.Artifacts[r.PathValue("name")]) })
	storage.HandleFunc("/artifact", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(s.zip()) })
	s.api, s.storage = httptest.NewServer(s.guard(api, true)), httptest.NewServer(s.guard(storage, false))
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.api.Close()
	s.storage.Close()
}

// URL returns the run's page on one of the services.
func (s *Server) URL(system model.CISystem) string {
	return s.api.URL + map[model.CISystem]string{
		model.GitHubActions:  "/acme/infra/actions/runs/8841",
		model.AzurePipelines: "/acme/Cloud%20Platform/_build/results?buildId=8841",
		model.GitLab:         "/acme/cloud/infra/-/pipelines/8841",
		model.HCPTerraform:   "/app/acme/workspaces/infra/runs/run-8841",
	}[system]
}

// Env returns the variables of someone who is signed in to all four.
func (s *Server) Env() []string {
	host := strings.TrimPrefix(s.api.URL, "http://")
	return []string{
		"GH_HOST=" + host, "GH_ENTERPRISE_TOKEN=" + Token, "GITLAB_HOST=" + s.api.URL, "GITLAB_TOKEN=" + Token,
		"SYSTEM_COLLECTIONURI=" + s.api.URL + "/acme/", "AZURE_DEVOPS_EXT_PAT=" + Token, "TFE_HOSTNAME=" + host, "TFE_TOKEN=" + Token,
	}
}

// Change edits the run, as a retry does.
func (s *Server) Change(edit func(*Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.run)
}

// Refuse answers every later API request with a status.
func (s *Server) Refuse(status int) { s.Change(func(*Run) { s.refusal = status }) }

// Faults lists the requests that were no GET, and those that took a token to the storage host.
func (s *Server) Faults() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

func (s *Server) guard(next http.Handler, isAPI bool) http.Handler {
	accepted := []string{"Bearer " + Token, "Basic " + base64.StdEncoding.EncodeToString([]byte(":"+Token)), Token}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		token := r.Header.Get("Authorization") + r.Header.Get("PRIVATE-TOKEN")
		if r.Method != http.MethodGet || !isAPI && token != "" {
			s.faults = append(s.faults, r.Method+" "+r.URL.Path)
		}
		w.Header().Set("Content-Type", "text/plain")
		switch {
		case !isAPI:
			next.ServeHTTP(w, r)
		case s.refusal != 0:
			w.WriteHeader(s.refusal)
		case slices.Contains(accepted, token):
			next.ServeHTTP(w, r)
		case strings.Contains(r.URL.Path, "/_apis/"):
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(http.StatusNonAuthoritativeInfo)
		case token == "":
			w.WriteHeader(http.StatusNotFound)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

// object is a part of an answer.
type object map[string]any

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the client sees a broken answer
}

// page returns the part of a list that a request asks for.
func page(r *http.Request, all []object) []object {
	size, err := strconv.Atoi(r.FormValue("per_page"))
	if err != nil {
		size = 20
	}
	n, _ := strconv.Atoi(r.FormValue("page"))
	from := min(max(n-1, 0)*min(size, 100), len(all))
	return append([]object{}, all[from:min(from+min(size, 100), len(all))]...)
}

// times returns when the job with an index started and ended. The end is nil while it runs.
func (s *Server) times(i int) (started time.Time, ended *time.Time) {
	if started = s.run.Jobs[i].Started; started.IsZero() {
		started = s.created.Add(time.Duration(i) * time.Second)
	}
	if end := time.Now().UTC(); !s.run.Jobs[i].Running {
		ended = &end
	}
	return started, ended
}

// attempt numbers a job among those of its name, and reports whether a later one exists.
func (s *Server) attempt(i int) (attempt int, retried bool) {
	for j, job := range s.run.Jobs {
		if job.Name == s.run.Jobs[i].Name && j <= i {
			attempt++
		} else if job.Name == s.run.Jobs[i].Name {
			retried = true
		}
	}
	return attempt, retried
}

func (j Job) word(running, failed, succeeded string) string {
	if j.Running {
		return running
	} else if j.Failed {
		return failed
	}
	return succeeded
}

func (s *Server) running() Job {
	return Job{Running: slices.ContainsFunc(s.run.Jobs, func(j Job) bool { return j.Running })}
}

// job returns the job that a request's path names. A job's ID is its index plus 1.
func (s *Server) job(r *http.Request) (Job, bool) {
	id, _ := strconv.Atoi(r.PathValue("job"))
	if id < 1 || id > len(s.run.Jobs) {
		return Job{}, false
	}
	return s.run.Jobs[id-1], true
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request, expired int) {
	if job, ok := s.job(r); !ok || job.Expired {
		w.WriteHeader(expired)
	} else {
		fmt.Fprint(w, job.Log)
	}
}

func (s *Server) toStorage(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.storage.URL+path+"?sig=storage-secret", http.StatusFound)
}

func (s *Server) zip() []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, content := range s.run.Artifacts {
		member, _ := archive.Create(name) // memory does not fail
		fmt.Fprint(member, content)
	}
	_ = archive.Close()
	return b.Bytes()
}
