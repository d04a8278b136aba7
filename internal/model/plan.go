package model

import "time"

// Action is what a plan does to one object.
type Action string

// The actions of a plan.
const (
	NoOp   Action = "no-op"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Replace destroys the old object, then creates the new one.
	Replace Action = "replace"
	// ReplaceCreateFirst is a replace under create_before_destroy.
	ReplaceCreateFirst Action = "create-then-delete"
	// Forget drops the object from the state and leaves it in Azure.
	Forget Action = "forget"
	// ForgetThenCreate creates a new object and leaves the old one in Azure, outside the state.
	// It is a replace under `lifecycle { destroy = false }`.
	ForgetThenCreate Action = "forget-then-create"
	// UnknownAction is one that this version of tftriage does not know. Plan.NotUnderstood names the change.
	UnknownAction Action = "unknown"
)

// Replaces reports whether the action is a replace, in either order.
func (a Action) Replaces() bool { return a == Replace || a == ReplaceCreateFirst }

// Creates reports whether the action makes a new object.
func (a Action) Creates() bool { return a == Create || a == ForgetThenCreate || a.Replaces() }

// Forgets reports whether the action drops an object from the state without deleting it.
func (a Action) Forgets() bool { return a == Forget || a == ForgetThenCreate }

// Destroys reports whether the action deletes an object.
func (a Action) Destroys() bool { return a == Delete || a.Replaces() }

// Writes reports whether the action may change anything outside the state.
func (a Action) Writes() bool {
	return a == Update || a == UnknownAction || a.Creates() || a.Destroys()
}

// Plan is a plan, from its JSON, from the saved file, or from both.
type Plan struct {
	TerraformVersion string    `json:"terraform_version,omitempty"`
	Timestamp        time.Time `json:"timestamp,omitzero"`
	Errored          bool      `json:"errored,omitempty"`
	// Partial is true of a plan made with -target or -exclude, or with deferred changes.
	Partial     bool `json:"partial,omitempty"`
	RefreshOnly bool `json:"refresh_only,omitempty"`

	// Printed is set for a plan that was read from a log. Such a plan has no no-ops.
	Printed Printed `json:"printed,omitempty"`
	// Invocations holds the Terraform actions that the plan triggers.
	Invocations []Invocation `json:"invocations,omitempty"`
	// NotUnderstood names the plan's fields and kinds of change that this version of tftriage does not know.
	NotUnderstood []string `json:"not_understood,omitempty" redact:"id"`

	// Changes holds every managed object, no-ops included.
	Changes []Change `json:"changes,omitempty"`
	// Drift holds what the refresh found changed since the stored state.
	Drift []Change `json:"drift,omitempty"`
	// DataSources holds what was read while planning.
	DataSources []Object `json:"data_sources,omitempty"`
	// Variables is an object of the root variables' values by name, as in a .tfvars.json file.
	Variables Value `json:"variables,omitempty"`
	// SensitiveVariables names the root variables declared sensitive.
	SensitiveVariables []string `json:"sensitive_variables,omitempty"`
	// Literals holds the providers' constant arguments, for masking alone.
	Literals []Literal `json:"-"`

	// Saved is nil unless the saved plan itself was read: its JSON lacks these facts.
	Saved *SavedPlan `json:"saved,omitempty"`
}

// Printed is the form in which a log showed a plan.
type Printed string

const (
	// PrintedText gives the values that change. It hides the sensitive ones, which the masks mark, and most others.
	PrintedText Printed = "text"
	// PrintedJSON is `-json` output, which gives addresses and actions but no values.
	PrintedJSON Printed = "json"
)

// Invocation is one call of a Terraform action, in a plan or in a log.
type Invocation struct {
	// Action is the action's address, such as action.azurerm_managed_redis_databases_flush.all.
	Action string `json:"action" redact:"id"`
	// Trigger is the resource whose change calls it; empty for -invoke.
	Trigger Address `json:"trigger,omitempty"`
	// Event is when it is called, such as after_create.
	Event string `json:"event,omitempty" redact:"id"`
	// Outcome is set only in a log.
	Outcome Outcome `json:"outcome,omitempty"`
}

// SavedPlan is what only the saved plan file tells.
type SavedPlan struct {
	// Stamp is that of the state that the plan was made on. Its lineage is
	// empty where no state existed yet.
	Stamp
	Workspace        string  `json:"workspace,omitempty"`
	Backend          Backend `json:"backend,omitzero"`
	ProviderLockHash string  `json:"provider_lock_sha256,omitempty"`
	// Targets and Excludes hold the addresses given to -target and -exclude.
	Targets  []string `json:"targets,omitempty"`
	Excludes []string `json:"excludes,omitempty"`
	// Replaces holds the addresses given to -replace.
	Replaces []string `json:"replaces,omitempty" redact:"id"`
	// Destroy is true of a plan made with -destroy.
	Destroy bool `json:"destroy,omitempty"`
	// ConfigFiles holds the digest of each configuration file, as Config.Files does.
	ConfigFiles map[string]string `json:"config_files,omitempty"`
	// Protected holds the blocks that have prevent_destroy.
	Protected []Address `json:"protected,omitempty"`
	// Secrets holds the backend's credentials, for masking alone.
	Secrets []string `json:"-"`
}

// Change is what a plan holds for one object.
type Change struct {
	Slot
	// MovedFrom is the address that the state had, where a moved block applies.
	MovedFrom Address `json:"moved_from,omitempty"`
	Action    Action  `json:"action"`
	// Reason is Terraform's action_reason, such as replace_because_tainted.
	Reason string `json:"reason,omitempty"`
	// Importing is true where an import block applies. The action is what follows the import.
	Importing bool   `json:"importing,omitempty"`
	ImportID  string `json:"import_id,omitempty"`

	Before Value `json:"before,omitempty"`
	After  Value `json:"after,omitempty"`
	// AfterUnknown and the two masks mirror the values, with true at each marked place.
	AfterUnknown    Value `json:"after_unknown,omitempty"`
	BeforeSensitive Value `json:"before_sensitive,omitempty"`
	AfterSensitive  Value `json:"after_sensitive,omitempty"`
	// ReplacePaths holds the dotted paths that force the replace.
	ReplacePaths []string `json:"replace_paths,omitempty"`
	// Unread holds, in a printed plan, the dotted paths of values that change but are missing from
	// Before and After: sensitive or masked values, heredocs and jsonencode. In a list, null stands in their place.
	Unread []string `json:"unread,omitempty" redact:"path"`
	// Abridged holds, in a printed plan, the dotted paths of lists that may hide unchanged members.
	// Before and After hold only the printed members, so their indexes may not be the real ones.
	Abridged []string `json:"abridged,omitempty" redact:"path"`

	// Subscription is the one that the resource's provider configuration names, if it does.
	Subscription string `json:"subscription,omitempty"`
	// SubscriptionUnknown is true where it names one that could not be evaluated,
	// so that the environment's subscription must not be assumed.
	SubscriptionUnknown bool `json:"subscription_unknown,omitempty"`
	// Arguments names, in order, the arguments and nested blocks that the configuration sets.
	Arguments []string `json:"arguments,omitempty" redact:"id"`
	// Links says, by dotted path, how arguments that were unknown at plan time are made.
	// An argument that could not be traced exactly has none.
	Links map[string]Link `json:"links,omitempty"`
	// DependsOn holds the blocks that this one refers to, without instance keys.
	// Like Subscription, it is filled only for an action that writes.
	DependsOn []Address `json:"depends_on,omitempty"`
}

// Link is a string made of literal text and other resources' attributes, in order.
type Link []LinkPart

// LinkPart is either Text, or the attribute at the dotted path Attr of the instance From.
type LinkPart struct {
	Text string  `json:"text,omitempty"`
	From Address `json:"from,omitempty"`
	Attr string  `json:"attr,omitempty"`
}
