package facts

import (
	"slices"
	"time"

	"tftriage/internal/model"
)

// LockHolder says who holds the state's lock.
type LockHolder int

const (
	// LockUnread means that the lock was not read.
	LockUnread LockHolder = iota
	// LockFree means that it was read and found free, or was not read and is stated to be free.
	LockFree
	// LockOfRun is the failed run's own lock. Its job may still be alive.
	LockOfRun
	// LockOfUnknown is held, and nothing shows by whom.
	LockOfUnknown
	// LockOfOther is held by another run.
	LockOfOther
	// LockOfDeadJob is held by a job that a person has stated to be dead.
	LockOfDeadJob
)

// JobDead returns the statement that the lock's job, or with no lock the failed job, has ended.
func (r *Run) JobDead() *model.Statement {
	if lock := r.Case.Lock; lock != nil && lock.Held {
		// A statement names its lock, so that it cannot vouch for the next one.
		return r.Statement(model.JobDead, lock.ID)
	}
	for _, st := range slices.Backward(r.Case.Statements) {
		if st.Kind == model.JobDead {
			return r.Statement(model.JobDead, st.Subject)
		}
	}
	return nil
}

// unlockedFor is how long a statement that the lock is free counts, since anyone may take the lock afterwards.
const unlockedFor = 15 * time.Minute

// StatedUnlocked returns the statement that stands in for a lock which could not be read, or nil.
func (r *Run) StatedUnlocked() *model.Statement {
	st := r.Statement(model.Unlocked, "")
	if st == nil || r.Case.Lock != nil || r.Collected() && r.Case.Collection.StartedAt.Sub(st.At) > unlockedFor {
		return nil
	}
	return st
}

// LockOutOfReach reports whether the collection read the state and could not read its lock.
func (r *Run) LockOutOfReach() bool {
	return r.Case.Lock == nil && r.Case.State != nil && r.Collected()
}

func (r *Run) judgeLock() {
	switch lock := r.Case.Lock; {
	case r.StatedUnlocked() != nil, lock != nil && !lock.Held:
		r.Lock = LockFree
	case lock == nil:
	case r.JobDead() != nil:
		r.Lock = LockOfDeadJob
	case lock.Operation != "" && !isApply(lock):
		r.Lock = LockOfOther
	case lock.Created.IsZero() || r.Start.IsZero():
		r.Lock = LockOfUnknown
	case r.tookLockAt(lock.Created):
		r.Lock = LockOfRun
	default:
		r.Lock = LockOfOther
	}
}

func (r *Run) tookLockAt(t time.Time) bool {
	if met := r.RunFailure(model.CauseStateLocked); met != nil && met.Attempt == r.Case.Log.Attempts {
		// The last attempt met this lock, so it is an earlier attempt's or a stranger's.
		return r.Case.Log.Unfinished > 0 || slices.ContainsFunc(r.earlier, func(w window) bool { return w.holds(t) })
	}
	// A run takes its lock as it starts, so the slack at the window's end does not apply.
	slack := startSlack
	if r.LogEnded() {
		slack = time.Second
	}
	return len(r.attemptsAt(t)) > 0 && (r.End.IsZero() || !t.After(r.End.Truncate(time.Second).Add(slack)))
}
