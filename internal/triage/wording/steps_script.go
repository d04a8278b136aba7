package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/commands"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
)

const scriptOpening = `#!/bin/sh
# The steps of this recovery that no Terraform block can express. Read each one before you approve it.
# The pipeline runs this once, in the stack's folder, after init and before the plan.
set -eu

stop() {
  echo "Stopped, and changed nothing: $1. Run tftriage diagnose again." >&2
  exit 1
}
`

// scriptSteps returns the steps that the recovery script takes.
func (r *route) scriptSteps() []recovery.Step {
	var steps []recovery.Step
	for _, step := range r.steps {
		if step.InScript {
			steps = append(steps, step)
		}
	}
	return steps
}

// script returns the recovery script. It makes every check before its first write.
func (r *route) script(steps []recovery.Step) string {
	// The script runs in a POSIX shell and in the stack's folder, whatever the reader uses.
	job := &route{Decision: r.Decision, steps: r.steps, stack: commands.Stack{Tool: r.stack.Tool, Checkout: r.stack.Checkout}}
	job.stack.Checkout.Usage.Dir = ""
	parts := []string{scriptOpening, job.checkState(), job.checkLock()}
	var writes []string
	for _, step := range steps {
		switch step.Do {
		case recovery.PushState:
			parts = append(parts, "# errored.tfstate is the one that was diagnosed. Fetch it from the failed run's artifacts first.\n"+
				orStop("cat errored.tfstate | "+hasStamp(r.Errored().Stamp), "errored.tfstate is missing, or is another file"))
		case recovery.DeleteFailed, recovery.Untaint:
			parts = append(parts, checkObject(step.Because[0].Object, step.Do == recovery.DeleteFailed))
		}
		s := job.word(step)
		// A command that fails before && would not stop the script.
		command := cmp.Or(strings.ReplaceAll(s.Command, " &&\n", "\n"), "stop 'this step has no command, so take it by hand'")
		writes = append(writes, "# "+text.Line(s.Text)+"\n"+command+"\n")
	}
	return strings.Join(append(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), writes...), "\n")
}

func orStop(test, problem string) string { return test + " ||\n  stop " + text.Shell(problem) + "\n" }

// hasStamp returns a filter that fails unless its input is a state with the stamp.
func hasStamp(stamp model.Stamp) string {
	return `tr -d ' \r\n' | grep -F ` + text.Shell(fmt.Sprintf(`"serial":%d,"lineage":"%s"`, stamp.Serial, stamp.Lineage)) + " >/dev/null"
}

func (r *route) checkState() string {
	state := cmp.Or(r.Case.State, &model.State{})
	if state.Lineage == "" {
		return "# The state holds as many resources as it did.\n" + orStop(
			fmt.Sprintf(`[ "$(%s 2>/dev/null | grep -cvE '(^|\.)data\.')" -eq %d ]`, r.stack.Terraform("state", "list"), len(state.Objects)), "the state has changed")
	}
	return "# The state is the version that was diagnosed.\n" +
		orStop(r.stack.Terraform("state", "pull")+" | "+hasStamp(state.Stamp), fmt.Sprintf("the state is not at serial %d of the diagnosed lineage", state.Serial))
}

func (r *route) checkLock() string {
	const how = " Untainting an address that does not exist only tries the lock.\n"
	try := r.stack.Terraform("untaint", "-no-color", "-allow-missing", "terraform_data.tftriage_lock_test")
	switch lock := cmp.Or(r.Case.Lock, &model.Lock{}); {
	case !r.has(recovery.Unlock) || r.Backend().Type == "local":
		return "# Nothing holds the state lock." + how + orStop(try+" >/dev/null", "the state is locked")
	case lock.ID == "" || r.Backend().Type == "pg":
		return "# The state is still locked." + how + orStop("! "+try+" >/dev/null 2>&1", "the state is no longer locked")
	default:
		return "# The dead job's lock is still the one that is held." + how +
			orStop(try+" 2>&1 | grep -F "+text.Shell(lock.ID)+" >/dev/null", "the diagnosed lock is no longer held")
	}
}

// versionFields differ once an object has been written, or deleted and made again.
var versionFields = []string{"etag", "properties.resourceGuid", "properties.vmId", "properties.uniqueId"}

// checkObject tests that an object is in the state in which it was diagnosed and, if exactly is true, that it is the same version.
func checkObject(o *facts.Object, exactly bool) string {
	show, res := commands.Show(o.Target.AzureID, o.Target.APIVersion), o.Resource()
	if show == nil || res == nil || !o.InARM() {
		return ""
	}
	problem := text.Line(o.Label()) + " has changed in Azure"
	lines := "# " + text.Line(o.Label()) + " is as it was diagnosed.\n"
	expect := func(field, value string) {
		read := text.Shell(slices.Concat(show, []string{"--query", field, "--output", "tsv"})...)
		lines += orStop(`[ "$(`+read+`)" = `+text.Shell(value)+" ]", problem)
	}
	if state := restype.StateOf(res); state.Word == "" {
		lines += orStop(text.Shell(show...)+" >/dev/null", problem)
	} else {
		expect("properties."+state.Field, state.Word)
	}
	for _, field := range versionFields {
		if value := res.Body.At(field); exactly && value.IsString() {
			expect(field, value.Text())
			break
		}
	}
	return lines
}
