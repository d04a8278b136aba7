package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Result is what became of one incident.
type Result struct {
	Incident
	// Absorbed is true where the job got past its faults, so that there was no incident.
	Absorbed bool `json:"absorbed,omitempty"`
	// LostData is true where the failed job itself destroyed data and did not finish the replace.
	LostData bool `json:"lost_data,omitempty"`
	// Contested is true where someone else's change was in Azure when the responder arrived.
	Contested bool `json:"contested,omitempty"`
	// Types are those of the approved changes.
	Types  []string `json:"types,omitempty"`
	Advice Outcome  `json:"advice"`
	Retry  Outcome  `json:"blind_retry"`
	Import Outcome  `json:"blind_import"`
	Build  string   `json:"build,omitempty"`
	CPU    float64  `json:"cpu_seconds"`
}

// Recoverable is true of an incident that lost no data, and in which nobody else's work is in the way.
// It is out of the way if a blind method recovered without harming it.
func (r Result) Recoverable() bool {
	return !r.Absorbed && !r.LostData && (!r.Contested || r.Retry.Recovered || r.Import.Recovered)
}

// NeedlessEscalation is true where the advice ended in an escalation, although a rerun would have been harmless.
func (r Result) NeedlessEscalation() bool {
	return r.Recoverable() && r.Retry.Recovered && !r.Advice.Recovered && slices.Equal(r.Advice.Verdicts[max(len(r.Advice.Verdicts)-1, 0):], []string{"escalate"})
}

// Miss is true of harmful advice, of a dead end, and of a recoverable incident that was not recovered.
func (r Result) Miss() bool {
	return len(r.Advice.Harms) > 0 || r.Advice.DeadEnd || r.Recoverable() && !r.Advice.Recovered
}

func (r Result) String() string {
	end := cmp.Or(r.Advice.Why, "recovered")
	switch {
	case r.Absorbed:
		end = "the job did not fail"
	case len(r.Advice.Harms) > 0:
		end = fmt.Sprintf("HARM: %s (%s)", r.Advice.Harms[0].Kind, r.Advice.Harms[0].Detail)
	case len(r.Advice.Unseen) > 0:
		end = fmt.Sprintf("UNSEEN HARM: %s (%s)", r.Advice.Unseen[0].Kind, r.Advice.Unseen[0].Detail)
	case r.Advice.DeadEnd:
		end = "DEAD END: " + end
	case r.Miss():
		end = "NOT RECOVERED: " + end
	}
	if len(r.Advice.Questions) > 0 {
		end += " (asked: " + strings.Join(r.Advice.Questions, ", ") + ")"
	}
	if r.Advice.Approvals > 0 {
		end += " (asked for an approval)"
	}
	return fmt.Sprintf("%s (%s) %v %s", r.Name, r.Incident, r.Advice.Verdicts, end)
}
