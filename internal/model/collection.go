package model

import "time"

// Collection is what collect itself observed in its newest round.
type Collection struct {
	StartedAt time.Time `json:"started_at"`
	// FinishedAt is zero while the round runs, or if it was cut short.
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Quick is true where the plans were skipped on purpose.
	Quick    bool     `json:"quick,omitempty"`
	Checkout Checkout `json:"checkout"`
	// Caller is the object ID that collect signed in as. It need not be the run's.
	Caller string `json:"caller,omitempty"`
	// ActivityAsOf is Azure's own clock when the Activity Log was read; zero if it could not be.
	ActivityAsOf time.Time `json:"activity_as_of,omitzero"`
	// StateAtEnd is the state's stamp, read again after everything else.
	StateAtEnd *Stamp `json:"state_at_end,omitempty"`
	// BackendUsesKey is true where the azurerm backend signs with an access key or a SAS token, not with Entra ID.
	BackendUsesKey bool `json:"backend_uses_key,omitempty"`
	// Siblings are the other workspaces' states under the same key.
	Siblings []Sibling `json:"siblings,omitempty"`
}

// Checkout is the stack's folder as collect found it.
type Checkout struct {
	Dir    string `json:"dir,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Dirty lists the stack's files that differ from the commit.
	Dirty []string `json:"dirty,omitempty"`
	// Unmerged is true of a commit that its upstream branch lacks.
	Unmerged         bool   `json:"unmerged,omitempty"`
	PreviousCommit   string `json:"previous_commit,omitempty"`
	TerraformVersion string `json:"terraform_version,omitempty"`
	ProviderLockHash string `json:"provider_lock_sha256,omitempty"`
	VariablesHash    string `json:"variables_sha256,omitempty"`
	// Workspace and Backend say which state was read.
	Workspace string  `json:"workspace,omitempty"`
	Backend   Backend `json:"backend,omitzero"`
	// Selected is the workspace that a command in the folder would use, where that is another.
	Selected string `json:"selected_workspace,omitempty"`
	// Subscription is the one that the provider would use here by default, where that is known.
	Subscription string `json:"subscription,omitempty"`
	// RevertPaths lists the stack's files that differ from PreviousCommit, relative to the
	// repository's root. It is filled only with the reverse plan.
	RevertPaths []string `json:"revert_paths,omitempty" redact:"id"`
	// Usage is zero in a case that an earlier release collected.
	Usage Usage `json:"usage,omitzero"`
}

// Usage says how Terraform is run for the stack, so that a printed command works in a fresh clone.
// Its paths have forward slashes. The workspace is Checkout.Workspace.
type Usage struct {
	// Dir leads from the folder where tftriage was started to the stack's; "" if they are the same.
	Dir string `json:"dir,omitempty" redact:"id"`
	// RepoDir leads from the repository's root to the stack's folder; "" if they are the same.
	RepoDir string `json:"repo_dir,omitempty" redact:"id"`
	// NeedsInit is true where the folder was never initialised, or was initialised for another state.
	NeedsInit bool `json:"needs_init,omitempty"`
	// Reconfigure is true where it was initialised for another state, so that init needs -reconfigure.
	Reconfigure bool `json:"reconfigure,omitempty"`
	// BackendConfig holds the arguments for -backend-config: files, relative to the stack's
	// folder, and the KEY=value settings that are no secret.
	BackendConfig []string `json:"backend_config,omitempty" redact:"id"`
	// VarFiles holds the arguments for -var-file, relative to the stack's folder.
	VarFiles []string `json:"var_files,omitempty" redact:"id"`
	// Vars names the variables that the run set with -var or TF_VAR_, or that --var sets, and
	// that this environment does not set. Their values may be secrets, and are not kept here.
	Vars []string `json:"vars,omitempty" redact:"id"`

	// Remote is the repository's URL, without credentials.
	Remote        string `json:"remote,omitempty" redact:"label"`
	DefaultBranch string `json:"default_branch,omitempty" redact:"id"`
	// Ahead counts HEAD's commits that the run's commit lacks, and Behind the reverse.
	// Both are zero where the run's commit is not known, or is not in the checkout.
	Ahead  int `json:"ahead,omitempty"`
	Behind int `json:"behind,omitempty"`
}

// Sibling is the state of another workspace.
type Sibling struct {
	Workspace string `json:"workspace"`
	Stamp
}
