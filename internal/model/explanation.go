package model

import "time"

// Explanation is what an apply log alone shows. Each address is in one of its first three lists, by its last attempt.
type Explanation struct {
	FormatVersion int                `json:"format_version"`
	Headline      string             `json:"headline" redact:"prose"`
	Completed     []Address          `json:"completed"`
	InFlight      []Address          `json:"in_flight"`
	Failed        []ExplainedFailure `json:"failed"`
	// MayHaveWritten is true where the log cannot rule out that Azure holds a
	// change that the state lacks. Doubts says why.
	MayHaveWritten bool     `json:"may_have_written"`
	Doubts         []string `json:"doubts" redact:"prose"`
	// Earlier holds the errors at addresses that a later attempt tried again.
	Earlier []ExplainedFailure `json:"earlier_failures"`
	// Destroyed holds the addresses whose replacement deleted the old object and did not finish the new.
	Destroyed []Address  `json:"destroyed_not_replaced"`
	Next      []NextStep `json:"next"`

	Tool     string `json:"tool,omitempty" redact:"constant"`
	Attempts int    `json:"attempts"`
	// Applies is set where the log holds several applies that are not retries of one another.
	Applies int       `json:"applies,omitempty"`
	Ended   bool      `json:"ended"`
	Start   time.Time `json:"start,omitzero"`
	End     time.Time `json:"end,omitzero"`
	Omitted int       `json:"omitted,omitempty"`

	// Running holds the last operation of each address in InFlight.
	Running []*Operation `json:"-"`
	// Deleted holds the addresses whose last operation removed their object.
	Deleted map[Address]bool `json:"-"`
}

// ExplainedFailure is one error with its advice. Address is nil for an error of the whole run.
type ExplainedFailure struct {
	Address   *Address `json:"address"`
	Cause     Cause    `json:"cause"`
	AzureCode *string  `json:"azure_code" redact:"label"`
	ID        *string  `json:"id" redact:"object"`
	Stage     Stage    `json:"stage,omitempty"`
	Deposed   string   `json:"deposed,omitempty" redact:"constant"`
	Unit      string   `json:"unit,omitempty" redact:"constant"`
	Holder    *Lock    `json:"holder,omitempty"`
	Attempt   int      `json:"attempt"`
	Line      int      `json:"line"`
	Title     string   `json:"title" redact:"prose"`
	Message   string   `json:"message" redact:"quoted"`
	// AzureMessage is the part of Message in which Azure says what went wrong.
	AzureMessage string `json:"azure_message,omitempty" redact:"quoted"`
	Trap         string `json:"trap" redact:"prose"`
	Fix          string `json:"fix" redact:"prose"`
}

// NextStep is one thing to do after reading an explanation. Its command writes nothing.
type NextStep struct {
	Text    string `json:"text" redact:"prose"`
	Command string `json:"command" redact:"command"`
}
