package model

import "time"

// Context describes the run that failed.
type Context struct {
	Incident         string    `json:"incident,omitempty"`
	PipelineRun      string    `json:"pipeline_run,omitempty"`
	Commit           string    `json:"commit,omitempty"`
	TerraformVersion string    `json:"terraform_version,omitempty"`
	Workspace        string    `json:"workspace,omitempty"`
	BackendKey       string    `json:"backend_key,omitempty"`
	PlanArtifact     string    `json:"plan_artifact,omitempty"`
	Identity         string    `json:"execution_identity,omitempty"`
	StartedAt        time.Time `json:"started_at_utc,omitzero"`
	FailedAt         time.Time `json:"failed_at_utc,omitzero"`
	FailedAddress    Address   `json:"failed_address,omitempty"`

	// Tool is the command that runs this stack: terraform, tofu or terragrunt.
	Tool         string `json:"tool,omitempty"`
	Subscription string `json:"subscription,omitempty"`

	// Mode holds the flags that the run planned with.
	Mode Mode `json:"mode,omitzero"`

	// The rest is known only of a run that was frozen before its apply.

	FrozenAt         time.Time `json:"frozen_at_utc,omitzero"`
	CorrelationID    string    `json:"correlation_id,omitempty"`
	Lineage          string    `json:"lineage,omitempty"`
	Serial           int64     `json:"serial,omitempty"`
	PlanHash         string    `json:"plan_sha256,omitempty"`
	VariablesHash    string    `json:"variables_sha256,omitempty"`
	ProviderLockHash string    `json:"provider_lock_sha256,omitempty"`
	// Warnings holds what was irregular about the run: a workstation, a dirty tree.
	Warnings   []string `json:"warnings,omitempty"`
	BreakGlass string   `json:"break_glass,omitempty"`

	// Origins says where each value came from, by its key above.
	Origins map[string]string `json:"origins,omitempty"`
}
