package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// scene is an incident being played.
type scene struct {
	Incident
	*rig.Stack
	// causes stay until a step says to fix the cause; obstacles hinder tftriage's reads until a
	// step says to get the evidence.
	causes, obstacles []standin.Fault
	// foreign is the ID of another owner's object, if there is one.
	foreign string
	// before and atFailure count the stand-in's changes ahead of the apply and at its end.
	before, atFailure int
	// broken holds the objects that the apply left Failed.
	broken map[string]bool
	// transcript is every command of the recovery, with its output.
	transcript strings.Builder
}

// play runs one incident. Its folder is kept only if tftriage's advice fell short.
func play(ctx context.Context, in Incident, opts Options, earlier *Result) (result Result, err error) {
	dir := filepath.Join(opts.Dir, "incidents", in.Name)
	s, done, err := newStack(ctx, dir, opts.Product)
	if err != nil {
		return Result{}, err
	}
	sc := &scene{Incident: in, Stack: s}
	result, err = sc.run(opts.SkipBaselines, earlier)
	done()
	result.CPU, result.Build = s.CPU.Seconds(), opts.Build
	if err == nil && !result.Miss() {
		return result, os.RemoveAll(dir)
	}
	return result, errors.Join(err, os.WriteFile(s.Outside("transcript.txt"), []byte(sc.transcript.String()), 0o600))
}

func (sc *scene) run(skipBaselines bool, earlier *Result) (Result, error) {
	failed, err := sc.breakApply()
	result := Result{Incident: sc.Incident, Absorbed: !failed}
	if err != nil || !failed {
		return result, err
	}
	result.LostData = sc.lostData()
	failure, err := sc.Save(sc.Outside("at-failure"))
	if err != nil {
		return result, err
	}
	result.Verdicts, result.Advice = sc.followAdvice()
	switch {
	case earlier != nil && earlier.Retry != nil:
		result.Retry, result.Import = earlier.Retry, earlier.Import
	case !skipBaselines:
		if err := sc.Restore(failure); err != nil {
			return result, err
		}
		result.Retry, result.Import = sc.baselines()
	}
	return result, nil
}

// breakApply runs the approved plan into the incident's fault, and adds the crossing.
func (sc *scene) breakApply() (failed bool, err error) {
	if err := errors.Join(sc.Restore(sc.stack.Planned), sc.KeepProvider(sc.stack.schemas)); err != nil {
		return false, err
	}
	if sc.Crossing == ForeignOwner && pick(sc.Incident, true, false) {
		if err := sc.takeAName(); err != nil {
			return false, err
		}
		sc.Lab.Age(3 * time.Hour)
	}
	sc.before = len(sc.Lab.Changes())
	breaking, standing := sc.faults(sc.Lab)
	limit := time.AfterFunc(time.Hour, sc.Cancel)
	if sc.outwaits() {
		breaking.Then = func() { limit.Reset(25 * time.Second) }
	}
	apply, err := sc.Apply(breaking)
	limit.Stop()
	if err != nil || apply.Exit == 0 {
		return false, err
	}
	sc.NewProvider()
	sc.Lab.Lift()
	sc.causes, sc.broken = standing, map[string]bool{}
	for _, r := range sc.Lab.Resources() {
		if isFailed(r.Body) {
			sc.broken[r.ID] = true
		}
	}
	err = sc.cross()
	sc.atFailure = len(sc.Lab.Changes())
	sc.rearm()
	return true, err
}

func (sc *scene) rearm() {
	sc.Lab.Lift()
	sc.Lab.Inject(slices.Concat(sc.causes, sc.obstacles)...)
}

func (sc *scene) cross() error {
	hinder := func(kind standin.FaultKind, times int, apis ...standin.API) {
		for _, api := range apis {
			sc.obstacles = append(sc.obstacles, standin.Fault{Kind: kind, Reads: true, API: api, Caller: standin.Responder, Times: times})
		}
	}
	switch sc.Crossing {
	case ForeignOwner:
		if sc.foreign == "" {
			return sc.takeAName()
		}
	case SecondWriter:
		return sc.writeAsAnother()
	case Lagging:
		sc.Lab.SetConditions(standin.Conditions{LogLag: 15 * time.Minute, GraphLag: 5 * time.Minute})
	case Forbidden:
		hinder(standin.Refuse, 0, pick(sc.Incident, []standin.API{standin.APIActivityLog, standin.APIGraph}, []standin.API{standin.APIResources})...)
	case Throttled:
		sc.Lab.SetConditions(standin.Conditions{PageSize: 7, Quotas: true})
		hinder(standin.Throttle, 3, standin.APIResources, standin.APIActivityLog, standin.APIGraph, standin.APIBlob)
	}
	return nil
}

// takeAName has someone else create a top-level object that the plan creates and Azure lacks.
// Where there is none, the incident is left uncrossed.
func (sc *scene) takeAName() error {
	existing := sc.Lab.Resources()
	free := slices.DeleteFunc(slices.Clone(sc.stack.New), func(r standin.Resource) bool {
		group, rest, _ := strings.Cut(r.ID, "/providers/")
		taken := slices.ContainsFunc(existing, func(e standin.Resource) bool { return e.ID == r.ID })
		return taken || strings.Count(rest, "/") != 2 || strings.Contains(r.ID, roleAssignments) || sc.Lab.Get(group) == nil
	})
	if len(free) == 0 {
		if sc.broken != nil {
			sc.Crossing = ""
		}
		return nil
	}
	twin := pick(sc.Incident, free...)
	body, err := json.Marshal(twin.Body)
	sc.foreign = twin.ID
	return errors.Join(err, sc.Lab.Put(pick(sc.Incident, standin.OtherTeam, standin.PortalUser, standin.OtherTeam), twin.ID, string(body)))
}

// writeAsAnother applies another branch to the state, breaking a lock if it must.
func (sc *scene) writeAsAnother() error {
	const group = "rg-hotfix"
	sc.releaseLock()
	if err := sc.Lab.Put(standin.OtherTeam, standin.GroupID(group), `{"location":"westeurope"}`); err != nil {
		return err
	}
	return sc.SecondWriter(group)
}

func (sc *scene) releaseLock() {
	if sc.State().LeaseID != "" {
		sc.Lab.EditBlob(sc.BlobName(), func(b *standin.Blob) { b.LeaseID, b.Metadata = "", map[string]string{} })
	}
}

// lostData is true where the failed apply destroyed data and no finished object stands in its place.
func (sc *scene) lostData() bool {
	standing := map[string]bool{}
	for _, r := range sc.Lab.Resources() {
		standing[r.ID] = !r.Hidden && !isFailed(r.Body)
	}
	return slices.ContainsFunc(sc.Lab.Changes()[sc.before:], func(c standin.Change) bool { return c.DataLost && !standing[c.ID] }) ||
		slices.ContainsFunc(sc.stack.Sacrificed, func(id string) bool {
			return sc.Way == StillRunning && sc.at.Method == http.MethodDelete && path.Base(id) == path.Base(sc.at.Match)
		})
}

func isFailed(body standin.Object) bool {
	return standin.Text(body, "properties.provisioningState") == "Failed"
}
