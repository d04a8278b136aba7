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
	// Folder is the stack's folder, relative to the repository's root, with forward slashes.
	Folder string `json:"folder,omitempty" redact:"id"`
	// BackendConfig and VarFiles hold the run's -backend-config and -var-file arguments.
	// Files are relative to Folder. A setting that could be a secret is left out.
	BackendConfig []string `json:"backend_config,omitempty" redact:"id"`
	VarFiles      []string `json:"var_files,omitempty" redact:"id"`

	// RunURL is the run's page in its CI system.
	RunURL string   `json:"run_url,omitempty" redact:"label"`
	CI     CISystem `json:"ci,omitempty" redact:"constant"`
	// ApplyIn says where the recovery will be applied. It is empty where nobody has said.
	ApplyIn ApplyIn `json:"apply_in,omitempty" redact:"constant"`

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

// The origins that mark a value as a guess about the run.
const (
	// OriginProvider and OriginAzureCLI give the subscription of whoever ran tftriage.
	OriginProvider = "the provider's settings here"
	OriginAzureCLI = "az's selected subscription"
	// OriginCheckout gives the commit that was checked out. Only earlier releases stored it in a case.
	OriginCheckout = "the checkout"
)

// OriginCIRecord is the origin of what was read from the CI system, by the run's URL.
const OriginCIRecord = "the CI system's record"

// SubscriptionGuessed reports whether Subscription is only the default of whoever ran tftriage.
func (c *Context) SubscriptionGuessed() bool {
	return c.Origins["subscription"] == OriginProvider || c.Origins["subscription"] == OriginAzureCLI
}

// CISystem is a service that runs Terraform.
type CISystem string

// The services whose runs can be read from a URL.
const (
	GitHubActions  CISystem = "github"
	AzurePipelines CISystem = "azure-pipelines"
	GitLab         CISystem = "gitlab"
	HCPTerraform   CISystem = "hcp-terraform"
)

// ApplyIn is where a team runs `terraform apply`.
type ApplyIn string

const (
	// ApplyInCI means that changes go through a pull request and a pipeline.
	ApplyInCI ApplyIn = "ci"
	// ApplyHere means that the person who runs tftriage may also apply.
	ApplyHere ApplyIn = "here"
)
