package wording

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

func (s *draft) tf(args ...string) string {
	return text.Shell(append([]string{s.Tool()}, args...)...)
}

func (s *draft) caseName() string { return cmp.Or(s.Case.Name, "CASE") }

// self returns a tftriage command on this case.
func (s *draft) self(command string, args ...string) string {
	return text.Shell(append([]string{"tftriage", command, s.caseName()}, args...)...)
}

func (s *draft) inCase(name string) string { return text.Shell(path.Join(s.caseName(), name)) }

func (s *draft) attest(kind model.StatementKind, subject, reason string) string {
	args := []string{string(kind)}
	if subject != "" {
		args = append(args, subject)
	}
	return s.self("attest", append(args, "--reason", reason)...)
}

// diagnoseAgain returns the command that looks at everything afresh.
func (s *draft) diagnoseAgain() string {
	if !s.Collected() {
		return s.self("diagnose")
	}
	return s.self("diagnose", "--collect")
}

// leaseCommand returns the az command that shows or breaks the state blob's lease.
func (s *draft) leaseCommand(verb string) string {
	b := s.Backend()
	if b.Account == "" || b.Container == "" || b.Key == "" {
		return ""
	}
	blob := b.Key
	if workspace := cmp.Or(s.Workspace(), "default"); workspace != "default" {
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
func (s *draft) scope() []string {
	subscriptions, groups := map[string]bool{}, map[string]bool{}
	var last resid.ID
	for _, o := range s.Decision.Objects {
		if id, ok := resid.Parse(o.Target.AzureID); ok && o.Action.Writes() {
			subscriptions[strings.ToLower(id.Subscription)], groups[strings.ToLower(id.Subscription+"/"+id.Group)], last = true, true, id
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

func (s *draft) listCommand() string {
	return text.Shell(append([]string{"az", "resource", "list"}, s.scope()...)...) + " > " + s.inCase("resources.json")
}

// activityCommand lifts az's defaults of 50 events and six hours, which cut the log without notice.
func (s *draft) activityCommand() string {
	args := append([]string{"az", "monitor", "activity-log", "list"}, s.scope()...)
	if !s.Start.IsZero() {
		args = append(args, "--start-time", s.Start.Add(-24*time.Hour).UTC().Format(time.RFC3339))
	}
	return text.Shell(append(args, "--offset", "30d", "--max-events", "100000")...) + " > " + s.inCase("activity-log.json")
}

// planFile returns the recovery plan's path as a word of a shell line.
func (s *draft) planFile() string {
	if s.Tool() == "terragrunt" {
		// Terragrunt runs the binary in its cache, where a relative path would put the plan.
		return `"$PWD/` + recoveryPlan + `"`
	}
	return recoveryPlan
}
