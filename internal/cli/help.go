package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups orders the help of a command with many flags. A flag that no group names is in the last.
var flagGroups = []struct {
	title string
	names []string
}{
	{"Flags that most people need:", []string{"log", "plan", "dir", "var-file", "var", "apply-in", "collect", "watch", "json", "verbose", "help"}},
	{"If tftriage reads the wrong state, or cannot plan:", []string{"workspace", "backend-config", "state", "binary", "allow-exec", "quick", "timeout", "plan-timeout"}},
	{"If tftriage cannot find out these facts about the run:", []string{
		"context", "commit", "identity", "correlation-id", "subscription", "started-at", "failed-at", "pipeline-run", "incident",
	}},
	{"To judge whether the change broke the service:", []string{"probe", "metric", "previous"}},
	{"Other flags:", nil},
}

// fewFlags is how many flags are listed without groups.
const fewFlags = 20

func init() { cobra.AddTemplateFunc("groupedFlags", groupedFlags) }

// groupFlagsInHelp changes the help of root and of every command below it.
func groupFlagsInHelp(root *cobra.Command) {
	const plain = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plain, "{{groupedFlags .LocalFlags}}", 1))
}

func groupedFlags(flags *pflag.FlagSet) string {
	var rest []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) { rest = append(rest, flag) })
	if len(rest) <= fewFlags {
		return "Flags:\n" + strings.TrimRight(flags.FlagUsages(), "\n")
	}
	var sections []string
	for _, group := range flagGroups {
		members := pflag.NewFlagSet(group.title, pflag.ContinueOnError)
		rest = slices.DeleteFunc(rest, func(flag *pflag.Flag) bool {
			belongs := group.names == nil || slices.Contains(group.names, flag.Name)
			if belongs {
				members.AddFlag(flag)
			}
			return belongs
		})
		if members.HasFlags() {
			sections = append(sections, group.title+"\n"+strings.TrimRight(members.FlagUsages(), "\n"))
		}
	}
	return strings.Join(sections, "\n\n")
}
