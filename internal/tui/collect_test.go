package tui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

func TestSetupPicksFilesAndTakesCorrections(t *testing.T) {
	dir := t.TempDir()
	log, plan := filepath.Join(dir, "job.txt"), filepath.Join(dir, "out", "tfplan")
	if err := errors.Join(os.Mkdir(filepath.Dir(plan), 0o700), os.WriteFile(plan, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	service := &fakeService{detect: func(c incident.Corrections) (incident.Detected, error) {
		setup := incident.Detected{Dir: dir, Context: c.Context, Log: incident.FileChoice{Candidates: []string{log}}}
		setup.Log.Paths, setup.Plan.Paths = nonEmpty(c.Log), nonEmpty(c.Plan)
		if c.Context.Workspace == "" {
			setup.Context.Workspace, setup.Context.Origins = "default", map[string]string{"workspace": "TF_WORKSPACE"}
		}
		return setup, nil
	}}
	sc := start(t, service, 80, 24).sees("▸ Run URL", "Apply log ? not found", "Workspace default TF_WORKSPACE")
	sc.press("down", "enter").sees("▸ job.txt looks like one").press("enter").sees("Apply log job.txt", "▸ [ Collect the evidence ]")
	sc.press("down", "down", "down", "enter").write(filepath.Join(dir, "ou")).press("enter", "enter").sees(filepath.Join("out", "tfplan"), "▸ [ Collect the evidence ]")

	sc.press("down", "down", "down", "down", "enter", "ctrl+u").write("prod").press("enter").sees("Workspace prod State key")
	sc.press("down", "down", "down", "enter").write("yesterday").press("enter").sees("not a date and time")
	sc.press("ctrl+u").write("2026-04-12T16:00:00+02:00").press("enter").sees("Started 2026-04-12 14:00:00Z", "Apply log job.txt")
}

func TestSetupExplainsAFolderWithoutAStackAndTakesARunsURL(t *testing.T) {
	service := &fakeService{detect: func(c incident.Corrections) (incident.Detected, error) {
		if c.RunURL != "" {
			return incident.Detected{Log: incident.FileChoice{Paths: []string{"attempt-2.log"}}}, nil
		}
		return incident.Detected{}, usererr.New("go to the stack's folder", "no configuration here")
	}}
	sc := start(t, service, 80, 24).sees("no configuration here", "Next: go to the stack's folder")
	sc.press("down", "enter").write("https://ci.example/runs/1").press("enter").sees("▸ [ Collect the evidence ]", "Apply log attempt-2.log")
}

// slowCollection reports the state at once, fails the Activity Log, and holds the plan until release closes.
func slowCollection(release chan struct{}, rounds *[][]model.Source) *fakeService {
	service := &fakeService{}
	service.collect = func(ctx context.Context, only []model.Source, notify func(collect.Progress)) error {
		*rounds = append(*rounds, only)
		if only != nil {
			notify(collect.Progress{Source: only[0], Phase: collect.Done, Detail: "12 events"})
			return nil
		}
		notify(collect.Progress{Source: model.SourceReplan, Phase: collect.Running, Detail: "planning"})
		snapshot := constructed("")
		snapshot.Diagnosis.SafeToRerun, snapshot.Diagnosis.Headline = true, "SAFE TO RETRY. All agree."
		service.change(func() { service.snapshot = snapshot })
		notify(collect.Progress{Source: model.SourceState, Phase: collect.Done, Detail: "serial 4"})
		notify(collect.Progress{Source: model.SourceActivity, Phase: collect.Failed, Detail: "Azure answered 403"})
		select {
		case <-release:
			notify(collect.Progress{Source: model.SourceReplan, Phase: collect.Done})
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return service
}

func TestASlowSourceLeavesTheKeysWorkingAndAFailedOneIsRetriedAlone(t *testing.T) {
	release, rounds := make(chan struct{}), [][]model.Source{}
	sc := start(t, slowCollection(release, &rounds), 100, 40).sees("Collect the evidence").press("enter")
	sc.sees("DO NOT RETRY YET", "2 of 3 sources", "3 rows so far", "Azure answered 403").lacks("SAFE")
	sc.press("3").sees("1 of 3, worst first").press("i").sees("The verdict may still change")

	sc.press("6")
	for range slices.Index(collect.Sources(), model.SourceActivity) {
		sc.press("down")
	}
	sc.sees("▸ Activity Log", "Next: ask for Reader").press("enter").sees("Activity Log · queued")
	close(release)
	sc.sees("12 events", "SAFE TO RETRY").quit("q")
	if len(rounds) != 2 || !slices.Equal(rounds[1], []model.Source{model.SourceActivity}) {
		t.Errorf("the rounds were %v", rounds)
	}
}

func TestAHandMadeCaseIsNotCollectedIntoByOneKey(t *testing.T) {
	rounds := [][]model.Source{}
	service := slowCollection(nil, &rounds)
	service.snapshot = constructed("")
	service.snapshot.CollectedAt = time.Time{}
	start(t, service, 80, 24).sees("Do this next").press("r").sees("[7 Setup]", "filled by hand").quit("q")
	if len(rounds) > 0 {
		t.Error("it collected without a confirmation")
	}
}

func TestTheVerdictOpensWhenCollectionEnds(t *testing.T) {
	release := make(chan struct{})
	close(release)
	sc := start(t, slowCollection(release, new([][]model.Source)), 80, 24).sees("Collect the evidence").press("enter")
	sc.sees("[1 Verdict]", "step 1 of 3", "1 source failed")
}

func TestStoppingAndQuittingMidCollectionKeepTheCase(t *testing.T) {
	sc := start(t, slowCollection(nil, new([][]model.Source)), 80, 24).sees("Collect the evidence").press("enter")
	sc.sees("2 of 3 sources").press("x").sees("Stopped.", "Fresh plan ✗ failed stopped before it ended")
	outcome := sc.press("r").sees("2 of 3 sources").quit("ctrl+c")
	if !outcome.Interrupted || outcome.Path != "/cases/one" {
		t.Errorf("interrupted = %v, path = %q", outcome.Interrupted, outcome.Path)
	}
}
