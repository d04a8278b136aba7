package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// lockOwner is who holds the state's lock.
type lockOwner int

const (
	lockUnread lockOwner = iota
	// lockFree: read and found free, or unread and stated to be.
	lockFree
	// lockOfRun: the failed run's own. Its job may still be alive.
	lockOfRun
	// lockUnattributed: held, and nothing shows by whom.
	lockUnattributed
	lockOfOther
	// lockOfDeadJob: held, by a job that an operator has stated to be dead.
	lockOfDeadJob
)

func (a *analysis) jobDead() *model.Statement {
	if lock := a.c.Lock; lock != nil && lock.Held {
		// A statement names its lock, so that it cannot vouch for the next one.
		return a.statement(model.JobDead, lock.ID)
	}
	for _, st := range slices.Backward(a.c.Statements) {
		if st.Kind == model.JobDead {
			return a.statement(model.JobDead, st.Subject)
		}
	}
	return nil
}

// unlockedFor is how long a statement that the lock is free counts for: anyone may take the lock afterwards.
const unlockedFor = 15 * time.Minute

// statedUnlocked returns the statement, among those given, that stands in for a lock which the case could not read.
func statedUnlocked(c *model.Case, statements []model.Statement) *model.Statement {
	st := standingStatement(statements, model.Unlocked, "")
	if st == nil || c.Lock != nil || c.Collection != nil && c.Collection.StartedAt.Sub(st.At) > unlockedFor {
		return nil
	}
	return st
}

func (a *analysis) statedUnlocked() *model.Statement { return statedUnlocked(a.c, a.c.Statements) }

// lockOutOfReach reports whether collect read the state and could not read its lock.
func (a *analysis) lockOutOfReach() bool {
	return a.c.Lock == nil && a.c.State != nil && a.c.Collection != nil
}

func (a *analysis) judgeLock() lockOwner {
	lock := a.c.Lock
	switch {
	case a.statedUnlocked() != nil:
		return lockFree
	case lock == nil:
		return lockUnread
	case !lock.Held:
		return lockFree
	case a.jobDead() != nil:
		return lockOfDeadJob
	case lock.Operation != "" && !strings.HasSuffix(lock.Operation, "Apply"):
		return lockOfOther
	case lock.Created.IsZero() || a.run.start.IsZero():
		return lockUnattributed
	}
	if blocked := a.runFailure(model.CauseStateLocked); blocked != nil && blocked.Attempt == a.c.Log.Attempts {
		// The last attempt met this lock, so it is an earlier attempt's, or a stranger's.
		if a.c.Log.Unfinished > 0 || slices.ContainsFunc(a.run.earlier, func(w window) bool { return w.holds(lock.Created) }) {
			return lockOfRun
		}
		return lockOfOther
	}
	// A run takes its lock as it starts, so the window's slack at the end does not apply.
	slack := startSkew
	if a.logEnded() {
		slack = time.Second
	}
	if len(a.run.attemptsAt(lock.Created)) == 0 || !a.run.end.IsZero() && lock.Created.After(a.run.end.Truncate(time.Second).Add(slack)) {
		return lockOfOther
	}
	return lockOfRun
}

func describeLock(lock *model.Lock) string {
	if lock.ID == "" {
		return "a lease with no lock record"
	}
	operation := strings.ToLower(strings.TrimPrefix(lock.Operation, "OperationType"))
	since := ""
	if !lock.Created.IsZero() {
		since = ", since " + text.Instant(lock.Created)
	}
	return fmt.Sprintf("lock %s (%s by %s%s)", lock.ID, cmp.Or(operation, "taken"), cmp.Or(lock.Who, "someone"), since)
}
