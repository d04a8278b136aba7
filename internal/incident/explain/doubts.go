package explain

import (
	"fmt"
	"slices"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// maxDoubts bounds the reasons that name an address; the rest are counted.
const maxDoubts = 10

// listDoubts gives each reason why Azure may hold a change that the state lacks.
func (b *builder) listDoubts() {
	more := 0
	for _, p := range b.order {
		switch doubt := b.history[p].doubt(); {
		case doubt == "":
		case len(b.Doubts) < maxDoubts:
			b.Doubts = append(b.Doubts, string(p.address)+": "+doubt)
		default:
			more++
		}
	}
	if more > 0 {
		b.Doubts = append(b.Doubts, fmt.Sprintf("The same goes for %s.", text.Count(more, "more resource")))
	}
	for i := range b.log.Failures {
		if doubt := b.runDoubt(&b.log.Failures[i]); doubt != "" && !slices.Contains(b.Doubts, doubt) {
			b.Doubts = append(b.Doubts, doubt)
		}
	}
	if doubt := b.endDoubt(); doubt != "" {
		b.Doubts = append(b.Doubts, doubt)
	}
}

// doubt returns the first thing at an address that no later completion has settled.
// A later refusal settles nothing: what an earlier attempt wrote is still there.
func (h *history) doubt() string {
	if h.imported {
		return ""
	}
	settled := 0
	for _, o := range h.ops {
		if o.Outcome == model.Completed && o.Deposed == "" {
			settled = o.Attempt
		}
	}
	for _, f := range h.failures {
		switch {
		case f.Attempt < settled:
		case f.Stage == model.Accepted:
			return "Azure had accepted the request when the error came."
		case f.Cause == model.CauseAlreadyExists:
			return "it exists in Azure, outside the state."
		case f.Stage == "":
			return "the error does not show whether Azure took the request."
		}
	}
	if slices.ContainsFunc(h.ops, func(o *model.Operation) bool { return o.Outcome == model.InFlight && o.Attempt >= settled }) {
		return "it was in flight, and Azure carries on without Terraform."
	}
	return ""
}

func (b *builder) runDoubt(f *model.Failure) string {
	switch {
	case f.Address != "":
	case f.Cause == model.CauseStateNotSaved:
		return "The state was not saved, so it may lack everything that this run did."
	case f.Holder != nil && f.Holder.Operation != "OperationTypePlan" && !b.log.Succeeded:
		return "This attempt wrote nothing, but the run that holds the lock may have."
	case f.Cause == model.CauseAlreadyExists:
		return "An object exists in Azure, outside the state."
	case f.Cause.OfResource() && (f.Stage == "" || f.Stage == model.Accepted):
		return "An error that names no resource does not show that its request was refused."
	}
	return ""
}

func (b *builder) endDoubt() string {
	log := b.log
	killed := slices.ContainsFunc(log.Failures, func(f model.Failure) bool { return f.Cause == model.CauseInterrupted })
	switch {
	case log.Omitted > 0:
		return fmt.Sprintf("The log is too large to keep whole: %d of its operations and errors are left out.", log.Omitted)
	case log.Attempts == 0:
		return "The log holds no apply. It may be the wrong step's, or cut off."
	case killed && len(log.Operations) == 0:
		// The log reaches the job's end, and Terraform prints each operation before it starts it.
		return ""
	case !log.Ended:
		return "The log does not reach Terraform's own end. More may have started, and what completed may not have been saved."
	case log.Unfinished > 0 && !log.Succeeded && len(log.Operations) > 0:
		return "An earlier attempt did not reach Terraform's own end, so what it completed may not have been saved."
	}
	return ""
}
