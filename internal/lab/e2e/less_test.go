//go:build e2e

package e2e

import (
	"os"
	"slices"

	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/scenario"
	"tftriage/internal/model"
)

// needTheLog names the incidents that fall short with only the checkout. Nothing but the log shows
// which workspace the run used, or who tainted an object. Their steps ask for the log and for an approval.
var needTheLog = []string{"wrong-workspace", "tainted"}

// diagnoseKnowingLess takes away the saved plan, and then the log. Each time the answer must be
// the same as with everything, or else ask one question that settles it. It is never less cautious.
func (s *stack) diagnoseKnowingLess(sc scenario.Scenario, full *model.Diagnosis) {
	must(s.t, s.KeepProvider(relay.SchemasFor(s.Shell("git grep -h azurerm_").Stdout+string(s.State().Data))))
	for _, lost := range []string{rig.PlanFile, rig.LogFile} {
		must(s.t, os.Remove(s.Path(lost)))
		d, _ := s.diagnose("--case", s.Outside("without-"+lost))
		if why := lessCautious(d, full); why != "" {
			s.t.Errorf("without %s, %s: %s", lost, why, d.Headline)
		}
		if d.Verdict == full.Verdict && slices.Equal(importsOf(d), importsOf(full)) {
			continue
		}
		questions := slices.DeleteFunc(slices.Clone(d.Steps), func(step model.Step) bool { return step.Records == "" })
		if lost == rig.LogFile && slices.Contains(needTheLog, sc.Name) && slices.ContainsFunc(questions, func(q model.Step) bool { return q.Subject == string(model.SourceLog) }) {
			continue
		}
		if len(questions) != 1 {
			s.t.Errorf("without %s: %s with imports %v, and not one question; with everything: %s\n%s\n%v\n%+v", lost, d.Verdict, importsOf(d), full.Verdict, d.Headline, d.Reasons, questions)
			continue
		}
		// Where the truthful answer is no, nothing is recorded, and the answer stays as cautious as it is.
		q := questions[0]
		if _, ours := sc.Imports[model.Address(q.Subject)]; q.Records == model.Ours && !ours || q.Records != model.Ours && sc.Verdict == model.VerdictEscalate {
			continue
		}
		s.Tftriage(slices.DeleteFunc([]string{"attest", d.Case, string(q.Records), q.Subject, "--reason", "checked"}, func(word string) bool { return word == "" })...)
		if d, _ = s.diagnose(d.Case); d.Verdict != full.Verdict || !slices.Equal(importsOf(d), importsOf(full)) {
			s.t.Errorf("without %s, and with %s answered: %s with imports %v; with everything: %s\n%s", lost, q.Records, d.Verdict, importsOf(d), full.Verdict, d.Headline)
		}
	}
}

func lessCautious(d, full *model.Diagnosis) string {
	switch {
	case d.SafeToRerun && !full.SafeToRerun:
		return "a rerun is called safe"
	case slices.ContainsFunc(importsOf(d), func(i string) bool { return !slices.Contains(importsOf(full), i) }):
		return "another import is advised"
	case d.Verdict == model.VerdictRollback && full.Verdict != model.VerdictRollback:
		return "a rollback is advised"
	}
	return ""
}

func importsOf(d *model.Diagnosis) (imports []string) {
	for _, i := range d.Imports {
		imports = append(imports, string(i.To)+" "+i.ID)
	}
	slices.Sort(imports)
	return imports
}
