package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// verifyLabels holds each gate's few words: when it passes, is unknown, and fails.
var verifyLabels = map[string][3]string{
	model.GateLineage:   {"same lineage", "lineage not confirmed", "another lineage"},
	model.GateSerial:    {"serial as expected", "serial not confirmed", "serial not as expected"},
	model.GateUnlocked:  {"no lock", "lock not read", "locked"},
	model.GateAddresses: {"addresses and IDs as decided", "addresses not confirmed", "not as decided"},
	model.GateOrphans:   {"no orphan", "orphans not ruled out", "orphan in Azure"},
	model.GateSettled:   {"fresh plan is empty", "no fresh plan", "fresh plan has changes"},
	model.GateFullPlan:  {"full plan followed -target", "full plan not confirmed", "full plan owing"},
	model.GateService:   {"probes pass", "probes not confirmed", "probes fail"},
}

// verifier compares an incident with what was collected after its recovery.
type verifier struct {
	before, after *model.Case
	d             *model.Diagnosis
	undoing       bool
	rows          map[model.Slot]*model.Row
	// recorded holds the state after the recovery.
	recorded map[model.Slot]*model.Object
	// kept holds what the checked plans dropped from the state on purpose.
	kept  map[model.Address]bool
	azure *resid.Resolver
}

// Verify asks whether a recovery converged. d is the unmasked diagnosis of the
// incident c, and after is a new collection of the stack as it is now. Only
// what is shown passes: an unknown gate does not.
func Verify(c *model.Case, d *model.Diagnosis, after *model.Case) *model.Verification {
	v := newVerifier(c, d, after)
	result := &model.Verification{FormatVersion: model.FormatVersion, Unchecked: []string{}, Gaps: after.Gaps}
	if after.State != nil {
		result.State = after.State.Stamp
	}
	var open []string
	failed := false
	for _, check := range []struct {
		name  string
		judge func(*findings)
	}{
		{model.GateLineage, v.lineage}, {model.GateSerial, v.serial}, {model.GateUnlocked, v.unlocked},
		{model.GateAddresses, v.addresses}, {model.GateOrphans, v.orphans}, {model.GateSettled, v.settled},
		{model.GateFullPlan, v.fullPlan}, {model.GateService, v.service},
	} {
		var f findings
		check.judge(&f)
		gate := f.gate(check.name)
		if len(gate.Evidence) == 0 {
			if check.name == model.GateService {
				result.Unchecked = append(result.Unchecked, "whether the service works: name a probe with --probe URL")
			}
			continue
		}
		gate.Label = verifyLabels[check.name][slices.Index([]model.Status{model.Pass, model.Unknown, model.Fail}, gate.Status)]
		if result.Gates = append(result.Gates, gate); gate.Status != model.Pass {
			open, failed = append(open, gate.Label), failed || gate.Status == model.Fail
		}
	}
	switch result.Passed = len(open) == 0; {
	case result.Passed:
		result.Headline = "VERIFIED. The configuration, the state and Azure agree."
	case failed:
		result.Headline = "NOT RECOVERED: " + strings.Join(open, "; ") + "."
	default:
		result.Headline = "NOT VERIFIED: " + strings.Join(open, "; ") + "."
	}
	return result
}

func newVerifier(c *model.Case, d *model.Diagnosis, after *model.Case) *verifier {
	v := &verifier{
		before: c, after: after, d: d, undoing: plancheck.Undoing(d), azure: resid.NewResolver(after),
		rows: map[model.Slot]*model.Row{}, recorded: map[model.Slot]*model.Object{}, kept: map[model.Address]bool{},
	}
	for i := range d.Rows {
		v.rows[d.Rows[i].Slot] = &d.Rows[i]
	}
	for i := 0; v.hasState() && i < len(after.State.Objects); i++ {
		v.recorded[after.State.Objects[i].Slot] = &after.State.Objects[i]
	}
	for _, check := range c.Checks {
		for _, address := range check.Kept {
			v.kept[address] = v.kept[address] || check.Passed
		}
	}
	return v
}

const verifyAgain = "mend what stopped the collection, and verify again"

func (v *verifier) hasState() bool { return v.after.State != nil && !v.after.State.Encrypted }

// decided returns the changes that the recovery was to finish, or to undo.
func (v *verifier) decided() []model.Change {
	return cmp.Or(v.before.Plan, v.before.Replan, &model.Plan{}).Changes
}

func (v *verifier) lineage(f *findings) {
	switch want, now := plancheck.ExpectedStamp(v.before), v.after.State; {
	case now == nil:
		f.doubt(verifyAgain, "the state could not be read")
	case now.Missing:
		f.fail("the backend holds no state")
	case want.Lineage == "" && v.before.State != nil && v.before.State.Missing:
		f.pass("no state existed after the failure; there is now one with lineage %s", now.Lineage)
	case want.Lineage == "" || now.Lineage == "":
		f.doubt("add the saved plan or the raw state to the case", "nothing says which lineage the run's state has")
	case now.Lineage != want.Lineage:
		f.fail("the state has lineage %s, but the run's is %s", now.Lineage, want.Lineage)
	default:
		f.pass("the state has lineage %s", now.Lineage)
	}
}

func (v *verifier) serial(f *findings) {
	want, now := plancheck.ExpectedStamp(v.before), v.after.State
	switch end := cmp.Or(v.after.Collection, &model.Collection{}).StateAtEnd; {
	case now == nil || now.Missing || want.Lineage != "" && now.Lineage != want.Lineage:
		f.doubt(verifyAgain, "the run's state is not at hand")
	case end != nil && *end != now.Stamp:
		f.fail("the serial went from %d to %d during the verification: someone is writing the state", now.Serial, end.Serial)
	case now.Serial > want.Serial:
		f.pass("the serial went from %d to %d", want.Serial, now.Serial)
	case now.Serial < want.Serial:
		f.fail("the serial went back from %d to %d: an older state was put in its place", want.Serial, now.Serial)
	case v.workWasLeft():
		f.fail("the serial is still %d: nothing was applied or imported", now.Serial)
	default:
		f.pass("the serial is still %d, and nothing was left to record", now.Serial)
	}
}

func (v *verifier) workWasLeft() bool {
	if v.d.Verdict == model.VerdictImport || v.d.Verdict == model.VerdictRollback {
		return true
	}
	if p := v.before.Replan; p != nil && !p.Errored && !p.Partial {
		return slices.ContainsFunc(p.Changes, func(ch model.Change) bool { return ch.Action.Writes() })
	}
	return slices.ContainsFunc(v.d.Rows, func(r model.Row) bool { return r.Action.Writes() && r.Class == model.ClassPending })
}

func (v *verifier) unlocked(f *findings) {
	switch lock := v.after.Lock; {
	case lock == nil:
		if st := statedUnlocked(v.after, v.before.Statements); st != nil && !st.At.Before(v.lastCheck()) {
			f.pass("the lock was not read; it is free, by %s", stated(st))
		} else {
			f.doubt("make sure that nothing holds it, record that with `attest CASE unlocked`, and verify again", "the lock could not be read")
		}
	case lock.Held:
		f.fail("the state is locked by %s", cmp.Or(lock.Who, "a holder that left no record"))
	default:
		f.pass("the state is not locked")
	}
}

// lastCheck returns when a recovery plan was last checked. Its apply took the lock after that.
func (v *verifier) lastCheck() time.Time {
	if n := len(v.before.Checks); n > 0 {
		return v.before.Checks[n-1].At
	}
	return time.Time{}
}

// settled asks whether a fresh full plan of the checkout has anything left to do.
func (v *verifier) settled(f *findings) {
	p := v.after.Replan
	if p == nil || p.Errored || p.Partial {
		f.doubt(verifyAgain, "a fresh full plan could not be made")
		return
	}
	approved := map[model.Slot]*model.Change{}
	for i, decided := 0, v.decided(); i < len(decided); i++ {
		approved[decided[i].Slot] = &decided[i]
	}
	recurring := 0
	for i := range p.Changes {
		switch ch := &p.Changes[i]; {
		case ch.Importing:
			f.fail("%s: its import has not been applied", ch.Label())
		case ch.Action == model.NoOp, ch.Action == model.Create && destroysAll(v.before.Plan) && !v.undoing:
		case plancheck.Recurs(approved[ch.Slot], ch):
			recurring++
		default:
			f.fail("%s: a fresh plan would %s it", ch.Label(), ch.Action)
		}
	}
	if recurring > 0 {
		f.pass("a fresh full plan holds only %s that every plan of this configuration has", text.Count(recurring, "change"))
	} else {
		f.pass("a fresh full plan has nothing left to do")
	}
}

func (v *verifier) fullPlan(f *findings) {
	var owing *model.Check
	targeted := false
	for i, check := range v.before.Checks {
		if check.FullPlanOwed {
			owing, targeted = &v.before.Checks[i], true
		} else if check.Passed {
			owing = nil
		}
	}
	if owing != nil {
		f.fail("a -target plan passed at %s (%s), and no full plan has been checked since", text.Instant(owing.At), owing.TargetReason)
	} else if targeted {
		f.pass("a full plan was checked after the -target plan")
	}
}

// service asks again what was asked before, so that a failure cannot pass by being left out.
func (v *verifier) service(f *findings) {
	seen := map[model.Signal]bool{}
	which := func(s model.Signal) model.Signal {
		if s.Target == "" {
			return model.Signal{Kind: s.Kind, AzureID: resid.Key(s.AzureID)}
		}
		return model.Signal{Kind: s.Kind, Target: s.Target}
	}
	for _, signal := range cmp.Or(v.after.Health, &model.Health{}).Signals {
		seen[which(signal)] = true
		name := strings.TrimSpace(strings.ReplaceAll(string(signal.Kind), "_", " ") + " " + cmp.Or(signal.Target, string(signal.Address)))
		switch signal.Status {
		case model.Fail:
			f.fail("%s", describeSignal(signal))
		case model.Pass:
			f.pass("%s passes", name)
		default:
			if !v.removed(signal) {
				f.doubt("verify again once it can be read", "%s: %s", name, cmp.Or(signal.Detail, "no answer"))
			}
		}
	}
	for _, signal := range cmp.Or(v.before.Health, &model.Health{}).Signals {
		if signal.Status == model.Fail && !seen[which(signal)] && !v.removed(signal) {
			f.doubt("name it with --probe or --metric, and verify again", "it was not tried again: %s", describeSignal(signal))
		}
	}
}

// removed is true of Azure's reading of an object that the recovery took away.
func (v *verifier) removed(signal model.Signal) bool {
	fromAzure := signal.Kind == model.SignalResourceHealth || signal.Kind == model.SignalMetric
	return fromAzure && signal.Address != "" && v.hasState() && v.recorded[model.Slot{Address: signal.Address}] == nil
}
