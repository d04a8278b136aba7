package model

// Config is what the analysis needs of the HCL, beyond what a plan says.
type Config struct {
	// Resources is keyed by block: the address without instance keys.
	Resources map[Address]Block `json:"resources,omitempty"`
	// Incomplete is true where a module's source was not at hand, so that a
	// block missing from Resources may still be declared.
	Incomplete bool    `json:"incomplete,omitempty"`
	Backend    Backend `json:"backend,omitzero"`
	// Files holds each configuration file's digest, blind to line endings and
	// byte-order marks, by "module key/file name".
	Files            map[string]string `json:"files,omitempty"`
	ProviderLockHash string            `json:"provider_lock_sha256,omitempty"`
	// Providers holds the locked version by source address.
	Providers map[string]string `json:"providers,omitempty"`
	// RunsPrograms names what would run a program or an action during a plan.
	RunsPrograms []string `json:"runs_programs,omitempty"`
	// OverwritesExisting is true where azurerm's skip_import_check_on_create feature is, or may be, on.
	OverwritesExisting bool `json:"overwrites_existing,omitempty"`
	// RecordsFailedCreates is true where azurerm's persist_id_on_create feature is, or may be, on.
	RecordsFailedCreates bool `json:"records_failed_creates,omitempty"`
	// Literals holds the strings of the HCL and the variable files, for masking alone.
	Literals []Literal `json:"-"`
}

// Block is one resource block.
type Block struct {
	File                string   `json:"file,omitempty"`
	Line                int      `json:"line,omitempty"`
	PreventDestroy      bool     `json:"prevent_destroy,omitempty"`
	CreateBeforeDestroy bool     `json:"create_before_destroy,omitempty"`
	IgnoreChanges       []string `json:"ignore_changes,omitempty"`
	// Provisioners is true where creating the object also runs a provisioner.
	Provisioners bool `json:"provisioners,omitempty"`
	// DestroyProvisioners is true where deleting the object first runs a provisioner.
	DestroyProvisioners bool `json:"destroy_provisioners,omitempty"`
}

// Literal is a string in the configuration, with the name that it is assigned to.
type Literal struct {
	Name, Text string
	// Sensitive is true of a sensitive variable's value or default.
	Sensitive bool
}
