// Package collect fills a case from its sources: the checkout, the backend,
// Azure and plans in a scratch copy. It only reads them. A source that fails
// becomes a gap in the case, and never loses the others.
//
// Detect looks at the folder and says what would be collected; Run collects.
package collect

import (
	"time"

	"tftriage/internal/model"
)

// The time limits that apply where Options gives none.
const (
	DefaultTimeout     = 2 * time.Minute
	DefaultPlanTimeout = 20 * time.Minute
)

// Options is what the user asked for. Whatever is left empty is detected.
// The fields with a JSON key are remembered in the case for its later rounds.
type Options struct {
	// Dir is the stack's folder; "" is the current one.
	Dir string `json:"dir,omitempty"`
	// CaseDir is where the case goes, or the case that gets another round.
	CaseDir string `json:"-"`
	// ContextFile is the run's frozen context. EarlierContexts are those of
	// earlier attempts at the same change.
	ContextFile     string   `json:"-"`
	EarlierContexts []string `json:"-"`
	// Plan is the approved plan, saved or as JSON.
	Plan string `json:"-"`
	// Logs are the apply's logs, oldest attempt first. In a case that has logs
	// they join those, unless ReplaceLogs is set.
	Logs        []string `json:"-"`
	ReplaceLogs bool     `json:"-"`
	// Run is what was downloaded from the run's CI system, or nil.
	Run *Download `json:"-"`
	// Temporary is the folder of the files that were just downloaded or piped in. Their times say nothing about the run.
	Temporary string `json:"-"`
	// ErroredFiles are copies of errored.tfstate from outside the stack's folder.
	ErroredFiles []string `json:"-"`
	// Overrides outranks whatever is detected about the run.
	Overrides model.Context `json:"-"`
	// Env is the whole environment, as KEY=value. Nothing else is consulted.
	Env []string `json:"-"`

	// Workspace is the workspace whose state is read.
	Workspace string `json:"workspace,omitempty"`
	// BackendConfig holds files and KEY=value pairs, as init's -backend-config does.
	BackendConfig []string `json:"backend_config,omitempty"`
	// StateFile stands in for a backend that cannot be read from here.
	StateFile string `json:"-"`
	// Binary is the terraform or tofu program that makes the plans.
	Binary   string   `json:"binary,omitempty"`
	VarFiles []string `json:"var_files,omitempty"`
	// Vars holds NAME=value pairs, as plan's -var does.
	Vars []string `json:"vars,omitempty"`
	// Fork is true where the run's commit came from a fork. Such code is planned only with AllowExec.
	Fork bool `json:"fork,omitempty"`
	// Quick skips the plans.
	Quick bool `json:"-"`
	// AllowExec plans a configuration that runs programs while it is planned.
	AllowExec bool `json:"allow_exec,omitempty"`

	// Probes are [ADDRESS=]URL, and Metrics are ADDRESS=NAME>LIMIT.
	Probes  []string `json:"probes,omitempty"`
	Metrics []string `json:"metrics,omitempty"`
	// Previous is the revision that a rollback would return to.
	Previous string `json:"previous,omitempty"`

	// Timeout bounds each source but the plans, and PlanTimeout each plan.
	Timeout     time.Duration `json:"timeout_ns,omitempty"`
	PlanTimeout time.Duration `json:"plan_timeout_ns,omitempty"`

	// NoRun says that there is no failed run: no log, plan or context is
	// looked for in the folder, and the checkout is planned as it is now.
	NoRun bool `json:"-"`
	// Variables is an object of values for the plans, in place of the approved plan's.
	Variables model.Value `json:"-"`
	// RunVariables holds what the run's log shows of its variables, for a collection that does not read that log.
	RunVariables []model.Setting `json:"-"`
	// Addresses and AzureIDs are asked about, besides what the run touched.
	Addresses []model.Address `json:"-"`
	AzureIDs  []string        `json:"-"`
	// Since is how far back the Activity Log is read; by default, from six hours before the run.
	Since time.Time `json:"-"`
}

// Download is what a CI system holds of a run, beside the logs.
type Download struct {
	// Context is the system's own record: the URL, the commit, and sometimes the folder and the mode.
	Context model.Context
	// Title names the run for a person, as in "Run 8841, attempt 2".
	Title string
	// Repository is the path of the repository that holds the run, or "".
	Repository     string
	Started, Ended time.Time
	// Merged is true where the run built a pull request's merge commit, which only its log names.
	Merged bool
	// FailedJobs holds the names of the jobs that did not succeed.
	FailedJobs []string
	// Artifacts holds the paths of the files that may be plans, frozen contexts or errored.tfstate.
	Artifacts []string
	// Gaps holds the logs that could not be downloaded, and Notes names such artifacts.
	Gaps  []model.Gap
	Notes []string
}
