package sweep

import (
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// Way is how the apply breaks at a call.
type Way string

// The ways. docs/sweep.md describes each.
const (
	Refused      Way = "refused"
	Denied       Way = "policy"
	Busy         Way = "busy"
	ReplyLost    Way = "reply-lost"
	PollFails    Way = "poll-fails"
	Killed       Way = "killed"
	Cancelled    Way = "cancelled"
	EndsFailed   Way = "ends-failed"
	StillRunning Way = "still-running"
	TimedOut     Way = "timed-out"
	StateUnsaved Way = "state-unsaved"
	TokenExpired Way = "token-expired"
	ReadLags     Way = "read-lags"
	ScriptFails  Way = "script-fails"
)

// Break is one fault of an apply.
type Break struct {
	Way Way  `json:"way"`
	At  Call `json:"at,omitzero"`
}

func (b Break) String() string {
	if b.Way == ScriptFails {
		return string(b.Way)
	}
	return string(b.Way) + " at " + b.At.String()
}

// fault gives the fault that strikes the call, and the one that then stays until its cause is fixed, if any.
func (b Break) fault() (strikes standin.Fault, stays []standin.Fault) {
	f := standin.Fault{Method: b.At.Method, Match: b.At.Match, Type: b.At.Type, Reads: b.At.Read, Caller: standin.Pipeline}
	f.Kind = map[Way]standin.FaultKind{
		Refused: standin.Refuse, Denied: standin.Policy, Busy: standin.Conflict, ReplyLost: standin.LoseReply, PollFails: standin.FailPoll,
		Killed: standin.Hang, Cancelled: standin.KeepRunning, EndsFailed: standin.EndFailed, StillRunning: standin.Abandon, TimedOut: standin.TimeOut,
		StateUnsaved: standin.Watch, TokenExpired: standin.ExpireToken, ReadLags: standin.StaleRead,
	}[b.Way]
	switch {
	case b.Way == StateUnsaved:
		stays = []standin.Fault{{Kind: standin.StateNotSaved, Caller: standin.Pipeline}}
	case b.Way == TimedOut, b.Way == ReadLags, b.Way == TokenExpired:
		f.Times = 1
	case b.Way == Killed && b.At.Read:
		f.Kind = standin.Stall
	// A provider that waits for a Failed delete prints no error, so nobody would know what to fix.
	// A refused read cannot stay: tftriage's plans share the pipeline's provider process.
	case b.At.Read, b.Way == EndsFailed && b.At.Method == http.MethodDelete:
	case b.Way == Refused, b.Way == Denied, b.Way == EndsFailed:
		stays = []standin.Fault{f}
	}
	f.Skip = b.At.Skip
	return f, stays
}

// applyWithBreaks applies the approved plan into the incident's faults. during is called at the first strike.
func (sc *scene) applyWithBreaks(during func()) (rig.Result, error) {
	// The job's time limit ends a provider that waits for what will never happen.
	limit := time.AfterFunc(time.Hour, sc.Cancel)
	defer limit.Stop()
	var first sync.Once
	var faults []standin.Fault
	for _, b := range sc.Breaks {
		if b.Way == ScriptFails {
			if err := os.WriteFile(sc.Path(scriptFails), nil, 0o600); err != nil {
				return rig.Result{}, err
			}
			continue
		}
		f, stays := b.fault()
		f.Then = sync.OnceFunc(func() {
			first.Do(func() { during(); limit.Reset(sc.stack.Took + 15*time.Second) })
			sc.mu.Lock()
			defer sc.mu.Unlock()
			sc.causes = slices.Concat(sc.causes, stays)
			switch b.Way {
			case StateUnsaved:
				sc.Lab.Inject(stays...)
			case Cancelled:
				limit.Reset(time.Second)
			}
		})
		faults = append(faults, f)
	}
	if sc.lacks(TextLog) {
		return sc.ApplyWith([]string{"-json"}, faults...)
	}
	return sc.Apply(faults...)
}
