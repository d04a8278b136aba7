// Package commands follows the command lines in a job's log, to learn how
// Terraform was run: at which commit, in which folder, and with which flags.
//
// GitLab, Jenkins and `set -x` print each command as it starts. GitHub prints a
// step's whole script first, so its commands wait until the output shows that they ran.
package commands

import (
	"slices"
	"strings"

	"tftriage/internal/base/lazy"
)

// Bounds on what is kept of one job.
const (
	maxLine    = 16 << 10
	maxScript  = 500
	maxEntries = 500
)

// part is where in a step's heading the next line falls.
type part uint8

const (
	output part = iota
	script
	inputs
	environment
	// oneLineScript follows Azure Pipelines' "Script contents:", and commitLine GitHub's `git log -1`.
	oneLineScript
	commitLine
)

// Job holds what one job's lines have shown so far. Its zero value is ready to use.
type Job struct {
	shell
	part part
	// waiting holds the commands of the step's script that have not been seen to run.
	waiting []string
	// begun is a command that goes on in the next line.
	begun string
	// lastName is the variable whose value may go on in the next line.
	lastName string
}

var (
	promptPattern = lazy.Regexp(`^(?:\++ |Run |\S{0,80}[$%] |PS [^>]{1,200}> )`)
	commitPattern = lazy.Regexp(`^(?:Checking out (?:Revision )?|HEAD is now at |##\[command\]git checkout .*[ /]|'?)([0-9a-f]{7,40})(?:'?$| )`)
)

// Take reads a line that is not Terraform's own output.
func (j *Job) Take(line string) {
	if len(line) > maxLine {
		line = line[:maxLine] + "***"
	}
	switch {
	case strings.HasPrefix(line, "##[group]Run "):
		j.startStep()
		j.part = script
	case strings.HasPrefix(line, "##[section]Starting: "), line == "[Pipeline] sh":
		j.startStep()
	case strings.HasPrefix(line, "##[endgroup]"):
		j.part = output
	case j.part != output:
		j.takeHeading(line)
	default:
		j.takeOutput(line)
	}
}

// startStep forgets the folder and the variables, since each step has a new shell.
func (j *Job) startStep() {
	for len(j.waiting) > 0 {
		j.runNext()
	}
	j.dir, j.outer, j.env, j.branches, j.command = word{}, nil, nil, false, nil
	j.part, j.begun = output, ""
}

func (j *Job) takeHeading(line string) {
	switch {
	case j.part == commitLine:
		j.part = output
		j.takeCommit(line)
	case j.part == oneLineScript:
		j.part = output
		j.queue(line)
	case line == "env:":
		j.part, j.lastName = environment, ""
	case j.part == environment:
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "  ")+" ", ": ")
		if !strings.HasPrefix(line, "  ") || !isName(name) {
			j.set(j.lastName, word{missing: true})
			return
		}
		j.lastName = strings.Clone(name)
		j.set(j.lastName, word{text: strings.Clone(strings.TrimSuffix(value, " ")), missing: strings.Contains(value, "***")})
	case line == "with:" || strings.HasPrefix(line, "shell: "):
		j.part = inputs
	case j.part == script:
		j.queue(line)
	}
}

func (j *Job) takeOutput(line string) {
	switch {
	case line == "Script contents:":
		j.part = oneLineScript
	case strings.HasPrefix(line, "[command]") && strings.Contains(line, " log -1 --format="):
		j.part = commitLine
	case strings.HasPrefix(line, "Checking out "), strings.HasPrefix(line, "HEAD is now at "), strings.HasPrefix(line, "##[command]git checkout "):
		j.takeCommit(line)
	case strings.HasPrefix(line, "[command]"):
		j.started(split(line[len("[command]"):], nil, true))
	case j.begun != "":
		j.echoed(strings.TrimPrefix(line, "> "))
	case strings.Contains(line, "terra") || strings.Contains(line, "tofu") || strings.HasPrefix(line, "$ ") || strings.HasPrefix(line, "+ "):
		if prompt := promptPattern().FindString(line[:min(len(line), 210)]); prompt != "" {
			j.echoed(line[len(prompt):])
		}
	}
}

// takeCommit records the commit that was checked out. A job that checks out several repositories at once gets none.
func (j *Job) takeCommit(line string) {
	m := commitPattern().FindStringSubmatch(line)
	switch {
	case m == nil:
	case strings.HasPrefix(line, "HEAD is now at "):
		// A runner that keeps its folder also prints this for the last job's commit.
		j.head = strings.Clone(m[1])
	case !strings.HasPrefix(j.commit, m[1]):
		j.severalCommits = j.commit != "" && !j.commitUsed && !strings.HasPrefix(m[1], j.commit)
		j.commit, j.commitUsed = strings.Clone(m[1]), false
	}
}

// whole joins the lines of a command that ends in a backslash, or in PowerShell's backtick.
func (j *Job) whole(line string) []string {
	line = j.begun + strings.TrimSpace(line)
	if j.begun = ""; len(line) < maxLine && (strings.HasSuffix(line, `\`) || strings.HasSuffix(line, " `")) {
		j.begun = strings.Clone(line[:len(line)-1]) + " "
		return nil
	}
	return splitCommands(strings.Clone(line))
}

func (j *Job) queue(line string) {
	if len(j.waiting) < maxScript {
		j.waiting = append(j.waiting, j.whole(line)...)
	}
}

// echoed takes commands that a shell prints as it starts them.
func (j *Job) echoed(line string) {
	commands := j.whole(line)
	if len(commands) == 1 && verbOf(split(commands[0], nil, false)) != "" {
		j.started(split(commands[0], j.env, false))
		return
	}
	if len(commands) > 0 && len(j.waiting) < maxScript {
		j.waiting = append(j.waiting, commands...)
		for len(j.waiting) > 0 && !isPlanOrApply(j.waiting[0]) {
			j.runNext()
		}
	}
}

// started takes a Terraform command as the runner prints it when it starts. This replaces the script's line for the same
// command, since here the variables are filled in.
func (j *Job) started(words []word) {
	verb := verbOf(words)
	if verb == "" {
		return
	}
	at := slices.IndexFunc(j.waiting, func(command string) bool { return verbOf(split(command, nil, false)) == verb })
	for range at {
		j.runNext()
	}
	if at >= 0 {
		j.waiting = j.waiting[1:]
	}
	j.run(words)
}

func (j *Job) runNext() {
	command := j.waiting[0]
	j.waiting = j.waiting[1:]
	before := j.command
	j.run(split(command, j.env, false))
	// Of several plans or applies in a script with conditions, the log does not show which one ran.
	if c := j.command; c != before && j.branches {
		isRival := func(other string) bool {
			return isPlanOrApply(other) && (verbOf(split(other, nil, false)) == "plan") == (c.Verb == "plan")
		}
		if slices.ContainsFunc(j.waiting, isRival) || before != nil && (before.Verb == "plan") == (c.Verb == "plan") {
			j.command = &Command{Verb: c.Verb}
			j.command.Settings.Commit = c.Settings.Commit
		}
	}
}

func isPlanOrApply(command string) bool {
	verb := verbOf(split(command, nil, false))
	return verb == "plan" || verb == "apply" || verb == "destroy"
}

// Planning returns the command that has begun to print a plan, or nil if the log shows none.
func (j *Job) Planning() *Command {
	c := j.advance(func(c *Command) bool { return !c.planned && !c.applied })
	if c != nil {
		c.planned = true
	}
	return c
}

// Applying returns the command that has begun to apply. If the log shows none, only its commit is set.
func (j *Job) Applying() *Command {
	c := j.advance(func(c *Command) bool { return c.Verb != "plan" && !c.applied })
	if c == nil || c.Verb == "plan" {
		c = &Command{}
		c.Settings.Commit = j.checkedOut()
	}
	c.applied = true
	return c
}

// advance runs the script up to the first command that fits. With none left, the last one is running again, as in a loop.
func (j *Job) advance(fits func(*Command) bool) *Command {
	for (j.command == nil || !fits(j.command)) && slices.ContainsFunc(j.waiting, isPlanOrApply) {
		j.runNext()
	}
	return j.command
}
