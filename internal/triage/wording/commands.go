package wording

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/catalog/commands"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
)

// The files that the steps make in the stack's folder.
const (
	importsFile = "imports.tf"
	stateBackup = "backup.tfstate"
)

func (s *draft) command(words ...string) string { return s.stack.Shell.Command(words...) }

func (s *draft) tf(args ...string) string {
	s.usesTerraform = true
	return s.stack.Terraform(args...)
}

// onPlan returns a Terraform command whose last argument is prefix, followed by the recovery's plan.
func (s *draft) onPlan(prefix string, args ...string) string {
	s.usesTerraform = true
	return s.stack.OnFile(args, prefix, recovery.PlanFile)
}

func (s *draft) caseName() string { return cmp.Or(s.Case.Name, "CASE") }

// self returns a tftriage command on this case.
func (s *draft) self(command string, args ...string) string {
	return s.command(append([]string{"tftriage", command, s.caseName()}, args...)...)
}

// selfOnPlan is self with the recovery's plan as --plan. tftriage cannot open an encrypted plan, so it gets the JSON through a pipe.
func (s *draft) selfOnPlan(command string, args ...string) string {
	encrypted := slices.ContainsFunc(s.Case.Files, func(f model.File) bool {
		return f.Role == model.RoleEncryptedPlan || f.Role == model.RoleEncryptedState
	})
	if encrypted {
		return s.stack.OnFile([]string{"show", "-json"}, "", recovery.PlanFile) + " | " + s.self(command, append(args, "--plan", "-")...)
	}
	return s.self(command, append(args, "--plan", s.stack.Path(recovery.PlanFile))...)
}

// intoCase sends a command's output to a file in the case.
func (s *draft) intoCase(command, name string) string {
	return s.stack.Shell.Save(command, path.Join(s.caseName(), name))
}

// show returns the command that reads an object, wherever it lives, or "".
func (s *draft) show(o *facts.Object) string {
	if len(o.Target.Check) > 0 || !o.InARM() {
		return s.command(o.Target.Check...)
	}
	return s.command(commands.Show(o.Target.AzureID, o.Target.APIVersion)...)
}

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
	auth := "login"
	if s.Collected() && s.Case.Collection.BackendUsesKey {
		auth = "key"
	}
	where := []string{"--account-name", b.Account, "--container-name", b.Container, "--auth-mode", auth}
	if verb == "show" {
		return s.command(slices.Concat([]string{"az", "storage", "blob", "show", "--name", blob}, where,
			[]string{"--query", "{lease: properties.lease, lock: metadata}"})...)
	}
	return s.command(slices.Concat([]string{"az", "storage", "blob", "lease", "break", "--blob-name", blob}, where)...)
}

// endSessionCommand returns the command that releases a pg backend's lock, whose ID is its session's process ID.
func (s *draft) endSessionCommand(lock *model.Lock) string {
	if _, err := strconv.ParseUint(lock.ID, 10, 32); err != nil {
		return ""
	}
	query := "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND pid = " + lock.ID
	return s.stack.Shell.CommandWithVariable([]string{"psql", "--command", query, "--dbname"}, "PG_CONN_STR")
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
	return s.intoCase(s.command(append([]string{"az", "resource", "list"}, s.scope()...)...), "resources.json")
}

// activityCommand lifts az's defaults of 50 events and six hours, which cut the log without notice.
func (s *draft) activityCommand() string {
	args := append([]string{"az", "monitor", "activity-log", "list"}, s.scope()...)
	if !s.Start.IsZero() {
		args = append(args, "--start-time", s.Start.Add(-24*time.Hour).UTC().Format(time.RFC3339))
	}
	return s.intoCase(s.command(append(args, "--offset", "30d", "--max-events", "100000")...), "activity-log.json")
}
