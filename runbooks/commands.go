package runbooks

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/text"
	"tftriage/internal/triage/recovery"
)

// functions returns what a runbook's template can call. A command that writes is filled in only through step. So it is ready
// to paste only if the diagnosis itself says to run it.
func (in *incident) functions() template.FuncMap {
	self := func(command string, args ...any) string {
		return in.stack.Shell.Command(words(append([]any{"tftriage", command, in.Case}, args...))...)
	}
	return template.FuncMap{
		"list": list, "first": first, "code": in.code, "step": in.step, "self": self,
		"run":    func(args ...any) string { return in.stack.Shell.Command(words(args)...) },
		"tf":     func(args ...any) string { return in.stack.Terraform(words(args)...) },
		"path":   in.stack.Path,
		"attest": func(reason string, args ...any) string { return self("attest", append(args, "--reason", reason)...) },
		"plan": func() string {
			return in.stepOr(in.stack.OnFile(in.stack.WithVariables("plan"), "-out=", recovery.PlanFile), recovery.Plan, recovery.PlanAndApprove)
		},
		"check": func() string {
			return in.stepOr(self("check", "--live", "--plan", in.stack.Path(recovery.PlanFile)), recovery.Check)
		},
		"apply": func() string { return in.stack.OnFile([]string{"apply"}, "", recovery.PlanFile) },
		"backup": func() string {
			return in.stepOr(in.stack.Shell.SaveExactly(in.stack.Terraform("state", "pull"), in.stack.Path("backup.tfstate"), "lineage"), recovery.BackUpState)
		},
	}
}

func words(args []any) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = text.Line(fmt.Sprint(arg))
	}
	return all
}

// step returns the commands of the diagnosis's steps with an action, or else the example.
func (in *incident) step(action recovery.Action, example string) string {
	return in.stepOr(example, action)
}

func (in *incident) stepOr(example string, actions ...recovery.Action) string {
	var found []string
	for _, step := range in.steps {
		if step.Command != "" && slices.Contains(actions, recovery.Action(step.Action)) && len(found) < mostListed {
			found = append(found, step.Command)
		}
	}
	if len(found) == 0 {
		return example
	}
	return strings.Join(found, "\n")
}

// code returns commands as a code block inside a numbered step. The template supplies the first line's indent.
func (in *incident) code(commands ...string) string {
	language := "sh"
	if in.stack.Shell == shell.PowerShell {
		language = "powershell"
	}
	return strings.ReplaceAll(strings.TrimSuffix(text.CodeBlock(language, strings.Join(commands, "\n")), "\n"), "\n", "\n   ")
}
