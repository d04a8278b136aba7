package facts

import (
	"slices"
)

// Standing says how the plan, the state and Azure relate at one object. Each object has exactly one.
type Standing int

// The standings.
const (
	// StateUnread means that the state could not be read.
	StateUnread Standing = iota
	// InWrongState means that the state at hand is not the run's.
	InWrongState

	// The plan creates the object, and the state lacks it.

	NotMade        // it is absent, or the run never got to it
	StatedAbsent   // a person says that it is absent
	NameHeld       // a soft-deleted object has its name
	MayStillAppear // it is absent, but its create may still take effect
	MayExist       // its create may have reached Azure, which was not read
	MayHaveStarted // no whole log shows whether its create started
	MayExistUnseen // its create may have taken effect in a service that cannot be read
	Orphan         // Azure has it, and it is this run's
	ValueLost      // it is a random value that something real was built from, and cannot be imported
	OwnerNotShown  // Azure has it, and nothing shows that it is this run's

	// The state no longer has the object, and the plan does not create it.

	ImportPending  // the plan imports it
	Forgotten      // the plan drops it from the state
	Destroyed      // the plan destroys it, and it is gone
	StillDeleting  // Azure is deleting it
	StillListed    // Terraform destroyed it, yet Azure has it
	DroppedUnread  // Terraform destroyed it, and Azure was not read
	NewInFreshPlan // only the fresh plan has it
	Vanished       // the plan did not remove it

	// The state has the object.

	Missing           // Azure does not, and the plan meant to keep it
	MissingAsApproved // Azure does not, and the plan destroys it
	MissingTainted    // Azure does not, and its create failed
	GoneWithParent    // Azure does not, since the run destroyed its parent for a replace
	Bystander         // it is outside the change, and was not read
	Unconfirmed       // it is in the change, and was not read
	UnreadAndPending  // the same, and the run has not changed it
	LeftFailed        // it is Failed in Azure
	Busy              // Azure is working on it
	TaintedHealthy    // it is healthy, but marked for replacement
	Successor         // Azure has a new object under the old one's ID
	Pending           // its approved change has not happened
	Drifted           // the state and Azure differ
	OtherKind         // Azure has another kind of object at its ID
	CutOffUnseen      // its operation was cut off in a service that cannot be read
	Converged         // all three agree
)

// How far a change got that has not happened.
const (
	FailedBeforeSending Clue = "failed_before_sending"
	Refused             Clue = "refused"
	FailedWithoutEffect Clue = "failed_without_effect"
	StartedWithoutEnd   Clue = "started_without_effect"
	ChangedBack         Clue = "changed_back"
	NeverStarted        Clue = "never_started"
	BlockedByDependency Clue = "blocked_by_dependency"
	NoSignOfAttempt     Clue = "no_sign_of_attempt"
)

// Is reports whether the object has one of the standings.
func (o *Object) Is(standings ...Standing) bool { return slices.Contains(standings, o.Standing) }
