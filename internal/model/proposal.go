package model

import "strings"

// ProposalFolder is the folder, in the stack's folder, that a recovery's pull request adds.
const ProposalFolder = "tftriage-recovery"

// The files in ProposalFolder.
const (
	// ProposalFile holds the Proposal.
	ProposalFile = "recovery.json"
	// ProposalScript holds the steps that no block can express. It is there only if the recovery has such steps.
	ProposalScript = "recover.sh"
	// ProposalRecord is the whole change record. ProposalDescription is as much of it as a pull request's description can hold.
	ProposalRecord      = "README.md"
	ProposalDescription = "description.md"
)

// Proposal carries what people have stated about an incident to the pipeline, which builds its own case. It holds no secret.
type Proposal struct {
	FormatVersion int `json:"format_version"`
	// Run is the failed run's URL, where that is known. State is the state that was diagnosed.
	Run        string      `json:"run,omitempty" redact:"label"`
	State      Stamp       `json:"state"`
	Statements []Statement `json:"statements"`
	// Identity is the one that the run had, where no frozen context gives it.
	Identity string `json:"execution_identity,omitempty" redact:"label"`
	// Approved holds the changes of the plan that an approve statement is about.
	Approved []ApprovedChange `json:"approved,omitempty"`
}

// ApprovedChange identifies one change of a plan, without its values.
type ApprovedChange struct {
	Slot
	Action Action `json:"action"`
	// Digest is a hash of the change's values, other than the sensitive ones.
	Digest string `json:"values_sha256" redact:"id"`
}

// Forge is a service that hosts pull requests. The zero value is one that tftriage does not know.
type Forge string

// The services for which tftriage prints the command that opens a pull request.
const (
	ForgeGitHub Forge = "github"
	ForgeAzure  Forge = "azure-repos"
	ForgeGitLab Forge = "gitlab"
)

// ForgeOf tells the service from the repository's URL, or else from the service that ran the job.
func ForgeOf(remote string, ci CISystem) Forge {
	_, afterScheme, found := strings.Cut(remote, "://")
	if !found {
		afterScheme, _, _ = strings.Cut(remote, ":")
	}
	host, _, _ := strings.Cut(strings.ToLower(afterScheme), "/")
	switch {
	case strings.Contains(remote, "/_git/"), strings.HasSuffix(host, "dev.azure.com"), strings.HasSuffix(host, ".visualstudio.com"):
		return ForgeAzure
	case strings.Contains(host, "github"), strings.HasSuffix(host, ".ghe.com"):
		return ForgeGitHub
	case strings.Contains(host, "gitlab"):
		return ForgeGitLab
	}
	return map[CISystem]Forge{GitHubActions: ForgeGitHub, GitLab: ForgeGitLab}[ci]
}

// DescriptionLimit returns how many characters a pull request's description may have.
func (f Forge) DescriptionLimit() int {
	switch f {
	case ForgeGitHub:
		return 65536
	case ForgeGitLab:
		// glab takes the text as an argument, and a command line on Windows holds 32,767 characters.
		return 30000
	}
	return 4000
}
