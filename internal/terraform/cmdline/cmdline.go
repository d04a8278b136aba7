// Package cmdline reads the arguments of terraform, tofu or terragrunt, as far as
// they say which stack an apply changes and with which plan.
package cmdline

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"tftriage/internal/base/environ"
	"tftriage/internal/model"
	"tftriage/internal/terraform/binary"
)

// Command is what a command line says.
type Command struct {
	// Tool is empty for another program, such as a script. Nothing else is then known.
	Tool string
	// Applies is true for apply and destroy.
	Applies bool
	// AllUnits is true where Terragrunt runs several units.
	AllUnits bool
	// Binary is the terraform or tofu program, where the command names it.
	Binary string
	// Dir is the folder that the tool changes to. Plan and VarFiles are relative to it.
	Dir      string
	Plan     string
	VarFiles []string
	// Vars holds NAME=value.
	Vars []string
	Mode model.Mode
}

// takesValue lists the flags, of all three tools, whose value may be the next argument.
var takesValue = strings.Fields(`var var-file target exclude replace target-file exclude-file invoke parallelism
	lock-timeout state state-out backup json-into deprecation
	working-dir tf-path tfpath config download-dir source source-map log-level log-format log-custom-format
	feature experiment filter queue-exclude-dir queue-include-dir exclude-dir include-dir out-dir json-out-dir
	auth-provider-cmd provider-cache-dir report-file report-format strict-control`)

// Parse reads a program and its arguments, with those that TF_CLI_ARGS adds.
func Parse(args []string, env environ.Env) Command {
	var c Command
	for _, tool := range []string{binary.Terraform, binary.Tofu, binary.Terragrunt} {
		// A name may go on with a version or ".exe". terraform-apply.sh is a script.
		if rest, ok := strings.CutPrefix(strings.ToLower(filepath.Base(args[0])), tool); ok && strings.Trim(strings.TrimSuffix(strings.TrimSuffix(rest, ".exe"), "-bin"), "0123456789.-_v") == "" {
			c.Tool = tool
		}
	}
	switch c.Tool {
	case "":
		return c
	case binary.Terragrunt:
		c.Dir, c.AllUnits = env.Get("TG_WORKING_DIR", "TERRAGRUNT_WORKING_DIR"), environ.IsTrue(env.Get("TG_ALL", "TG_GRAPH"))
	default:
		c.Binary = args[0]
	}
	for rest := args[1:]; len(rest) > 0; {
		word := rest[0]
		rest = rest[1:]
		switch {
		case strings.HasPrefix(word, "-"):
			name, value, joined := strings.Cut(strings.TrimPrefix(strings.TrimLeft(word, "-"), "terragrunt-"), "=")
			if !joined && slices.Contains(takesValue, name) && len(rest) > 0 {
				value, rest = rest[0], rest[1:]
			}
			c.setFlag(name, value)
		case c.Applies:
			c.Plan = word
		case word == "apply" || word == "destroy":
			c.Applies, c.Mode.Destroy = true, word == "destroy"
			// Terraform itself refuses a value that cannot be split.
			added, _ := shellwords.Parse(env.Get("TF_CLI_ARGS") + " " + env.Get("TF_CLI_ARGS_"+word))
			rest = append(added, rest...)
		case c.Tool != binary.Terragrunt:
			return c
		case word == "run-all" || word == "stack" || word == "graph":
			c.AllUnits = true
		}
	}
	return c
}

func (c *Command) setFlag(name, value string) {
	on := value == "" || environ.IsTrue(value)
	switch name {
	case "chdir", "working-dir":
		c.Dir = value
	case "tf-path", "tfpath":
		c.Binary = value
	case "all", "a", "graph":
		c.AllUnits = on
	case "filter":
		c.AllUnits = true
	case "destroy":
		c.Mode.Destroy = on
	case "target":
		c.Mode.Targets = append(c.Mode.Targets, value)
	case "exclude":
		c.Mode.Excludes = append(c.Mode.Excludes, value)
	case "replace":
		c.Mode.Replaces = append(c.Mode.Replaces, value)
	case "var-file":
		c.VarFiles = append(c.VarFiles, value)
	case "var":
		c.Vars = append(c.Vars, value)
	}
}
