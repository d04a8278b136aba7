package model

// RunSettings is what a job's log shows of how Terraform was run. An empty field is "not shown".
type RunSettings struct {
	// Commit may be abbreviated, as GitLab prints it.
	Commit string `redact:"id"`
	// Dir is relative to where the job's step started, unless the log gives an absolute path.
	Dir       string `redact:"id"`
	Workspace string `redact:"id"`
	// BackendConfig holds the -backend-config arguments of `terraform init`.
	BackendConfig []Setting
	// Variables holds TF_VAR_*, then -var and -var-file. A later one overrides an earlier one.
	Variables []Setting
}

// Setting is either a name with its value, or a file of them.
type Setting struct {
	Name string `redact:"id"`
	// Value may be a secret.
	Value string `json:"-" redact:"private"`
	File  string `redact:"id"`
	// Env is true for TF_VAR_*, which terraform.tfvars overrides.
	Env bool
	// Missing is true where the log hides the value or the file's name, as with *** or $VARIABLE.
	Missing bool
}
