package sweep

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
)

// Incident is everything that was drawn for one failed apply.
type Incident struct {
	Name   string  `json:"name"`
	Recipe Recipe  `json:"recipe"`
	Breaks []Break `json:"breaks"`
	Acts   []Act   `json:"acts,omitempty"`
	Lacks  []Lack  `json:"lacks,omitempty"`
	// Frozen is true where the pipeline runs `tftriage freeze` before each apply.
	Frozen bool `json:"frozen,omitempty"`
}

func (in Incident) String() string {
	text := fmt.Sprintf("%s; %v", in.Recipe, in.Breaks)
	if len(in.Acts) > 0 {
		text += fmt.Sprintf("; others %v", in.Acts)
	}
	if len(in.Lacks) > 0 {
		text += fmt.Sprintf("; without %v", in.Lacks)
	}
	if in.Frozen {
		text += "; frozen"
	}
	return text
}

// features names what the incident has, for the figures by kind.
func (in Incident) features() (names []string) {
	if in.Recipe.Mode != "" {
		names = append(names, "mode: "+string(in.Recipe.Mode))
	}
	names = append(names, fmt.Sprint("frozen context: ", in.Frozen))
	for _, b := range in.Breaks {
		names = append(names, "fault: "+string(b.Way))
	}
	for _, a := range in.Acts {
		names = append(names, "others: "+string(a.Deed))
	}
	for _, lack := range in.Lacks {
		names = append(names, "without: "+string(lack))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func drawIncident(r *rand.Rand, name string, recipe Recipe, p *prepared) Incident {
	in := Incident{Name: name, Recipe: recipe}
	for range oneOf(r, 1, 1, 1, 2) {
		in.Breaks = append(in.Breaks, drawBreak(r, p))
	}
	for range oneOf(r, 0, 0, 0, 1, 1, 2) {
		act := Act{Deed: oneOf(r, Edit, Edit, SetBack, Delete, Restore, TakeName, AddChild, Retry, Merge, ApplyBranch), When: After, Pick: r.IntN(1000)}
		if !slices.Contains([]Deed{Retry, Merge, ApplyBranch, SetBack}, act.Deed) {
			act.When = oneOf(r, Before, During, After, After)
		}
		in.Acts = append(in.Acts, act)
	}
	for range oneOf(r, 0, 1, 1, 1, 2, 2) {
		lack := oneOf(r, SavedPlan, SavedPlan, SavedPlan, SavedPlan, PrintedPlan, Log, LogEnd, TextLog, ErroredState, LateEvents, LateEvents, EventAccess, ReadAccess, Quota)
		if !slices.Contains(in.Lacks, lack) {
			in.Lacks = append(in.Lacks, lack)
		}
	}
	in.Frozen = r.IntN(4) == 0
	return in
}

func drawBreak(r *rand.Rand, p *prepared) Break {
	if p.ScriptRuns > 0 && r.IntN(4) == 0 {
		return Break{Way: ScriptFails}
	}
	read := r.IntN(5) == 0
	calls := slices.DeleteFunc(slices.Clone(p.Calls), func(c Call) bool { return c.Read != read })
	if len(calls) == 0 {
		calls = p.Calls
	}
	at := oneOf(r, calls...)
	switch {
	case at.Read && at.Method == http.MethodGet:
		return Break{oneOf(r, Refused, Killed, TokenExpired, ReadLags), at}
	case at.Read:
		return Break{oneOf(r, Refused, Killed), at}
	}
	ways := []Way{Refused, Busy, ReplyLost, PollFails, Killed, Cancelled, EndsFailed, StillRunning, TimedOut, StateUnsaved}
	if at.Method != http.MethodDelete && at.Method != http.MethodPost {
		ways = append(ways, Denied)
	}
	return Break{oneOf(r, ways...), at}
}
