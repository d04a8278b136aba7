package triage

import (
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// alerts returns what the reader must know whatever the verdict is.
func (a *analysis) alerts() []string {
	alerts := []string{}
	if lost := a.where(func(s *subject) bool { return s.DataLost }); len(lost) > 0 {
		alerts = append(alerts, "DATA LOST: the run destroyed "+labels(lost)+" to replace "+pick(len(lost), "it", "them")+". No Terraform step brings the data back.")
	}
	if down := a.where(func(s *subject) bool {
		return !s.DataLost && s.Action == model.Replace && s.Address.InAzure() && s.Reality == model.RealityAbsent && len(a.wrongContext) == 0
	}); len(down) > 0 {
		alerts = append(alerts, "A replace is half done: "+labels(down)+pick(len(down), " is", " are")+" gone until the rerun.")
	}
	for _, words := range few(a.untied) {
		alerts = append(alerts, "Trouble that is tied to no completed change of this run: "+sentence(words))
	}
	if reason := a.c.Context.BreakGlass; reason != "" {
		alerts = append(alerts, "Break-glass run: "+sentence(reason))
	}
	for _, warning := range a.c.Context.Warnings {
		alerts = append(alerts, "Before the apply: "+sentence(warning))
	}
	if signs := a.workstationSigns(); len(signs) > 0 {
		alerts = append(alerts, "The repository may not describe what ran: "+strings.Join(signs, "; ")+".")
	}
	if ran, here := a.ranVersion(), a.checkout().TerraformVersion; ran != "" && here != "" && strings.TrimPrefix(ran, "v") != here {
		alerts = append(alerts, "Version skew: the run used "+ran+" and this machine has "+here+". Recover with "+ran+".")
	}
	return alerts
}

// personalMachine matches the user@host of a lock that was taken on someone's own computer.
var personalMachine = regexp.MustCompile(`(?i)@.*(macbook|imac|mbp|laptop|desktop|workstation|thinkpad|surface|-pc$|\.(local|home|lan)$)|^(azuread|[^\\@]+)\\[^@$]+@`)

// workstationSigns says what shows that the apply did not come from a pipeline and a merged commit.
func (a *analysis) workstationSigns() []string {
	var signs []string
	if a.lock == lockOfRun && personalMachine.MatchString(a.c.Lock.Who) {
		signs = append(signs, "its lock was taken on a workstation, by "+a.c.Lock.Who)
	}
	user := ""
	if isUser(a.c.Context.Identity) {
		user = a.c.Context.Identity
	}
	for _, s := range a.subjects {
		if i := slices.IndexFunc(s.writes, func(w *write) bool { return w.ByRun && isUser(w.Caller) }); i >= 0 {
			user = s.writes[i].Caller
		}
	}
	if user != "" {
		signs = append(signs, "it ran as a person, "+user+", so probably from a workstation")
	}
	here := a.checkout()
	if len(here.Dirty) > 0 {
		signs = append(signs, "the checkout has uncommitted changes ("+strings.Join(few(here.Dirty), ", ")+")")
	}
	if here.Unmerged {
		signs = append(signs, "its commit is not on the upstream branch")
	}
	return signs
}
