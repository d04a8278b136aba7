package drift

import (
	"fmt"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Name returns the stack's folder, with its workspace where that is not the default.
func (s Stack) Name() string {
	if s.Workspace == "" || s.Workspace == "default" {
		return s.Dir
	}
	return s.Dir + " (" + s.Workspace + ")"
}

// Summarise joins the stacks' results. An error outranks drift: it may hide some.
func Summarise(stacks []Stack) Report {
	r := Report{FormatVersion: model.FormatVersion, Status: Clean, Stacks: stacks}
	with, findings, pending := map[Status]int{}, 0, 0
	for _, s := range stacks {
		with[s.Status]++
		findings, pending = findings+len(s.Findings), pending+len(s.Pending)
	}
	var parts []string
	if with[Drifted] > 0 {
		r.Status = Drifted
		parts = append(parts, fmt.Sprintf("DRIFT: %s outside Terraform, in %d of %s.", text.Count(findings, "change"), with[Drifted], text.Count(len(stacks), "stack")))
	}
	if with[Failed] > 0 {
		r.Status = Failed
		parts = append(parts, fmt.Sprintf("NOT CHECKED: %d of %s.", with[Failed], text.Count(len(stacks), "stack")))
	}
	if r.Status == Clean {
		parts = append(parts, "No drift in "+text.Count(len(stacks), "stack")+".")
	}
	if pending > 0 {
		parts = append(parts, "Merged and not yet applied: "+text.Count(pending, "change")+".")
	}
	r.Summary = strings.Join(parts, " ")
	return r
}
