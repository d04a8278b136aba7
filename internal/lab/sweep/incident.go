package sweep

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"net/http"
	"path"
	"slices"
	"strings"

	"tftriage/internal/lab/standin"
)

// Way is how the apply breaks at a write.
type Way string

// The ways.
const (
	Refused      Way = "refused"
	ReplyLost    Way = "reply-lost"
	Killed       Way = "killed"
	EndsFailed   Way = "ends-failed"
	StillRunning Way = "still-running"
	StateUnsaved Way = "state-unsaved"
)

func ways() []Way { return []Way{Refused, ReplyLost, Killed, EndsFailed, StillRunning, StateUnsaved} }

// Crossing is a second trouble, on top of the break.
type Crossing string

// The crossings.
const (
	ForeignOwner Crossing = "foreign-owner"
	SecondWriter Crossing = "second-writer"
	Lagging      Crossing = "lag"
	Forbidden    Crossing = "403"
	Throttled    Crossing = "429"
)

func crossings() []Crossing {
	return []Crossing{ForeignOwner, SecondWriter, Lagging, Forbidden, Throttled}
}

// Incident is one break of one stack's apply.
type Incident struct {
	Name     string   `json:"name"`
	Stack    string   `json:"stack"`
	Way      Way      `json:"way"`
	Crossing Crossing `json:"crossing,omitempty"`

	stack *prepared
	at    write
	// chance is the incident's own random number.
	chance uint64
}

func newIncident(p *prepared, at write, way Way, crossing Crossing, seed uint64) Incident {
	name := fmt.Sprintf("%s_%s-%s", p.Name, strings.ToLower(at.Method), path.Base(cmp.Or(at.Match, at.Type)))
	if at.Skip > 0 {
		name += fmt.Sprintf("-again%d", at.Skip)
	}
	name = strings.TrimSuffix(fmt.Sprintf("%s_%s_%s", name, way, crossing), "_")
	hash := fnv.New64a()
	fmt.Fprint(hash, name, seed, name)
	return Incident{Name: name, Stack: p.Name, Way: way, Crossing: crossing, stack: p, at: at, chance: hash.Sum64() >> 8}
}

// enumerate gives every write of every stack in every way and, for each stack, way and crossing,
// one write more. The order is shuffled, so that any prefix is a fair sample.
func enumerate(stacks []*prepared, seed uint64) []Incident {
	byChance := func(a, b Incident) int { return cmp.Compare(a.chance, b.chance) }
	var all []Incident
	for _, p := range stacks {
		for _, way := range ways() {
			atEveryWrite := func(crossing Crossing) (incidents []Incident) {
				for _, at := range p.Writes {
					incidents = append(incidents, newIncident(p, at, way, crossing, seed))
				}
				return incidents
			}
			all = append(all, atEveryWrite("")...)
			for _, crossing := range crossings() {
				all = append(all, slices.MinFunc(atEveryWrite(crossing), byChance))
			}
		}
	}
	const shuffle = 1_000_003 // the crossed incidents were picked for their small numbers
	slices.SortStableFunc(all, func(a, b Incident) int { return cmp.Compare(a.chance%shuffle, b.chance%shuffle) })
	return all
}

func pick[T any](in Incident, among ...T) T { return among[in.chance%uint64(len(among))] }

// outwaits is true of a delete that ends Failed. The provider does not notice: it waits for the
// object to vanish until the job is cancelled, and so the log names no cause that could be fixed.
func (in Incident) outwaits() bool { return in.Way == EndsFailed && in.at.Method == http.MethodDelete }

// faults gives the fault that breaks the apply, and those that stay in force until their cause is fixed.
func (in Incident) faults(l *standin.Lab) (breaking standin.Fault, standing []standin.Fault) {
	f := standin.Fault{Method: in.at.Method, Match: in.at.Match, Type: in.at.Type, Caller: standin.Pipeline}
	switch in.Way {
	case Refused:
		if f.Kind = pick(in, standin.Refuse, standin.Policy, standin.Conflict); f.Kind == standin.Policy && f.Method == http.MethodDelete {
			f.Kind = standin.Refuse
		}
		if f.Kind != standin.Conflict {
			standing = []standin.Fault{f}
		}
	case ReplyLost:
		f.Kind = pick(in, standin.LoseReply, standin.FailPoll)
	case Killed:
		f.Kind = standin.Hang
	case EndsFailed:
		f.Kind = standin.EndFailed
		if !in.outwaits() {
			standing = []standin.Fault{f}
		}
	case StillRunning:
		f.Kind = standin.Abandon
	case StateUnsaved:
		standing = []standin.Fault{{Kind: standin.StateNotSaved, Caller: standin.Pipeline}}
		f.Kind, f.Then = standin.Watch, func() { l.Inject(standing...) }
	}
	f.Skip = in.at.Skip
	return f, standing
}
