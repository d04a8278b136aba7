package model

import "time"

// Class is how config, state and Azure relate at one address.
type Class string

// The classes.
const (
	ClassConverged          Class = "converged"
	ClassPending            Class = "pending"
	ClassCreatedNotRecorded Class = "created_not_recorded"
	ClassRecordedNotPresent Class = "recorded_not_present"
	ClassDiverged           Class = "diverged"
	ClassWrongContext       Class = "wrong_context"
	ClassAmbiguousOwner     Class = "ambiguous_owner"
	ClassUnknown            Class = "unknown"
)

// Classes lists the classes, worst first.
func Classes() []Class {
	return []Class{
		ClassWrongContext, ClassAmbiguousOwner, ClassCreatedNotRecorded, ClassRecordedNotPresent,
		ClassDiverged, ClassUnknown, ClassPending, ClassConverged,
	}
}

// BreakPoint is where the apply broke at one address.
type BreakPoint string

// The break points.
const (
	BreakNone               BreakPoint = "none"
	BreakBeforeAzureCall    BreakPoint = "before_azure_call"
	BreakCreatedNotRecorded BreakPoint = "created_not_recorded"
	BreakRecordedFailed     BreakPoint = "recorded_pipeline_failed"
	BreakRefused            BreakPoint = "refused"
	BreakWrongContext       BreakPoint = "wrong_context"
)

// Condition is what Azure says of an object.
type Condition string

// The conditions that Azure can report. Unknown means that it gave no usable answer.
const (
	RealityUnknown      Condition = "unknown"
	RealityHealthy      Condition = "healthy"
	RealityProvisioning Condition = "provisioning"
	RealityFailed       Condition = "failed"
	RealitySoftDeleted  Condition = "soft_deleted"
	RealityAbsent       Condition = "absent"
)

// Exists reports whether Azure holds a live object.
func (c Condition) Exists() bool {
	return c == RealityHealthy || c == RealityProvisioning || c == RealityFailed
}

// Presence is what one source says about an address.
type Presence string

// A source has the address, lacks it, or does not say.
const (
	PresenceUnknown Presence = "unknown"
	Absent          Presence = "absent"
	Present         Presence = "present"
)

// Row is one line of the matrix.
type Row struct {
	Slot
	Class      Class      `json:"class"`
	BreakPoint BreakPoint `json:"break_point"`
	Reality    Condition  `json:"reality"`
	AzureID    string     `json:"azure_id"`
	// Finding is the class in a few words; Evidence is why the row has it.
	Finding  string   `json:"finding"`
	Evidence []string `json:"evidence"`
	// Brief is Finding without its detail in brackets.
	Brief string `json:"brief" redact:"prose"`

	Declared Presence `json:"declared"`
	// Action is the approved plan's; "" where that is not known.
	Action    Action    `json:"action,omitempty"`
	MovedFrom Address   `json:"moved_from,omitempty"`
	DependsOn []Address `json:"depends_on,omitempty"`

	State   Presence `json:"state"`
	StateID string   `json:"state_id,omitempty"`
	Tainted bool     `json:"tainted,omitempty"`

	// ImportID is the provider's ID of the planned object, where it could be derived.
	ImportID string         `json:"import_id,omitempty"`
	Diffs    []PropertyDiff `json:"diffs,omitempty"`
	Writes   []Write        `json:"writes,omitempty"`
	// Failure is the last error at this address.
	Failure *Failure `json:"failure,omitempty"`
	Impact  []string `json:"impact,omitempty"`
	// DataLost is true where this run destroyed an object that held data.
	DataLost bool `json:"data_lost,omitempty"`
	// Disputed is true of a row that is outside the change, and yet needs a person's decision.
	Disputed bool `json:"disputed,omitempty"`
}

// PropertyDiff is one property in the three accounts. An empty value is not known.
type PropertyDiff struct {
	// Path is the Terraform attribute's dotted path.
	Path   string `json:"path"`
	Config Value  `json:"config,omitempty"`
	State  Value  `json:"state,omitempty"`
	Azure  Value  `json:"azure,omitempty"`
	// ForceNew is true where a difference makes the provider replace the object.
	ForceNew bool `json:"force_new,omitempty"`
}

// Write is one operation in Azure, put together from its events.
type Write struct {
	ResourceID string    `json:"resource_id"`
	Verb       Verb      `json:"verb"`
	Operation  string    `json:"operation,omitempty"`
	Outcome    Outcome   `json:"outcome"`
	Start      time.Time `json:"start"`
	End        time.Time `json:"end,omitzero"`
	// Accepted is true where Azure took the request, whatever its outcome.
	Accepted      bool   `json:"accepted,omitempty"`
	Caller        string `json:"caller,omitempty"`
	CorrelationID string `json:"correlation_id,omitempty"`
	ByRun         bool   `json:"by_run"`
	ErrorCode     string `json:"error_code,omitempty"`
}
