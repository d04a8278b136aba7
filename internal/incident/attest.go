package incident

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// Attest stores a person's statement in the case, and reloads it. An approval is of
// the plan in planFile or, where that is "", of the case's fresh plan. For an
// approval, the result says how that plan differs from the run's.
func (in *Incident) Attest(st model.Statement, planFile string) (differences []model.Finding, err error) {
	st.By, st.Reason = strings.TrimSpace(st.By), strings.TrimSpace(st.Reason)
	switch {
	case st.By == "":
		return nil, usererr.New("give your name", "a statement needs the name of whoever makes it")
	case st.Reason == "":
		return nil, usererr.New("say how you know", "a statement needs a reason")
	}
	if st.Subject, err = in.subjectOf(st); err != nil {
		return nil, err
	}
	store, err := in.store()
	if err != nil {
		return nil, err
	}
	if st.Kind == model.Approved && !st.Withdraws {
		differences, err = in.approve(store, st, planFile)
	} else {
		err = store.AddStatement(st)
	}
	if err != nil {
		return nil, err
	}
	return differences, in.Reload()
}

func (in *Incident) approve(store *casefile.Store, st model.Statement, planFile string) ([]model.Finding, error) {
	file := in.planToApprove(planFile)
	differences, err := in.Difference(file)
	if err != nil {
		return nil, err
	}
	return differences, store.AddApproval(st, file)
}

// planToApprove returns planFile, or else the case's fresh plan, or else "".
func (in *Incident) planToApprove(planFile string) string {
	if fresh, ok := casefile.Find(in.evidence, casefile.RoleReplan); ok && planFile == "" {
		return in.file(fresh)
	}
	return planFile
}

// file returns the path of one of the case's files.
func (in *Incident) file(inCase string) string {
	return filepath.Join(in.Path, filepath.FromSlash(inCase))
}

// Difference says what a plan would do beyond the run's approved plan. With no file, it is about the case's fresh plan.
func (in *Incident) Difference(planFile string) ([]model.Finding, error) {
	if planFile = in.planToApprove(planFile); planFile == "" {
		return nil, usererr.New("make one with `terraform plan -out=recovery.tfplan`, and name it with --plan", "the case has no fresh plan to approve")
	}
	p, err := casefile.ReadPlan(planFile)
	if err != nil {
		return nil, err
	}
	if p.Errored {
		return nil, usererr.New("fix the error, and plan again", "%s ended in an error, so it does not show all that an apply would do", planFile)
	}
	c := in.evidence
	return maskedFor(triage.Difference(c, p), nil, withPlan(c, p)), nil
}

// subjectOf checks that a statement is about something in the case, so that a typo cannot pass for evidence.
func (in *Incident) subjectOf(st model.Statement) (string, error) {
	d := in.analysis()
	asked := slices.ContainsFunc(d.Plan, func(step model.Step) bool { return step.Records == st.Kind && step.Subject == st.Subject })
	made := slices.ContainsFunc(d.Statements, func(old model.Statement) bool { return old.Kind == st.Kind && old.Subject == st.Subject })
	if st.Subject != "" && (asked || made && st.Withdraws) {
		return st.Subject, nil
	}
	switch st.Kind {
	case model.JobDead, model.Unlocked:
		return lockSubject(st, cmp.Or(in.evidence.Lock, &model.Lock{}))
	case model.Approved:
		if st.Subject != "" {
			return "", usererr.New("name the plan's file with --plan", "approve is about a whole plan, and takes no subject")
		}
		return "", nil
	case model.Waived:
		return sourceSubject(st.Subject, d.Gaps)
	case model.Ours, model.NotThere, model.LossAccepted, model.Repeatable, model.ValuesSet:
		if st.Subject == "" {
			return "", usererr.New("add its address, as `tftriage diagnose` prints it", "%s is about one resource", st.Kind)
		}
	case model.Impact, model.CauseFixed:
		if st.Subject == "" {
			return "", nil
		}
	default:
		return "", usererr.New("`tftriage attest --help` lists the kinds", "%q is not a kind of statement", st.Kind)
	}
	const copyIt = "copy the address from `tftriage diagnose`, and put it in single quotes if it has a key"
	address, err := model.ParseAddress(st.Subject)
	if err != nil {
		return "", usererr.New(copyIt, "%w", err)
	}
	objected := func(check model.Check) bool {
		return slices.ContainsFunc(check.Findings, func(f model.Finding) bool { return f.Address == address })
	}
	if !slices.ContainsFunc(d.Rows, func(r model.Row) bool { return r.Address == address }) && !slices.ContainsFunc(in.evidence.Checks, objected) {
		return "", usererr.New(copyIt, "the case has no resource %s", address)
	}
	return string(address), nil
}

func lockSubject(st model.Statement, lock *model.Lock) (string, error) {
	switch {
	case st.Kind == model.Unlocked && lock.Held && !st.Withdraws:
		return "", usererr.New("if the lock was released since, collect again; if its job has ended, use job-dead", "the case shows that the lock is held")
	case st.Kind == model.Unlocked && st.Subject != "":
		return "", usererr.New("leave out "+st.Subject, "unlocked is about the state, and takes no subject")
	case !lock.Held || st.Kind == model.Unlocked:
		return st.Subject, nil
	case st.Subject != "" && st.Subject != lock.ID:
		return "", usererr.New("leave the lock ID out, or collect again", "the case's lock is %s, not %s", lock.ID, st.Subject)
	}
	return lock.ID, nil
}

// sourceSubject accepts the name of a source, with hyphens or underscores, or of a file that could not be used.
func sourceSubject(subject string, gaps []model.Gap) (string, error) {
	if subject != "" && slices.ContainsFunc(gaps, func(gap model.Gap) bool { return gap.File == subject }) {
		return subject, nil
	}
	var names []string
	for _, source := range collect.Sources() {
		names = append(names, string(source))
	}
	if name := strings.ReplaceAll(strings.ToLower(subject), "-", "_"); slices.Contains(names, name) {
		return name, nil
	}
	return "", usererr.New("name one of: "+strings.Join(names, ", "), "no-source needs the source that cannot be read, and %q is not one", subject)
}
