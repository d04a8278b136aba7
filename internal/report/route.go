package report

import (
	"cmp"
	"slices"

	"tftriage/internal/model"
)

// A Chore is one thing to do for one object before the rerun, such as importing it.
type Chore struct {
	Verb    string
	Address model.Address
	Why     string
}

var choreVerbs = map[model.StepKind]string{
	model.StepDelete: "delete", model.StepRepair: "repair", model.StepFixCause: "fix", model.StepImport: "import",
	model.StepUntaint: "untaint", model.StepRecover: "recover", model.StepRestoreData: "restore", model.StepRevert: "revert",
	model.StepRemoveState: "forget", model.StepMoveState: "move", model.StepAsk: "ask", model.StepWait: "wait",
}

// Route returns what each object needs, in the order of the recovery plan. It is empty if all the objects need the same thing,
// since the headline then says it.
func Route(d *model.Diagnosis) []Chore {
	findings := make(map[model.Address]string, len(d.Rows))
	for _, row := range slices.Backward(d.Rows) {
		findings[row.Address] = cmp.Or(row.Brief, row.Finding)
	}
	var chores []Chore
	seen := map[Chore]bool{}
	for _, step := range d.Plan {
		objects := step.Objects
		if len(objects) == 0 && step.Address != "" {
			objects = []model.Address{step.Address}
		}
		for _, address := range objects {
			if chore := (Chore{choreVerbs[step.Kind], address, findings[address]}); chore.Verb != "" && !step.Done && !seen[chore] {
				seen[chore], chores = true, append(chores, chore)
			}
		}
	}
	// Fixing the cause is part of every other chore, so it is named only where it is an object's only one.
	count := map[model.Address]int{}
	for _, c := range chores {
		count[c.Address]++
	}
	chores = slices.DeleteFunc(chores, func(c Chore) bool { return c.Verb == choreVerbs[model.StepFixCause] && count[c.Address] > 1 })
	if !slices.ContainsFunc(chores, func(c Chore) bool { return c.Verb != chores[0].Verb && c.Address != chores[0].Address }) {
		return nil
	}
	return chores
}

// LaterSteps returns the text of the plan's steps that must wait for a new diagnosis.
func LaterSteps(d *model.Diagnosis) []string {
	var later []string
	for _, step := range d.Plan {
		if step.Later {
			later = append(later, step.Text)
		}
	}
	return later
}
