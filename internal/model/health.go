package model

import (
	"strings"
	"time"
)

// Health is what is known of the service.
type Health struct {
	Signals []Signal `json:"signals"`
}

// SignalKind is where a health signal comes from.
type SignalKind string

// The kinds of signal.
const (
	SignalHTTP           SignalKind = "http"
	SignalTCP            SignalKind = "tcp"
	SignalResourceHealth SignalKind = "resource_health"
	SignalMetric         SignalKind = "metric"
)

// Signal is one probe's result, or one reading from Azure.
type Signal struct {
	Kind SignalKind `json:"kind"`
	// Target is the URL, the host and port, or the metric and its condition.
	Target string `json:"target,omitempty"`
	// Address or AzureID ties the signal to a resource; with neither it is tied to none.
	Address Address   `json:"address,omitempty"`
	AzureID string    `json:"azure_id,omitempty"`
	Status  Status    `json:"status"`
	Detail  string    `json:"detail,omitempty"`
	At      time.Time `json:"at,omitzero"`
	// Since is when the trouble began, where the source says.
	Since         time.Time `json:"since,omitzero"`
	CorrelationID string    `json:"correlation_id,omitempty"`
	// StoppedByPerson is true where Resource Health says that someone stopped, deallocated or
	// restarted the resource. Such a failure is no effect of the change.
	StoppedByPerson bool `json:"stopped_by_person,omitempty"`
}

// Stopped reports whether Resource Health says that someone stopped the resource. It also reads Azure's
// own sentence, which is all that some answers and older cases have.
func (s Signal) Stopped() bool {
	return s.StoppedByPerson || s.Kind == SignalResourceHealth && strings.Contains(s.Detail, "as requested by an authorized user or process")
}
