package wording

import (
	"cmp"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
)

// ownerSteps find out whose an object is.
var ownerSteps = map[recovery.Action]stepWords{
	recovery.NameIdentity: {kind: model.StepCollect, runbook: "missing-evidence", more: func(s *draft) {
		maker, how := recovery.Maker(s.object), "set execution_identity to "+recovery.Maker(s.object)+" in the case's context.yaml"
		if s.Collected() {
			how = "run `" + s.self("diagnose", "--collect", "--identity", maker) + "`"
		}
		s.Question = s.whoMadeIt() + " Is that the identity that your pipeline runs as?"
		s.Text = s.Question + " If so, " + how + ". " + renameIfNot
	}},
	recovery.AskIfOurs: {kind: model.StepAsk, more: func(s *draft) {
		s.Question = s.whoMadeIt() + " Was that an earlier attempt to apply this stack?"
		if made := madeAt(s.object); !made.IsZero() && !s.Before(made) {
			s.Question = s.whoMadeIt() + " Was that an attempt to apply this stack?"
		}
		s.Text = s.Question
		s.mayRecord("If so", model.Ours, string(s.object.Address), "HOW YOU KNOW")
		s.add(renameIfNot)
	}},
	recovery.AskOwner: {kind: model.StepAsk, ask: "Is it yours, and does anything else manage it?", more: func(s *draft) {
		switch maker := recovery.Maker(s.object); {
		case maker == "" || s.RanAs(maker):
			s.Text = "Something else manages " + s.object.Label() + ". Ask the stack's owner about it."
		case facts.IsPerson(maker):
			s.Text = s.whoMadeIt() + " Ask them about it."
		default:
			s.Text = s.whoMadeIt() + " Ask the team that uses that identity."
		}
	}},
	recovery.RecordOurs: {kind: model.StepAsk, text: "If it is someone else's, give {object} another name in the configuration.", more: func(s *draft) {
		s.mayRecord("Only if it belongs to this stack", model.Ours, string(s.Address), "WHO CONFIRMED IT")
	}},
}

const renameIfNot = "If not, the object is someone else's, so give yours another name in the configuration."

// whoMadeIt says who created the step's objects, and when.
func (s *draft) whoMadeIt() string {
	var objectID string
	if w := s.object.FirstWrite(); w != nil {
		objectID = w.ObjectID
	}
	objects, when := fill("{objects}", s.because...), s.relativeToRun(madeAt(s.object))
	if maker := recovery.Maker(s.object); maker != "" {
		return s.identityName(maker, objectID) + " created " + objects + when + "."
	}
	return "Someone created " + objects + when + ", and nothing shows who."
}

// identityName names a caller at the start of a sentence.
func (s *draft) identityName(caller, objectID string) string {
	switch name := cmp.Or(s.Case.Reality.CallerName(caller), s.Case.Reality.CallerName(objectID)); {
	case facts.IsPerson(caller):
		return caller
	case s.RanAs(caller):
		return "Your pipeline's identity"
	case name != "":
		return "The identity " + name + " (" + caller + ")"
	}
	return "The identity " + caller
}

func madeAt(o *facts.Object) time.Time {
	if w := o.FirstWrite(); w != nil {
		return w.Start
	}
	return cmp.Or(o.Resource(), &model.Resource{}).CreatedAt
}

// relativeToRun returns words such as " 20 minutes before this run", with their leading space.
func (s *draft) relativeToRun(t time.Time) string {
	switch {
	case t.IsZero():
		return ""
	case s.Before(t):
		return " " + roughly(s.Start.Sub(t)) + " before this run"
	case s.Timing.After(t):
		return " " + roughly(t.Sub(s.End)) + " after this run"
	case s.Start.IsZero():
		return " at " + text.Instant(t)
	}
	return " at " + text.Clock(t) + ", during this run"
}

func roughly(d time.Duration) string {
	switch minutes := int(d.Round(time.Minute).Minutes()); {
	case minutes < 120:
		return text.Count(max(minutes, 1), "minute")
	case minutes < 48*60:
		return text.Count(minutes/60, "hour")
	default:
		return text.Count(minutes/(24*60), "day")
	}
}
