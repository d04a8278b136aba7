package casefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"tftriage/internal/model"
)

// recordKey marks a record, and holds its format version.
const recordKey = "tftriage_record"

// record is a file that holds one thing that was said or found after the collection.
type record struct {
	Version      int                 `json:"tftriage_record"`
	Statement    *model.Statement    `json:"statement,omitempty"`
	Rehearsal    *model.Rehearsal    `json:"rehearsal,omitempty"`
	Check        *model.Check        `json:"check,omitempty"`
	Verification *model.Verification `json:"verification,omitempty"`
	ApplyIn      model.ApplyIn       `json:"apply_in,omitempty"`
	// Plan is the file that a statement approves, and approved is that file once parsed.
	Plan     []byte `json:"plan,omitempty"`
	approved *model.Plan
}

// AddStatement stores what an operator vouches for.
func (s *Store) AddStatement(statement model.Statement) error {
	return s.add("statement", statement.At, record{Statement: &statement})
}

// AddApproval stores a statement that approves a plan, with a copy of the plan's
// file, saved or as JSON. The newest one becomes Case.Amended.
func (s *Store) AddApproval(statement model.Statement, planFile string) error {
	data, err := readPath(planFile)
	if err == nil {
		_, err = ParsePlan(data)
	}
	if err != nil {
		return unreadablePlan(planFile, err)
	}
	return s.add("statement", statement.At, record{Statement: &statement, Plan: data})
}

// AddRehearsal stores a rehearsal of the imports. The newest one counts.
func (s *Store) AddRehearsal(rehearsal model.Rehearsal) error {
	return s.add("rehearsal", rehearsal.At, record{Rehearsal: &rehearsal})
}

// AddCheck stores the result of gating a plan.
func (s *Store) AddCheck(check model.Check) error {
	return s.add("check", check.At, record{Check: &check})
}

// AddVerification stores the result of a verification. The newest one counts.
func (s *Store) AddVerification(verification model.Verification) error {
	return s.add("verification", verification.At, record{Verification: &verification})
}

// AddApplyIn stores where the recovery will be applied, until a later collection says otherwise.
func (s *Store) AddApplyIn(place model.ApplyIn, at time.Time) error {
	return s.add("apply-in", at, record{ApplyIn: place})
}

// add numbers the records, since their order matters and people's clocks differ.
func (s *Store) add(kind string, at time.Time, r record) error {
	r.Version = FormatVersion
	data, err := json.Marshal(r)
	if err != nil {
		return fmt.Errorf("encoding the %s: %w", kind, err)
	}
	var written string
	err = s.update(at, func(m *Manifest) error {
		existing, _ := os.ReadDir(s.path(recordsDir)) // none before the first
		name := fmt.Sprintf("%06d-%s.json", max(len(existing), len(m.Records))+1, kind)
		entry, err := s.write(path.Join(recordsDir, name), bytes.NewReader(append(data, '\n')), MaxDocument)
		if err != nil {
			return err
		}
		entry.At, written = at.UTC(), entry.Path
		m.Records = append(m.Records, entry)
		return nil
	})
	if err != nil && written != "" {
		// The user is told that it failed, so it must not count.
		_ = os.Remove(s.path(written))
	}
	return err
}

func parseRecord(text string) (*record, error) {
	var r record
	err := json.Unmarshal([]byte(text), &r)
	switch {
	case r.Version > FormatVersion:
		return nil, newerFormat(r.Version)
	case err != nil || r.Statement == nil && r.Rehearsal == nil && r.Check == nil && r.Verification == nil && r.ApplyIn == "":
		return nil, errors.New("it is not a record that tftriage wrote")
	case r.Plan != nil:
		r.approved, err = ParsePlan(r.Plan)
	}
	return &r, err
}

func (r *record) addTo(c *model.Case) {
	switch {
	case r.Statement != nil:
		c.Statements = append(c.Statements, *r.Statement)
		if r.Statement.Kind == model.Approved {
			c.Amended = r.approved // a withdrawal has no plan
		}
	case r.Check != nil:
		c.Checks = append(c.Checks, *r.Check)
	case r.Rehearsal != nil:
		c.Rehearsal = r.Rehearsal
	case r.Verification != nil:
		c.Verification = r.Verification
	}
}
