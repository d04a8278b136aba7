package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// scene is an incident being played.
type scene struct {
	Incident
	*rig.Stack
	stack *prepared

	// mu guards causes and marks while the apply runs.
	mu sync.Mutex
	// causes stay until a step says to fix the cause. obstacles hinder tftriage's reads until a step says to get access.
	causes, obstacles []standin.Fault
	marks             []mark
	merged            bool
	// attempt is how the job's last attempt ended, and planStep is what its plan printed.
	attempt  rig.Result
	planStep string
	// before and atFailure count the stand-in's changes ahead of the apply, and when the responder arrives.
	before, atFailure int
	// broken holds the objects that were Failed then, and recorded those that were in the state.
	broken, recorded map[string]bool
	// jobs holds the correlation IDs of the writes up to then.
	jobs map[string]bool
	// lostData is true where a replace has destroyed data, and no sound object stands in its place.
	lostData bool
	// transcript is every command of the recovery, with its output.
	transcript strings.Builder
}

// play runs one incident. Its folder is kept unless the steps recovered it with no question and no approval.
func play(ctx context.Context, in Incident, p *prepared, opts Options) (result Result, err error) {
	dir := filepath.Join(opts.Dir, "incidents", in.Name)
	s, done, err := newStack(ctx, dir, opts.Product)
	if err != nil {
		return Result{}, err
	}
	s.Patience = 2*p.Took + 2*time.Minute
	sc := &scene{Incident: in, Stack: s, stack: p}
	result, err = sc.run()
	done()
	result.Incident, result.CPU, result.Build = in, s.CPU.Seconds(), opts.Build
	if advice := result.Advice; err == nil && (result.Absorbed || advice.Recovered && len(advice.Questions)+advice.Approvals == 0) {
		return result, os.RemoveAll(dir)
	}
	return result, errors.Join(err, os.WriteFile(s.Outside("transcript.txt"), []byte(sc.transcript.String()), 0o600))
}

func (sc *scene) run() (result Result, err error) {
	if err := sc.fail(); err != nil || sc.attempt.Exit == 0 {
		return Result{Absorbed: true}, err
	}
	for _, change := range sc.stack.Approved {
		result.Types = append(result.Types, change.Type)
	}
	result.Types = slices.Compact(slices.Sorted(slices.Values(result.Types)))
	result.LostData, result.Contested = sc.lostData, len(sc.marks) > 0
	failure, err := sc.Save(sc.Outside("at-failure"))
	if err != nil {
		return result, err
	}
	if result.Advice, err = sc.followAdvice(); err != nil {
		return result, err
	}
	if err := errors.Join(os.Rename(sc.Dir, sc.Outside("after-advice")), sc.Restore(failure)); err != nil {
		return result, err
	}
	result.Retry, result.Import = sc.baselines()
	return result, nil
}

// fail plays the incident up to the moment at which the responder arrives.
func (sc *scene) fail() (err error) {
	if err := errors.Join(sc.Restore(sc.stack.Planned), sc.KeepProvider(sc.stack.schemas)); err != nil {
		return err
	}
	sc.before = len(sc.Lab.Changes())
	if err := sc.act(Before); err != nil {
		return err
	}
	sc.planStep = sc.stack.Printed
	thaw, err := sc.freeze()
	if err != nil {
		return err
	}
	sc.attempt, err = sc.applyWithBreaks(func() { _ = sc.act(During) })
	if thaw(); err != nil || sc.attempt.Exit == 0 {
		return err
	}
	sc.NewProvider()
	sc.Lab.Lift()
	// Like any fault that never struck, a script that the job did not reach is no part of the incident.
	if !strings.Contains(sc.attempt.Output, "local-exec provisioner error") {
		if err := os.RemoveAll(sc.Path(scriptFails)); err != nil {
			return err
		}
	}
	return errors.Join(sc.act(After), sc.takeStock())
}

// takeStock notes what is beyond any advice: what the job has done, and what its running operations will do.
func (sc *scene) takeStock() error {
	sc.atFailure, sc.broken, sc.recorded, sc.jobs = len(sc.Lab.Changes()), map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, r := range sc.Lab.Writes() {
		sc.jobs[r.Correlation] = true
	}
	now := sc.Lab.Snapshot()
	sc.Lab.Finish()
	for _, r := range sc.Lab.Resources() {
		sc.broken[r.ID], sc.recorded[r.ID] = isFailed(r.Body), sc.inState(r.ID)
	}
	changes := sc.Lab.Changes()[sc.before:]
	sc.marks = slices.DeleteFunc(sc.marks, func(m mark) bool {
		overwritten := slices.ContainsFunc(changes, func(c standin.Change) bool { return c.ID == m.ID && ours(c.By) && !ours(c.Owner) })
		// Removing an object that the state lacks, or that the plan destroys anyway, only clears the way.
		inTheWay := !sc.inState(m.ID) || sc.entry(m.ID).Get("status").Str == "tainted" || sc.stack.deletes(m.ID)
		return !sc.stands(m) || m.Deed == TakeName && overwritten || m.Deed == Delete && inTheWay
	})
	sc.lostData = slices.ContainsFunc(changes, func(c standin.Change) bool {
		replaced := slices.ContainsFunc(sc.stack.Approved, func(p planned) bool { return p.Creates && p.Deletes && strings.EqualFold(p.ID, c.ID) })
		return c.DataLost && replaced && (sc.Lab.Get(c.ID) == nil || sc.broken[c.ID])
	})
	return sc.Lab.Restore(now)
}

func (sc *scene) rearm() {
	sc.Lab.Lift()
	sc.Lab.Inject(slices.Concat(sc.causes, sc.obstacles)...)
}

// entry returns the state's record of an object. It does not exist if there is none.
func (sc *scene) entry(id string) (found gjson.Result) {
	for _, instance := range gjson.GetBytes(sc.State().Data, `resources.#(mode=="managed")#.instances|@flatten`).Array() {
		if strings.EqualFold(instance.Get("attributes.id").Str, id) {
			return instance
		}
	}
	return found
}

func (sc *scene) inState(id string) bool { return sc.entry(id).Exists() }

func isFailed(body standin.Object) bool {
	return strings.EqualFold(standin.Text(body, "properties.provisioningState"), "Failed")
}
