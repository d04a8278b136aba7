package wording

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
)

var pipelineSteps = map[recovery.Action]stepWords{
	recovery.OpenPullRequest: {kind: model.StepPullRequest, runbook: "pull-request", more: openPullRequest},
	recovery.StartRun: {kind: model.StepApply, runbook: "pull-request", more: func(s *draft) {
		if !s.has(recovery.OpenPullRequest) {
			s.Text = "Start a new run of the pipeline, or rerun the whole job with its plan stage. Do not reuse the failed run's saved plan."
			if s.Checkout().Usage.Ahead > 0 {
				s.Text = "Rerun the failed job with its plan stage, so that it applies the run's commit. Do not reuse the failed run's saved plan. " +
					"Your checkout has later commits. This answer does not cover them, so apply them only afterwards."
			}
			return
		}
		s.Text = "Have the pull request reviewed."
		if s.scriptSteps() != nil {
			s.add("Then let the pipeline run its script, before any plan: `sh " + scriptPath + "`.")
		}
		s.add("Merge it, and let a new run apply it. Do not press Retry, which would use the old commit.")
	}},
	recovery.RunRecoveryJob: {
		kind: model.StepPullRequest, runbook: "pull-request",
		text: "Have the pull request reviewed. Then let the pipeline run the recovery script, and nothing after it: `sh " + scriptPath + "`.",
	},
	recovery.RemoveProposal: {kind: model.StepRetire, runbook: "pull-request", more: func(s *draft) {
		const title = "Remove the recovery files"
		branch := s.branch() + "-done"
		s.Text = "Afterwards, remove the recovery's files with a second pull request."
		// After a squash merge, a branch that started from the recovery's own would show no change.
		s.Command = s.publish(branch, title, "",
			s.stack.Git("fetch", "origin", cmp.Or(s.Checkout().Usage.DefaultBranch, "HEAD")), s.stack.Git("switch", "--create", branch, "FETCH_HEAD"),
			s.stack.Git(append([]string{"rm", "-r", "--"}, s.proposedFiles()...)...), s.stack.Git("commit", "--message", title))
	}},
}

const scriptPath = model.ProposalFolder + "/" + model.ProposalScript

func openPullRequest(s *draft) {
	s.Text, s.File = "Open a pull request, with the change record as its description.", s.stack.Path(model.ProposalFolder)
	title := "Recover from the failed apply"
	if stack := s.Checkout().Usage.RepoDir; stack != "" {
		title += " of " + stack
	}
	commit := []string{"commit", "--message", title}
	if s.has(recovery.PlanAndApprove, recovery.IgnoreChanges, recovery.KeepObjects, recovery.AllowScript) {
		commit = append(commit, "--all")
		s.add("The commit takes every change to a tracked file, so that it has your fix. If the fix has a new file, `git add` it first.")
	}
	if steps := s.scriptSteps(); steps != nil {
		var does []string
		for _, step := range steps {
			does = append(does, fill(actionWords[step.Do].short, step.Because...))
		}
		s.Script = s.script(steps)
		s.add("It carries a script for review, which will " + strings.Join(few(does), ", then ") + ".")
	}
	description := path.Join(s.File, model.ProposalDescription)
	if s.forge() == "" {
		s.add("After these commands, open the pull request yourself, and paste " + description + " into it.")
	}
	s.Command = s.publish(s.branch(), title, description,
		s.self("report", "--pull-request", s.File), s.stack.Git("switch", "--create", s.branch()),
		s.stack.Git(append([]string{"add", "--"}, s.proposedFiles()...)...), s.stack.Git(commit...))
}

// proposedFiles returns the files, in the stack's folder, that the pull request adds.
func (s *draft) proposedFiles() []string {
	if s.has(recovery.Import) && importgen.HasBlocks(s.Version()) {
		return []string{importsFile, model.ProposalFolder}
	}
	return []string{model.ProposalFolder}
}

var notInBranchNames = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// branch names the recovery's branch. The serial tells two rounds of one incident apart.
func (s *draft) branch() string {
	name := fmt.Sprintf("%s %s %d", s.Checkout().Usage.RepoDir, cmp.Or(s.End, s.Start, s.AsOf).UTC().Format("20060102-1504"), cmp.Or(s.Case.State, &model.State{}).Serial)
	return "recover/" + strings.Trim(notInBranchNames.ReplaceAllString(name, "-"), "-")
}

func (s *draft) forge() model.Forge {
	return model.ForgeOf(s.Checkout().Usage.Remote, s.Case.Context.CI)
}

// publish ends some commands with those that push a branch and open its pull request. description names a file, or is "".
func (s *draft) publish(branch, title, description string, lines ...string) string {
	lines = append(lines, s.stack.Git("push", "--set-upstream", "origin", branch))
	var words []string
	usage, target := s.Checkout().Usage, "--target-branch"
	switch s.forge() {
	case model.ForgeGitHub:
		words, target = []string{"gh", "pr", "create", "--head", branch}, "--base"
	case model.ForgeAzure:
		words = []string{"az", "repos", "pr", "create", "--source-branch", branch}
	case model.ForgeGitLab:
		words = []string{"glab", "mr", "create", "--yes", "--source-branch", branch}
	default:
		return s.stack.Shell.All(lines...)
	}
	if usage.DefaultBranch != "" {
		words = append(words, target, usage.DefaultBranch)
	}
	// gh and glab take the repository from the current folder, which may lie outside it.
	if !strings.HasSuffix(usage.RepoDir, usage.Dir) && usage.Remote != "" && s.forge() != model.ForgeAzure {
		words = append(words, "--repo", usage.Remote)
	}
	return s.stack.Shell.All(append(lines, s.describe(append(words, "--title", title), description))...)
}

// describe completes the command that opens a pull request with its description.
func (s *draft) describe(words []string, file string) string {
	const done = "The recovery is verified, so these files are no longer needed."
	switch forge := s.forge(); {
	case forge == model.ForgeGitHub && file == "":
		return s.command(append(words, "--body", done)...)
	case forge == model.ForgeGitHub:
		return s.command(append(words, "--body-file", file)...)
	case file == "":
		return s.command(append(words, "--description", done)...)
	case forge == model.ForgeAzure:
		// az reads the value of an argument that starts with @ from that file.
		return s.command(append(words, "--description", "@"+file)...)
	}
	return s.stack.Shell.CommandWithContent(append(words, "--description"), file)
}
