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
	// StateAtEnd is the state's stamp, read again after everything else.
	StateAtEnd *Stamp `json:"state_at_end,omitempty"`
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
	Unmerged         bool    `json:"unmerged,omitempty"`
	PreviousCommit   string  `json:"previous_commit,omitempty"`
	TerraformVersion string  `json:"terraform_version,omitempty"`
	ProviderLockHash string  `json:"provider_lock_sha256,omitempty"`
	VariablesHash    string  `json:"variables_sha256,omitempty"`
	Workspace        string  `json:"workspace,omitempty"`
	Backend          Backend `json:"backend,omitzero"`
}

// Sibling is the state of another workspace.
type Sibling struct {
	Workspace string `json:"workspace"`
	Stamp
}
