package model

import "time"

// ApplyLog is what the output of one or more attempts at an apply shows.
type ApplyLog struct {
	// Tool is terraform or tofu, where the log shows it.
	Tool    string `json:"tool,omitempty"`
	Version string `json:"version,omitempty"`
	// Start and End are zero for a log without timestamps.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Attempts counts the applies in the log.
	Attempts int `json:"attempts"`
	// Ended is true where the last attempt reaches Terraform's own end: its
	// errors with nothing left in flight, or "Apply complete!".
	Ended bool `json:"ended,omitempty"`
	// Succeeded is true where the last attempt ended with "Apply complete!".
	Succeeded bool `json:"succeeded,omitempty"`
	// Operations holds every create, update and delete that started, in order.
	// A replace is two.
	Operations []Operation `json:"operations,omitempty"`
	// Failures holds each error once for each attempt, in order.
	Failures []Failure `json:"failures,omitempty"`
	// Plan is the plan that the log prints for its first attempt; nil if it prints none.
	Plan *Plan `json:"plan,omitempty"`
	// Mode is what the log's command lines and its plan show of how Terraform was run.
	Mode Mode `json:"mode,omitzero"`
	// Refreshed holds the slot and the ID of each object that the first attempt refreshed.
	Refreshed []Object `json:"refreshed,omitempty"`
	// Invocations holds the Terraform actions that started, in order.
	Invocations []Invocation `json:"invocations,omitempty"`
	// Imported holds the addresses whose last event is a completed import.
	Imported []Address `json:"imported,omitempty"`
	// Unfinished counts the attempts that do not reach Terraform's own end. What
	// such an attempt completed may never have been saved.
	Unfinished int `json:"unfinished,omitempty"`
	// Omitted counts the operations and errors that were dropped because the log was too large for the reader's memory. Such a
	// log never counts as Ended.
	Omitted int `json:"omitted,omitempty"`

	// Settings holds variables' values, which may be secrets, so it is never stored.
	Settings RunSettings `json:"-" redact:"private"`
	// Applies is set where the log holds several applies that are not retries of one
	// another, such as dev's and prod's. The log itself then has no plan, mode or settings.
	Applies []*ApplyLog `json:"-" redact:"private"`
}

// Each returns the log's applies in order, each with its own retries.
func (l *ApplyLog) Each() []*ApplyLog {
	if len(l.Applies) == 0 {
		return []*ApplyLog{l}
	}
	return l.Applies
}

// Outcome is how an operation or a write ended.
type Outcome string

// The outcomes. InFlight means that no end was seen, not that it still runs.
const (
	InFlight  Outcome = "in_flight"
	Completed Outcome = "completed"
	Failed    Outcome = "failed"
)

// Operation is one create, update or delete by Terraform.
type Operation struct {
	Slot
	Action  Action  `json:"action"`
	Outcome Outcome `json:"outcome"`
	// Provisioned is true where a provisioner started during the operation.
	Provisioned bool `json:"provisioned,omitempty"`
	// ID is the provider's ID, where the operation's own lines print it whole.
	ID string `json:"id,omitempty"`
	// Attempt counts from 1.
	Attempt int           `json:"attempt"`
	Start   time.Time     `json:"start,omitzero"`
	End     time.Time     `json:"end,omitzero"`
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
	Line    int           `json:"line,omitempty"`
	// Unit names the Terragrunt unit or the job, in a log that holds several. Each has its own attempts.
	Unit string `json:"unit,omitempty"`
}

// Stage says how far a request got before its error.
type Stage string

// The stages. The zero value is "the error does not tell", as for a lost reply.
const (
	// NotSent: the error came before any write, as from a sign-in or the provider's own look-up.
	NotSent Stage = "not_sent"
	// Refused: Azure answered the write with a refusal.
	Refused Stage = "refused"
	// Accepted: Azure took the write; the error came from polling, or from a later read.
	Accepted Stage = "accepted"
)

// Failure is one error. Its address is empty for an error of the whole run.
type Failure struct {
	Slot
	Cause Cause `json:"cause"`
	Stage Stage `json:"stage,omitempty"`
	// AzureCode is the outermost Azure error code.
	AzureCode string `json:"azure_code,omitempty"`
	// ID is the failed resource's own ID or import ID, where the log prints it whole.
	ID string `json:"id,omitempty"`
	// Subject names what is in the way: the policy, permission, quota, scope or lock.
	Subject string `json:"subject,omitempty"`
	// Message is the error's text, unwrapped. It may hold secrets.
	Message string    `json:"message,omitempty"`
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at,omitzero"`
	Line    int       `json:"line,omitempty"`
	// Unit is as in Operation.
	Unit string `json:"unit,omitempty"`
	// Holder is the lock that was in the way, for a state that is locked.
	Holder *Lock `json:"holder,omitempty"`
}

// Cause is why an operation or a run failed. Package cause describes each.
type Cause string

// The causes.
const (
	CauseUnknown            Cause = "unknown"
	CauseAlreadyExists      Cause = "already_exists"
	CausePolicyDenied       Cause = "policy_denied"
	CauseForbidden          Cause = "forbidden"
	CauseAuthExpired        Cause = "auth_expired"
	CauseTimeout            Cause = "timeout"
	CauseThrottled          Cause = "throttled"
	CauseConflict           Cause = "conflict"
	CauseQuota              Cause = "quota"
	CauseInvalidRequest     Cause = "invalid_request"
	CauseNameTaken          Cause = "name_taken"
	CauseSoftDeleted        Cause = "soft_deleted"
	CauseScopeLocked        Cause = "scope_locked"
	CauseInUse              Cause = "in_use"
	CauseNotFound           Cause = "not_found"
	CauseProvisioningFailed Cause = "provisioning_failed"
	CauseInconsistentResult Cause = "inconsistent_result"
	CauseProviderCrash      Cause = "provider_crash"
	CauseInterrupted        Cause = "interrupted"
	CauseStateLocked        Cause = "state_locked"
	CauseStateNotSaved      Cause = "state_not_saved"
	CauseStalePlan          Cause = "stale_plan"
	CauseSignInFailed       Cause = "sign_in_failed"
	CauseNetwork            Cause = "network"
	CauseInvalidConfig      Cause = "invalid_config"
	CauseServiceFault       Cause = "service_fault"
	CauseProvisionerFailed  Cause = "provisioner_failed"
)

// OfResource reports whether the cause lies with one resource, and not with the run as a whole.
func (c Cause) OfResource() bool {
	switch c {
	case CauseProviderCrash, CauseInterrupted, CauseStateLocked, CauseStateNotSaved, CauseStalePlan:
		return false
	}
	return true
}
