package collect

import "tftriage/internal/model"

// Phase is how far a source has got.
type Phase int

// The phases. Every source of a round is announced as Waiting, and ends as
// Done, Failed or Skipped.
const (
	Waiting Phase = iota
	Running
	Done
	Failed
	Skipped
)

func (p Phase) String() string {
	return [...]string{"waiting", "running", "done", "failed", "skipped"}[p]
}

// Progress is one source's change of phase. Calls never overlap. By the time
// of Done, the source's files are in CaseDir, which can be opened at any moment.
type Progress struct {
	CaseDir string
	Source  model.Source
	Phase   Phase
	// Detail is one line: what was found, or why not.
	Detail string
}

// Sources returns the sources of a round, in the order in which they are shown.
func Sources() []model.Source {
	return []model.Source{
		model.SourceContext, model.SourceConfig, model.SourcePlan, model.SourceLog,
		model.SourceState, model.SourceLock,
		model.SourceActivity, model.SourceGraph, model.SourceReality, model.SourceHealth,
		model.SourceRefresh, model.SourceReplan, model.SourceReverse,
	}
}
