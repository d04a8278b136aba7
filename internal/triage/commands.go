package triage

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// The files that the steps make in the stack's folder.
const (
	recoveryPlan = "recovery.tfplan"
	importsFile  = "imports.tf"
	stateBackup  = "backup.tfstate"
)

// tool returns the command that runs this stack.
func (a *analysis) tool() string {
	tool := a.c.Context.Tool
	if a.c.Log != nil {
		tool = cmp.Or(tool, a.c.Log.Tool)
	}
	return cmp.Or(tool, "terraform")
}

func (a *analysis) tf(args ...string) string {
	return text.Shell(append([]string{a.tool()}, args...)...)
}

func (a *analysis) caseName() string { return cmp.Or(a.c.Name, "CASE") }

// self returns a tftriage command on this case.
func (a *analysis) self(command string, args ...string) string {
	return text.Shell(append([]string{"tftriage", command, a.caseName()}, args...)...)
}

func (a *analysis) inCase(name string) string { return text.Shell(path.Join(a.caseName(), name)) }

func (a *analysis) attest(kind model.StatementKind, subject, reason string) string {
	args := []string{string(kind)}
	if subject != "" {
		args = append(args, subject)
	}
	return a.self("attest", append(args, "--reason", reason)...)
}

// diagnoseAgain returns the command that looks at everything afresh.
func (a *analysis) diagnoseAgain() string {
	if a.c.Collection == nil {
		return a.self("diagnose")
	}
	return a.self("diagnose", "--collect")
}

// ranVersion returns the version of Terraform or OpenTofu that ran, or "".
func (a *analysis) ranVersion() string {
	return cmp.Or(cmp.Or(a.c.Plan, &model.Plan{}).TerraformVersion, a.c.Context.TerraformVersion)
}

func (a *analysis) backend() model.Backend {
	return cmp.Or(a.checkout().Backend, cmp.Or(a.saved(), &model.SavedPlan{}).Backend, cmp.Or(a.c.Config, &model.Config{}).Backend)
}

// leaseCommand returns the az command that shows or breaks the state blob's lease.
func (a *analysis) leaseCommand(verb string) string {
	b := a.backend()
	if b.Account == "" || b.Container == "" || b.Key == "" {
		return ""
	}
	blob := b.Key
	if workspace := cmp.Or(a.workspaces()[0].value, a.c.Context.Workspace, "default"); workspace != "default" {
		blob += "env:" + workspace
	}
	where := []string{"--account-name", b.Account, "--container-name", b.Container, "--auth-mode", "login"}
	if verb == "show" {
		return text.Shell(slices.Concat([]string{"az", "storage", "blob", "show", "--name", blob}, where,
			[]string{"--query", "{lease: properties.lease, lock: metadata}"})...)
	}
	return text.Shell(slices.Concat([]string{"az", "storage", "blob", "lease", "break", "--blob-name", blob}, where)...)
}

// endSessionCommand returns the command that releases a pg backend's lock, whose ID is its session's process ID.
func endSessionCommand(lock *model.Lock) string {
	if _, err := strconv.ParseUint(lock.ID, 10, 32); err != nil {
		return ""
	}
	return `psql "$PG_CONN_STR" -c "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND pid = ` + lock.ID + `"`
}

// scope returns the az flags for the one subscription and resource group that the change lies in, as far as it does.
func (a *analysis) scope() []string {
	subscriptions, groups := map[string]bool{}, map[string]bool{}
	var last resid.ID
	for _, s := range a.subjects {
		if id, ok := resid.Parse(s.AzureID); ok && s.Action.Writes() {
			subscriptions[strings.ToLower(id.Subscription)], groups[groupKey(id)], last = true, true, id
		}
	}
	var flags []string
	if len(subscriptions) == 1 && last.Subscription != "" {
		flags = append(flags, "--subscription", last.Subscription)
	}
	if len(groups) == 1 && last.Group != "" {
		flags = append(flags, "--resource-group", last.Group)
	}
	return flags
}

func (a *analysis) listCommand() string {
	return text.Shell(append([]string{"az", "resource", "list"}, a.scope()...)...) + " > " + a.inCase("resources.json")
}

// activityCommand lifts az's defaults of 50 events and six hours, which cut the log without notice.
func (a *analysis) activityCommand() string {
	args := append([]string{"az", "monitor", "activity-log", "list"}, a.scope()...)
	if !a.run.start.IsZero() {
		args = append(args, "--start-time", a.run.start.Add(-24*time.Hour).UTC().Format(time.RFC3339))
	}
	return text.Shell(append(args, "--offset", "30d", "--max-events", "100000")...) + " > " + a.inCase("activity-log.json")
}

// recoverCommands returns the az commands that recover and purge a soft-deleted object, where az has them.
func (a *analysis) recoverCommands(s *subject) (recovers, purges string) {
	id, ok := resid.Parse(s.AzureID)
	if !ok || s.target.DataPlane {
		return "", ""
	}
	location := a.wanted(s).Get("location").Normal()
	deleted := a.azure.softDeleted[resid.Key(s.AzureID)]
	if deleted != nil {
		location = cmp.Or(deleted.Location, location)
	}
	az := func(words string, args ...string) string {
		return text.Shell(slices.Concat([]string{"az"}, strings.Fields(words), args, []string{"--subscription", id.Subscription})...)
	}
	switch strings.ToLower(id.Type) {
	case "microsoft.keyvault/vaults":
		recovers, purges = az("keyvault recover", "--name", id.Name), az("keyvault purge", "--name", id.Name)
	case "microsoft.appconfiguration/configurationstores":
		recovers, purges = az("appconfig recover", "--name", id.Name), az("appconfig purge", "--name", id.Name)
	case "microsoft.cognitiveservices/accounts":
		args := []string{"--name", id.Name, "--resource-group", id.Group, "--location", location}
		recovers, purges = az("cognitiveservices account recover", args...), az("cognitiveservices account purge", args...)
	case "microsoft.operationalinsights/workspaces":
		recovers = az("monitor log-analytics workspace recover", "--workspace-name", id.Name, "--resource-group", id.Group)
	case "microsoft.apimanagement/service":
		purges = az("apim deletedservice purge", "--service-name", id.Name, "--location", location)
	}
	if deleted != nil && deleted.PurgeProtected {
		purges = ""
	}
	return recovers, purges
}
