// Package commands knows the arguments of the programs that a recovery uses. It runs none of them.
package commands

import (
	"cmp"
	"path"
	"slices"

	"tftriage/internal/base/shell"
	"tftriage/internal/model"
)

// Stack writes commands for one stack, to be run in the folder where tftriage was started.
type Stack struct {
	Shell shell.Kind
	// Tool is terraform, tofu or terragrunt. "" means terraform.
	Tool     string
	Checkout model.Checkout
}

// terragruntShortcuts are the commands that Terragrunt 1.0 accepts without `run --`.
var terragruntShortcuts = []string{"apply", "force-unlock", "import", "init", "plan", "show", "state"}

// Path returns the path of a file in the stack's folder.
func (s Stack) Path(name string) string { return path.Join(s.Checkout.Usage.Dir, name) }

// Words returns the words that run a Terraform command on the stack.
func (s Stack) Words(args ...string) []string {
	words := []string{cmp.Or(s.Tool, "terraform")}
	switch dir := s.Checkout.Usage.Dir; {
	case dir == "":
	case s.Tool == "terragrunt":
		words = append(words, "--working-dir", dir)
	default:
		words = append(words, "-chdir="+dir)
	}
	if s.Tool == "terragrunt" && !slices.Contains(terragruntShortcuts, args[0]) {
		words = append(words, "run", "--")
	}
	return append(words, args...)
}

// Terraform returns a line that runs a Terraform command on the stack.
func (s Stack) Terraform(args ...string) string { return s.Shell.Command(s.Words(args...)...) }

// OnFile is Terraform with one more argument: prefix, followed by a file in the stack's folder.
func (s Stack) OnFile(args []string, prefix, name string) string {
	switch {
	case s.Tool != "terragrunt":
	case path.IsAbs(s.Path(name)):
		name = s.Path(name)
	default:
		// Terragrunt runs Terraform in its cache, where a relative path would lead astray.
		return s.Shell.CommandInFolder(s.Words(args...), prefix, s.Path(name))
	}
	return s.Terraform(append(slices.Clip(args), prefix+name)...)
}

// Prepare returns the lines that initialise the folder and select the run's workspace, as far as that is needed.
func (s Stack) Prepare() []string {
	var lines []string
	usage := s.Checkout.Usage
	// Terragrunt initialises by itself.
	if usage.NeedsInit && s.Tool != "terragrunt" {
		args := []string{"init"}
		if usage.Reconfigure {
			args = append(args, "-reconfigure")
		}
		lines = append(lines, s.Terraform(append(args, flags("-backend-config=", usage.BackendConfig)...)...))
	}
	if workspace := cmp.Or(s.Checkout.Workspace, "default"); s.Checkout.Selected != "" || usage.NeedsInit && workspace != "default" {
		lines = append(lines, s.Terraform("workspace", "select", workspace))
	}
	return lines
}

// WithVariables adds the run's -var-file flags to a command's arguments.
func (s Stack) WithVariables(args ...string) []string {
	return slices.Concat(args, flags("-var-file=", s.Checkout.Usage.VarFiles))
}

// Import returns the line that imports an object without an import block.
func (s Stack) Import(to model.Address, id string) string {
	return s.Terraform(append(s.WithVariables("import"), string(to), id)...)
}

// Git returns a line that runs git in the stack's folder.
func (s Stack) Git(args ...string) string {
	if dir := s.Checkout.Usage.Dir; dir != "" {
		args = append([]string{"-C", dir}, args...)
	}
	return s.Shell.Command(append([]string{"git"}, args...)...)
}

// Revert returns the line that puts the stack's files back as the previous commit had them, or "" if that commit is not known.
// Unlike git revert, it works for a merge commit and leaves other stacks alone.
func (s Stack) Revert(runCommit string) string {
	previous := s.Checkout.PreviousCommit
	if previous == "" && runCommit == "" {
		return ""
	}
	paths := flags(":(top,literal)", s.Checkout.RevertPaths)
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return s.Git(append([]string{"restore", "--source=" + cmp.Or(previous, runCommit+"~1"), "--staged", "--worktree", "--recurse-submodules", "--"}, paths...)...)
}

func flags(prefix string, values []string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = prefix + value
	}
	return words
}
