package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/restype"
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
	for _, call := range b.log.Invocations {
		if call.Outcome != model.Completed && !b.log.Succeeded && len(b.Doubts) <= maxDoubts {
			b.Doubts = append(b.Doubts, call.Action+": the action did not complete, and may have done a part of its work.")
		}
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

// doubt returns the first reason to doubt an address that no later completed operation has settled. A later refusal settles
// nothing, since what an earlier attempt wrote is still there.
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
			return "the error does not show whether Azure accepted the request."
		case f.Stage == model.Refused:
			if doubt := h.doubtOfRefusal(f); doubt != "" {
				return doubt
			}
		}
	}
	if slices.ContainsFunc(h.ops, func(o *model.Operation) bool { return o.Outcome == model.InFlight && o.Attempt >= settled }) {
		return "its operation was still running, and Azure carries on without Terraform."
	}
	return ""
}

// doubtOfRefusal says why a refused create may still have made its object. The log's reader
// calls an error a refusal only where its words fit the first write of the create.
func (h *history) doubtOfRefusal(f *model.Failure) string {
	// A first write is refused at once. This allows for the provider's look-up before it, and its retries.
	const firstWriteWithin = time.Minute
	var op *model.Operation
	for _, o := range h.ops {
		if o.Attempt == f.Attempt && o.Slot == f.Slot && o.Outcome == model.Failed {
			op = o
		}
	}
	words := strings.TrimPrefix(cause.Fold(f.Message[:min(len(f.Message), 40)]), "error")
	creating := strings.HasPrefix(words, "creating") || strings.HasPrefix(words, "failedtocreate")
	if op != nil && op.Action != model.Create || op == nil && !creating {
		return ""
	}
	// A progress line shows that the create ran for long enough to lose a reply and try again.
	if creating && op != nil && op.Elapsed > 0 && cause.MayMeetOwnWrite(*f) {
		return "the provider repeats a write whose reply was lost, so the operation that was in the way may be its own first request."
	}
	// Only the first write can find that the name is not free.
	kind := restype.Of(f.Address, "")
	if kind.OneCall || f.Cause == model.CauseNameTaken || f.Cause == model.CauseSoftDeleted {
		return ""
	}
	if !kind.Known || kind.RepeatsCreate || cause.Of(f.Cause).ClearsItself || op != nil && op.Elapsed >= firstWriteWithin {
		return "creating this type takes several calls, and the one that Azure refused may not have been the first."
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
		return "One error names no resource, and does not show whether Azure accepted its request."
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
		return "The log holds no apply. It may be from another step, or cut short."
	case killed && len(log.Operations) == 0:
		// The log reaches the job's end, and Terraform prints each operation before it starts it.
		return ""
	case !log.Ended:
		return "The log stops before Terraform finished. More operations may have started, and the state may lack those that completed."
	case log.Unfinished > 0 && !log.Succeeded && len(log.Operations) > 0:
		return "An earlier attempt stopped before Terraform finished, so the state may lack what that attempt completed."
	}
	return ""
}
