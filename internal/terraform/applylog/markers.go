package applylog

import (
	"strings"
	"sync"

	"tftriage/internal/base/lazy"
)

// marker is a line that says something of the run as a whole.
type marker int

const (
	noMarker marker = iota
	// aside ends an error's text, and means nothing else.
	aside
	// section starts or ends a pipeline's step.
	section
	// lockTaken and planning show a new command, which may be an apply.
	lockTaken
	planning
	// applyCommand and retrying announce an apply.
	applyCommand
	retrying
	applyComplete
	// importDone ends `terraform import`.
	importDone
	// project names the directory that Atlantis ran in.
	project
	// recap starts a wrapper's repeat of errors that were printed before.
	recap
	// interrupt is Terraform's own graceful stop; kill is the job's end.
	interrupt
	kill
	crash
)

// markerPrefixes is tried in order. A web page shows a pipeline's own errors after "Error: ".
var markerPrefixes = sync.OnceValue(func() [][]markerPrefix {
	byFirst := make([][]markerPrefix, 256)
	for _, group := range []struct {
		marker   marker
		prefixes []string
	}{
		{kill, []string{
			"The operation was cancel", "Canceling since a higher priority", "The Operation will be canceled", "The job running on", "The job has exceeded the maximum",
			"The runner has received a shutdown", "The agent has received a shutdown", "We stopped hearing from agent", "The task has timed out",
			"The self-hosted runner", "The hosted runner", "The run was canceled", "The job was canceled", "The build was canceled", "The action '",
			"Job failed: execution took longer", "Job failed: canceled", "Job failed (system failure)",
			"WARNING: step_script could not run to completion", "WARNING: script canceled externally", "Timeout has been exceeded",
			"Aborted by ", "Sending interrupt signal to process", "Cancelling nested steps due to timeout", "Finished: ABORTED", "Build timed out",
			"Two interrupts received", "signal: killed", "signal: terminated", "Terminate orphan process: pid",
			"* signal: killed", "* signal: terminated",
		}},
		{interrupt, []string{"Interrupt received", "Interrupt signal received", "Terminated signal received"}},
		{crash, []string{"panic: ", "Stack trace from the terraform-provider", "!!!!!!!!!!!!!!!!!!!!!!!!!!! "}},
		{applyComplete, []string{"Apply complete!", "Destroy complete!"}},
		{importDone, []string{"Import successful!"}},
		{lockTaken, []string{"Acquiring state lock", "Initializing the backend"}},
		{planning, []string{
			"Terraform will perform the following", "OpenTofu will perform the following", "Terraform used the selected providers",
			"OpenTofu used the selected providers", "An execution plan has been generated", "Planning failed.", "No changes. ",
		}},
		{retrying, []string{"Encountered an error eligible for retrying", "Encountered retryable error", "RetryHelper encountered task failure"}},
		{project, []string{"Ran Apply for dir: ", "Ran Apply for project: "}},
		{recap, []string{"error occurred:", "Run failed:", "* Failed to execute "}},
		{section, []string{"##[section]", "##[group]", "##[endgroup]", "section_start:", "section_end:", "[Pipeline] "}},
		{aside, []string{
			"Releasing state lock", "Process completed with exit code", "Terraform exited with code", "OpenTofu exited with code",
			"The process '", "Bash exited with code", "PowerShell exited with code", "Script failed with exit code", "Terraform command '",
			"Job failed", "script returned exit code", "Finished: ", "Cleaning up project directory", "Uploading artifacts", "Post job cleanup",
			"Exit code ", "exit status ", "* exit status ", "make: ***", "##[", "##vso[", "::set-output", "[command]", "```", "</details>", "Stopping operation", "Outputs:",
		}},
	} {
		for _, prefix := range group.prefixes {
			byFirst[prefix[0]] = append(byFirst[prefix[0]], markerPrefix{prefix, group.marker})
		}
	}
	return byFirst
})

type markerPrefix struct {
	prefix string
	marker marker
}

var (
	// commandPattern matches a shell's or a pipeline's echo of the command, and not advice to run it.
	commandPattern = lazy.Regexp(`^(?:\++ |##\[group\]Run |Run |\[command\]|running "|(?:\S{0,80}[$#%] )|PS [^>]{1,200}> )` +
		`"?(?:\S*[/\\])?(terraform|tofu|terragrunt)[\w.-]*"? (?:-\S+ |run-all |run |-- )*(?:apply|destroy)\b`)
	killedPattern = lazy.Regexp(`^(?:.*: line \d+: +\d+ )?(?:Killed|Terminated)(?:$|: \d+$|  )|^running ["'].*signal: (?:killed|terminated)`)
	// signalPattern matches a wrapper's report of a command that SIGINT, SIGKILL or SIGTERM ended.
	signalPattern  = lazy.Regexp(`^[^#:\[].*\b(?:code:?|status) '?(?:130|137|143|null)\b|^Exit code 1(?:30|37|43)\b|^make: .* (?:Killed|Terminated|Error 1(?:30|37|43))$`)
	projectPattern = lazy.Regexp("^### \\d+\\. (?:project|dir): `")
)

// findMarker returns the marker that a line is, or noMarker. The caller trims the line first.
func findMarker(s string) marker {
	if strings.Contains(s, "terra") || strings.Contains(s, "tofu") {
		if (strings.Contains(s, " apply") || strings.Contains(s, " destroy")) && commandPattern().MatchString(s[:min(len(s), 400)]) {
			return applyCommand
		}
	}
	if (strings.Contains(s, "Killed") || strings.Contains(s, "Terminated") || strings.HasPrefix(s, "running ")) && isKilled(s) {
		return kill
	}
	if strings.HasPrefix(s, "### ") && projectPattern().MatchString(s) {
		return project
	}
	// After "Error: ", a line such as "2 errors occurred:" comes from a provider, and is no wrapper's recap.
	labelled := strings.HasPrefix(s, "Error: ")
	for _, prefix := range [...]string{"^C", "Error: ", "ERROR: ", "Error: "} {
		s = strings.TrimPrefix(s, prefix)
	}
	if s == "" {
		return noMarker
	}
	if !labelled && isDigit(s[0]) && (strings.HasSuffix(s, " errors occurred:") || s == "1 error occurred:") {
		return recap
	}
	for _, m := range markerPrefixes()[s[0]] {
		if !strings.HasPrefix(s, m.prefix) {
			continue
		}
		if m.marker == aside && len(s) < 1000 && signalPattern().MatchString(s) {
			return kill
		}
		return m.marker
	}
	return noMarker
}

func isKilled(s string) bool { return len(s) < 1000 && killedPattern().MatchString(s) }
