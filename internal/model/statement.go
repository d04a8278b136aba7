package model

import "time"

// StatementKind is what an operator vouches for.
type StatementKind string

// The statements that the analysis understands.
const (
	// JobDead: the job that holds the lock has ended. The subject is the lock's ID.
	JobDead StatementKind = "job-dead"
	// Unlocked: nothing holds the state's lock or is applying, where the lock cannot be read.
	Unlocked StatementKind = "unlocked"
	// Ours: the object at the subject address belongs to this stack.
	Ours StatementKind = "ours"
	// NotThere: the object that the subject address was to create does not exist.
	NotThere StatementKind = "absent"
	// Impact: the change at the subject address broke the service.
	Impact StatementKind = "impact"
	// CauseFixed: what made the subject address fail, or with no subject the run, is fixed.
	CauseFixed StatementKind = "cause-fixed"
	// Approved: a person approves the plan in Case.Amended, in place of the one that the run had.
	Approved StatementKind = "approve"
	// LossAccepted: the data that the subject address held, or holds, may be lost.
	LossAccepted StatementKind = "accept-loss"
	// Repeatable: the provisioner, run command or action at the subject address may run again, or be left out.
	Repeatable StatementKind = "script-ok"
	// ValuesSet: Azure has the values in the state that no refresh can read back, such as a password, at the subject address.
	ValuesSet StatementKind = "values-set"
	// Waived: the source that the subject names cannot be had, and a person has checked what it would show.
	Waived StatementKind = "no-source"
)

// Statement is something that only a person knows. It counts as evidence, and
// is always shown as a statement, never as a fact.
type Statement struct {
	Kind    StatementKind `json:"kind"`
	Subject string        `json:"subject,omitempty"`
	By      string        `json:"by"`
	At      time.Time     `json:"at"`
	Reason  string        `json:"reason"`
	// Withdraws cancels the earlier statements of the same kind and subject.
	Withdraws bool `json:"withdraws,omitempty"`
}
