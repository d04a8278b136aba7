package incident

import (
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Attest stores an operator's statement in the case, and reloads it.
func (in *Incident) Attest(st model.Statement) error {
	st.By, st.Reason = strings.TrimSpace(st.By), strings.TrimSpace(st.Reason)
	switch {
	case st.By == "":
		return usererr.New("give your name", "a statement needs the name of whoever makes it")
	case st.Reason == "":
		return usererr.New("say how you know", "a statement needs a reason")
	}
	subject, err := in.subjectOf(st)
	if err != nil {
		return err
	}
	st.Subject = subject
	store, err := in.store()
	if err != nil {
		return err
	}
	if err := store.AddStatement(st); err != nil {
		return err
	}
	return in.Reload()
}

// subjectOf checks that a statement is about something in the case, so that a typo cannot pass for evidence.
func (in *Incident) subjectOf(st model.Statement) (string, error) {
	switch st.Kind {
	case model.JobDead:
		lock := in.evidence.Lock
		if lock == nil || !lock.Held {
			return st.Subject, nil
		}
		if st.Subject != "" && st.Subject != lock.ID {
			return "", usererr.New("leave the lock ID out, or collect again", "the case's lock is %s, not %s", lock.ID, st.Subject)
		}
		return lock.ID, nil
	case model.Unlocked:
		if lock := in.evidence.Lock; lock != nil && lock.Held && !st.Withdraws {
			return "", usererr.New("collect again if it has been released; if its job has ended, state job-dead", "the case shows that the lock is held")
		}
		if st.Subject != "" {
			return "", usererr.New("leave out "+st.Subject, "%q is about the state, and takes no subject", st.Kind)
		}
		return "", nil
	case model.Ours, model.NotThere:
		if st.Subject == "" {
			return "", usererr.New("name its address, as the matrix shows it", "%q is about one resource", st.Kind)
		}
	case model.Impact, model.CauseFixed:
		if st.Subject == "" {
			return "", nil
		}
	default:
		return "", usererr.New("use job-dead, unlocked, ours, absent, impact or cause-fixed", "%q is no kind of statement", st.Kind)
	}
	address, err := model.ParseAddress(st.Subject)
	if err != nil {
		return "", usererr.New("copy it from the matrix, in single quotes if it has a key", "%w", err)
	}
	if !slices.ContainsFunc(in.analysis().Rows, func(r model.Row) bool { return r.Address == address }) {
		return "", usererr.New("copy it from the matrix, in single quotes if it has a key", "the case has no resource %s", address)
	}
	return string(address), nil
}
