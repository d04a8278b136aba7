package ciserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) routeGitHub(api *http.ServeMux) {
	const actions = "/api/v3/repos/acme/infra/actions"
	api.HandleFunc(actions+"/runs/8841", func(w http.ResponseWriter, _ *http.Request) {
		event, head := "push", "acme/infra"
		if s.run.Fork {
			event, head = "pull_request", "stranger/infra"
		}
		reply(w, object{
			"id": 8841, "status": s.running().word("in_progress", "", "completed"), "event": event, "head_sha": s.run.Commit,
			"repository": object{"full_name": "acme/infra"}, "head_repository": object{"full_name": head},
		})
	})
	api.HandleFunc(actions+"/runs/8841/jobs", func(w http.ResponseWriter, r *http.Request) {
		var jobs []object
		for i, job := range s.run.Jobs {
			started, ended := s.times(i)
			if attempt, retried := s.attempt(i); !retried || r.FormValue("filter") == "all" {
				jobs = append(jobs, object{
					"id": i + 1, "name": job.Name, "run_attempt": attempt, "started_at": started, "completed_at": ended,
					"status": job.word("in_progress", "completed", "completed"), "conclusion": job.word("", "failure", "success"),
				})
			}
		}
		reply(w, object{"total_count": len(jobs), "jobs": page(r, jobs)})
	})
	api.HandleFunc(actions+"/jobs/{job}/logs", func(w http.ResponseWriter, r *http.Request) {
		if job, _ := s.job(r); job.Expired {
			w.WriteHeader(http.StatusGone)
		} else {
			s.toStorage(w, r, "/log/"+r.PathValue("job"))
		}
	})
	api.HandleFunc(actions+"/runs/8841/artifacts", func(w http.ResponseWriter, r *http.Request) {
		reply(w, object{"artifacts": page(r, s.ifArtifacts(object{"id": 1, "name": "drop", "size_in_bytes": len(s.zip()), "expired": false}))})
	})
	api.HandleFunc(actions+"/artifacts/1/zip", func(w http.ResponseWriter, r *http.Request) { s.toStorage(w, r, "/artifact") })
}

func (s *Server) ifArtifacts(artifact object) []object {
	if len(s.run.Artifacts) == 0 {
		return []object{}
	}
	return []object{artifact}
}

func (s *Server) routeAzure(api *http.ServeMux) {
	const build = "/acme/Cloud%20Platform/_apis/build/builds/8841"
	api.HandleFunc(build, func(w http.ResponseWriter, _ *http.Request) {
		answer := object{"id": 8841, "status": s.running().word("inProgress", "", "completed"), "reason": "individualCI", "sourceVersion": s.run.Commit}
		if s.run.Fork {
			answer["reason"], answer["triggerInfo"] = "pullRequest", object{"pr.isFork": "True"}
		}
		reply(w, answer)
	})
	// The current timeline has each job's last attempt. An earlier one has a timeline of its own, named here by the job's ID.
	timeline := func(w http.ResponseWriter, r *http.Request) {
		records := []object{}
		for i := range s.run.Jobs {
			if _, retried := s.attempt(i); r.PathValue("job") == strconv.Itoa(i+1) || r.PathValue("job") == "" && !retried {
				records = append(records, s.azureRecords(i)...)
			}
		}
		reply(w, object{"records": records})
	}
	api.HandleFunc(build+"/timeline", timeline)
	api.HandleFunc(build+"/timeline/{job}", timeline)
	api.HandleFunc(build+"/logs/{job}", func(w http.ResponseWriter, r *http.Request) { s.serveLog(w, r, http.StatusNotFound) })
	api.HandleFunc(build+"/artifacts", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("artifactName") != "" {
			s.toStorage(w, r, "/artifact")
			return
		}
		reply(w, object{"value": s.ifArtifacts(object{"name": "drop", "resource": object{"downloadUrl": s.api.URL + build + "/artifacts?artifactName=drop&%24format=zip"}})})
	})
}

func (s *Server) azureRecords(i int) []object {
	job, id := s.run.Jobs[i], fmt.Sprint("job-", i+1)
	started, ended := s.times(i)
	attempt, _ := s.attempt(i)
	previous := []object{}
	for j := range i {
		if s.run.Jobs[j].Name == job.Name {
			previous = append(previous, object{"attempt": len(previous) + 1, "timelineId": strconv.Itoa(j + 1), "recordId": fmt.Sprint("job-", j+1)})
		}
	}
	return []object{
		{"id": id + "-task", "parentId": id, "type": "Task", "name": "Terraform", "order": 1, "log": object{"id": i + 1}},
		{
			"id": id, "type": "Job", "name": "Job", "identifier": job.Name + ".__default", "attempt": attempt, "previousAttempts": previous, "log": nil,
			"state": job.word("inProgress", "completed", "completed"), "result": job.word("", "failed", "succeeded"), "startTime": started, "finishTime": ended,
		},
	}
}

func (s *Server) routeGitLab(api *http.ServeMux) {
	const project = "/api/v4/projects/acme%2Fcloud%2Finfra"
	pipeline := func() object {
		answer := object{"id": 8841, "project_id": 7, "sha": s.run.Commit, "ref": "main"}
		if s.run.Fork {
			answer["ref"] = "refs/merge-requests/3/head"
		}
		return answer
	}
	describe := func(i int) object {
		started, ended := s.times(i)
		job := object{
			"id": i + 1, "name": s.run.Jobs[i].Name, "status": s.run.Jobs[i].word("running", "failed", "success"),
			"started_at": started, "finished_at": ended, "pipeline": pipeline(),
		}
		if i == len(s.run.Jobs)-1 && len(s.run.Artifacts) > 0 {
			job["artifacts_file"] = object{"filename": "artifacts.zip", "size": len(s.zip())}
		}
		return job
	}
	api.HandleFunc(project+"/pipelines/8841", func(w http.ResponseWriter, _ *http.Request) { reply(w, pipeline()) })
	api.HandleFunc(project+"/merge_requests/3", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, object{"source_project_id": 8, "target_project_id": 7})
	})
	api.HandleFunc(project+"/pipelines/8841/jobs", func(w http.ResponseWriter, r *http.Request) {
		var jobs []object
		for i := range slices.Backward(s.run.Jobs) {
			if _, retried := s.attempt(i); !retried || r.FormValue("include_retried") == "true" {
				jobs = append(jobs, describe(i))
			}
		}
		reply(w, page(r, jobs))
	})
	api.HandleFunc(project+"/jobs/{job}", func(w http.ResponseWriter, r *http.Request) {
		if _, ok := s.job(r); !ok {
			http.NotFound(w, r)
			return
		}
		id, _ := strconv.Atoi(r.PathValue("job"))
		reply(w, describe(id-1))
	})
	api.HandleFunc(project+"/jobs/{job}/trace", func(w http.ResponseWriter, r *http.Request) { s.serveLog(w, r, http.StatusOK) })
	api.HandleFunc(project+"/jobs/{job}/artifacts", func(w http.ResponseWriter, r *http.Request) { s.toStorage(w, r, "/artifact") })
}

func (s *Server) routeHCP(api, storage *http.ServeMux) {
	api.HandleFunc("/api/v2/runs/run-8841", func(w http.ResponseWriter, _ *http.Request) {
		included := []object{
			{"id": "ws-1", "type": "workspaces", "attributes": object{"name": "infra", "working-directory": s.run.Folder}},
			{"id": "ia-1", "type": "ingress-attributes", "attributes": object{"commit-sha": s.run.Commit, "is-pull-request": s.run.Fork}},
		}
		for i, job := range s.run.Jobs {
			started, ended := s.times(i)
			included = append(included, object{"id": job.Name + "-1", "type": map[string]string{"plan": "plans", "apply": "applies"}[job.Name], "attributes": object{
				"status": job.word("running", "errored", "finished"), "log-read-url": fmt.Sprintf("%s/archivist/%d", s.storage.URL, i+1),
				"status-timestamps": object{"started-at": started, job.word("", "errored-at", "finished-at"): ended},
			}})
		}
		reply(w, object{"data": object{"id": "run-8841", "type": "runs", "attributes": object{"created-at": s.created, "target-addrs": nil}}, "included": included})
	})
	for path, name := range map[string]string{"/runs/run-8841/plan/json-output": "plan.json", "/applies/apply-1/errored-state": "errored.tfstate"} {
		api.HandleFunc("/api/v2"+path, func(w http.ResponseWriter, r *http.Request) {
			if s.run.Artifacts[name] == "" {
				http.NotFound(w, r)
			} else {
				s.toStorage(w, r, "/file/"+name)
			}
		})
	}
	storage.HandleFunc("/archivist/{job}", func(w http.ResponseWriter, r *http.Request) {
		// Small pieces make a client ask again, as it must for a long log.
		const piece = 4096
		job, _ := s.job(r)
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		if text := strings.Join([]string{"\x02", job.Log, "\x03"}, ""); job.Expired {
			http.NotFound(w, r)
		} else {
			fmt.Fprint(w, text[min(offset, len(text)):min(offset+piece, len(text))])
		}
	})
}
