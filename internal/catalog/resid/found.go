package resid

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// answers indexes what the case holds for looked-up objects.
type answers struct {
	byQuestion map[model.Question]*model.Lookup
	// absent holds the keys of the IDs that Resource Manager does not have.
	absent map[string]bool
}

func (r *Resolver) answers() *answers {
	if r.lookedUp != nil {
		return r.lookedUp
	}
	r.lookedUp = &answers{byQuestion: map[model.Question]*model.Lookup{}, absent: map[string]bool{}}
	if reality := r.c.Reality; reality != nil {
		for i := range reality.Lookups {
			r.lookedUp.byQuestion[reality.Lookups[i].Question] = &reality.Lookups[i]
		}
		for _, miss := range reality.Misses {
			r.lookedUp.absent[Key(miss.ID)] = miss.Absent()
		}
	}
	return r.lookedUp
}

// found returns the live objects that may be the target's, oldest first, and a deleted one.
func (r *Resolver) found(t Target) (live []model.Found, deleted *model.Found) {
	answer, s := r.answers().byQuestion[t.Question], t.subject
	if answer == nil || answer.Problem != "" {
		return nil, nil
	}
	_, known := split(t.knownID)
	for _, f := range answer.Found {
		f.ID = r.spelled(f.ID)
		_, last := split(f.ID)
		switch {
		case !f.DeletedAt.IsZero():
			deleted = &f
		case !lookups[s.addr.Type()].twins:
			live = append(live, f)
		case known != "":
			if strings.EqualFold(known, last) {
				live = append(live, f)
			}
		case !s.taken(Key(f.ID)) && (!f.Renamed || r.mayHaveRun(s.addr)):
			live = append(live, f)
		}
	}
	slices.SortStableFunc(live, func(a, b model.Found) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return live, deleted
}

// findLookedUp is Find for an object outside Resource Manager.
func (r *Resolver) findLookedUp(t Target) Match {
	answer := r.answers().byQuestion[t.Question]
	if answer == nil || answer.Problem != "" {
		return r.findByHost(t, answer)
	}
	live, deleted := r.found(t)
	if len(live) == 0 {
		m := Match{Presence: model.Absent}
		if deleted != nil {
			m.SoftDeleted = &model.SoftDeleted{ID: deleted.ID, DeletedAt: deleted.DeletedAt, PurgeProtected: deleted.PurgeProtected}
			m.Recover = recoveryOf(t.Question)
		}
		return m
	}
	newest := live[len(live)-1]
	m := Match{Presence: model.Present, Resource: &model.Resource{ID: newest.ID, Via: model.ViaList, CreatedAt: newest.CreatedAt}}
	if t.knownID == "" && t.subject.toleratesTwins() {
		m.Twins = live
	}
	return m
}

// toleratesTwins reports whether the create succeeds although an object that fits it exists.
func (s *subject) toleratesTwins() bool {
	return lookups[s.addr.Type()].twins && s.text("prevent_duplicate_names") != "true" || s.text("use_existing") == "true"
}

// madeByOthers reports whether the log shows that the run did not make an object, and no statement claims it.
func (s *subject) madeByOthers(f model.Found) bool {
	const clockSkew = 5 * time.Minute
	c := s.r.c
	claimed := slices.ContainsFunc(c.Statements, func(st model.Statement) bool { return st.Kind == model.Ours && st.Subject == string(s.addr) })
	return c.Log != nil && !claimed && (!s.r.mayHaveRun(s.addr) || !f.CreatedAt.IsZero() && f.CreatedAt.Before(c.Context.StartedAt.Add(-clockSkew)))
}

// findByHost asks Resource Manager's answers, for when the service itself gave none. Resource Manager shows a vault's keys and
// secrets even through the vault's firewall. Its 404 for one of them is not trusted.
func (r *Resolver) findByHost(t Target, answer *model.Lookup) Match {
	if res := r.resources()[Key(t.AzureID)]; res != nil && !t.Hosted && t.Question.Kind != model.LookupCertificate {
		return Match{Presence: model.Present, Resource: res}
	}
	if r.answers().absent[Key(t.Host())] {
		return Match{Presence: model.Absent}
	}
	m := Match{Presence: model.PresenceUnknown}
	if answer != nil {
		m.Problem, m.Next = answer.Problem, answer.Next
	}
	return m
}

func recoveryOf(q model.Question) []string {
	if q.Kind == model.LookupObject {
		return []string{"az", "rest", "--method", "post", "--url", "https://graph.microsoft.com/v1.0/directory/deletedItems/" + q.Name + "/restore"}
	}
	return []string{"az", "keyvault", string(q.Kind), "recover", "--vault-name", q.In, "--name", q.Name}
}

// Removal returns the az command that removes a password or a blob. The ID is that of one of a match's
// twins, or of its resource. It returns nil for any other object, which is imported instead.
func (t Target) Removal(id string) []string {
	if q := t.Question; q.Kind == model.LookupBlob {
		container, blob, _ := strings.Cut(q.Name, "/")
		return []string{"az", "storage", "blob", "delete", "--account-name", q.In, "--container-name", container, "--name", blob}
	}
	holder := map[model.LookupKind]string{model.LookupApplicationPassword: "app", model.LookupPrincipalPassword: "sp"}[t.Question.Kind]
	if holder == "" {
		return nil
	}
	_, key := split(id)
	return []string{"az", "ad", holder, "credential", "delete", "--id", t.Question.Holder(), "--key-id", key}
}

// directoryAttribute returns an ID that Entra ID assigned to an object that the state lacks, or "".
func (r *Resolver) directoryAttribute(t Target, attribute string) string {
	if !t.Lookup || t.ImportID == "" || lookups[t.subject.addr.Type()].collection == "" {
		return ""
	}
	if attribute == "object_id" {
		_, id := split(t.ImportID)
		return id
	}
	if live, _ := r.found(t); len(live) == 1 && (attribute == "client_id" || attribute == "application_id") {
		return live[0].ClientID
	}
	return ""
}
