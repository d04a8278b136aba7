package wording

import (
	"strings"

	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
)

var finishSteps = map[recovery.Action]stepWords{
	recovery.Import:         {kind: model.StepImport, short: "import {objects}", more: importObjects},
	recovery.Plan:           {kind: model.StepPlan, more: makePlan},
	recovery.PlanAndApprove: {kind: model.StepPlan, more: planAndApprove},
	recovery.Check: {kind: model.StepCheck, text: "Check that the plan does only what this diagnosis expects. Stop if it is blocked.", more: func(s *draft) {
		var live []string
		if s.Collected() {
			live = []string{"--live"}
		}
		s.File, s.Command = s.stack.Path(recovery.PlanFile), s.selfOnPlan("check", live...)
	}},
	recovery.Apply: {
		kind: model.StepApply, text: "Apply that plan.",
		more: func(s *draft) { s.File, s.Command = s.stack.Path(recovery.PlanFile), s.onPlan("", "apply") },
	},
	recovery.Verify: {
		kind: model.StepVerify, text: "When the apply has ended, verify that the configuration, the state and Azure agree again.",
		more: func(s *draft) { s.Command = s.self("verify") },
	},
	recovery.RemoveImports: {kind: model.StepRetire, text: "Afterwards, remove the import blocks. They are no longer needed.", more: func(s *draft) {
		s.File = s.stack.Path(importsFile)
		s.Command = s.stack.Shell.Remove(s.File)
	}},
	recovery.Resume: {kind: model.StepResume, text: "Resume the pipelines."},
}

func importObjects(s *draft) {
	switch {
	case s.Later:
		s.Text = fill("Import {objects}.", s.because...)
	case s.InScript:
		var lines []string
		for _, o := range s.because.Objects() {
			lines = append(lines, s.stack.Import(o.Address, o.ImportID()))
		}
		s.Text, s.Command = fill("Import {objects}. This version of Terraform has no import blocks.", s.because...), strings.Join(lines, "\n")
	case !importgen.HasBlocks(s.Version()):
		s.Text, s.Command = "This version of Terraform has no import blocks. Print the import commands, read them, and run them.", s.self("imports", "--commands")
	default:
		s.Text, s.File = "Write the import blocks. This first tries them on a copy of the state.", s.stack.Path(importsFile)
		s.Command = s.self("imports", "--rehearse", "-o", s.File)
		if recovery.InCI(s.Decision) && recovery.OnlyWorkspace(s.Decision) == "" && (recovery.SharesCode(s.Decision) || len(s.Checkout().Usage.BackendConfig) > 0) {
			s.add("The blocks act in every environment that uses this code. Hold back the other environments' runs until you have removed the blocks.")
		}
	}
}

func makePlan(s *draft) {
	args := s.stack.WithVariables("plan")
	if !s.Undoing() {
		args = append(args, s.RerunMode().Flags()...)
	}
	if recovery.InCI(s.Decision) || !s.has(recovery.Apply) {
		// This plan is never applied. The lock may be held, and whoever may only read cannot take it.
		args = append(args, "-lock=false")
	}
	s.Runbook, s.File, s.Command = string(s.Verdict), s.stack.Path(recovery.PlanFile), s.onPlan("-out=", args...)
	switch {
	case s.Safe:
		s.Text = "Make a fresh plan. In a pipeline, rerun the whole job, with its plan stage."
	case s.Undoing():
		s.Text = "Make a plan of the reverted code."
	case s.has(recovery.Import):
		s.Text = "Make a fresh plan, which includes the imports."
	default:
		s.Text = "Make a fresh plan. Do not reuse the run's saved plan."
	}
	switch usage := s.Checkout().Usage; {
	case len(usage.Vars) > 0:
		s.add("First set the variables that the run had: TF_VAR_" + strings.Join(usage.Vars, ", TF_VAR_") + ".")
	case !s.Collected() && s.Case.Plan != nil && !s.Case.Plan.Variables.IsEmpty():
		s.add("Give it the variables that the run had.")
	}
}

func planAndApprove(s *draft) {
	makePlan(s)
	condition := "Read the plan. If a fix or a later commit has changed what it does, and that is intended"
	if len(s.because) > 0 {
		condition = "Read the plan. Only if all of it is intended"
	}
	switch len(s.because) {
	case 0:
	case len(s.because.With(rules.ApprovePlan)):
		s.add("It needs a new approval. " + s.found())
	case len(s.because.With(rules.AskOwner)):
		s.Text = "Skip this step unless you changed the configuration. " + s.Text
	default:
		s.Text = "First make any change to the configuration or to Azure that was agreed. " + s.Text
	}
	if (s.Approved == nil || s.Approved.Printed == model.PrintedJSON) && len(s.Case.Mode().Flags()) == 0 && len(s.because) > 0 {
		s.add("If the run had -destroy or -target, or a -replace that it did not finish, add that flag.")
	}
	s.Address, s.Objects, s.Records = "", nil, model.Approved
	s.offer(condition, s.selfOnPlan("attest", string(model.Approved), "--reason", "WHY IT IS RIGHT"))
}
