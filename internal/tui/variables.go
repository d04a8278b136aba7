package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// missingVariables names the variables without which the case has no fresh plan.
func (s *session) missingVariables() []string {
	var names []string
	if d := s.data.Diagnosis; d != nil {
		for _, gap := range slices.Concat(d.Needs, d.Gaps) {
			names = append(names, gap.Variables...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// askVariables asks for the value of each missing variable or, where none is known to be missing, for a name and a value.
func (s *session) askVariables() tea.Cmd {
	names := s.missingVariables()
	f := &form{
		title: "Enter variables for the plans", verb: "use them",
		intro: "What you type is hidden, and is used only for the plans that this session makes in a scratch copy.",
	}
	var name *field
	if len(names) == 0 {
		name = textField("Name", "", "The variable's name, without var. or TF_VAR_.")
		f.fields, names = []*field{name}, []string{"Value"}
	}
	for _, label := range names {
		value := textField(label, "", "Write a list or a map as you would for -var.")
		value.text.EchoMode = textinput.EchoPassword
		f.fields = append(f.fields, value)
	}
	f.submit = func() tea.Cmd {
		corrections := s.setup.corrections
		corrections.Variables = slices.Clone(corrections.Variables)
		for _, answer := range f.fields {
			key := answer.label
			if name != nil {
				key = name.value()
			}
			if key == "" || strings.ContainsAny(key, "= ") {
				return f.reject(name, "Give the variable's name alone.")
			}
			if answer != name && answer.text.Value() != "" {
				corrections.Variables = append(corrections.Variables, key+"="+answer.text.Value())
			}
		}
		s.back()
		s.setup.collectNext = s.data.Diagnosis != nil
		return s.setup.detect(corrections, false)
	}
	return s.ask(f)
}
