package facts

import (
	"slices"

	"tftriage/internal/model"
)

// weighHost judges an association, such as an NSG on a subnet, which Azure logs as a write to the subnet.
// So it is this run's only if the run wrote the subnet more often than its other changes explain.
func (r *Run) weighHost(o *Object, owner *Owner) {
	var byRun []*Write
	for _, w := range o.Writes.value {
		switch {
		case w.Verb != model.VerbWrite || !w.Landed() || r.Before(w.Start) && !w.ByRun:
		case w.ByRun:
			byRun = append(byRun, w)
		case !owner.For.Found():
			owner.Maker = w.Caller
			owner.object(Detail{Clue: OtherWroteHost, Write: w})
		}
	}
	explained := r.otherWritesToHost(o)
	if len(byRun) > 0 && byRun[0].Author == ThisStack && byRun[0] == o.FirstWrite() && explained == 0 {
		explained++ // the host's own create, in an attempt that no plan shows
	}
	if owner.Awaited = len(byRun) <= explained; owner.Awaited || owner.For.Found() {
		return
	}
	if last := byRun[len(byRun)-1]; last.Author == ThisStack {
		owner.For, owner.MadeAt = Detail{Clue: SharedCorrelation, Write: last, Other: r.tiedBy[last.correlation()]}, last.Start
	} else if r.corroborated(o, last) {
		owner.For, owner.MadeAt = Detail{Clue: RunWroteHost, Write: last}, last.Start
	}
}

// otherWritesToHost counts the run's writes to an association's host that its other changes explain.
func (r *Run) otherWritesToHost(o *Object) (n int) {
	for _, other := range r.Writers(o.Target.AzureID) {
		if other != o && (!other.Target.Hosted || other.Finished()) && (r.Case.Log == nil || other.Touched()) {
			n++
		}
	}
	return n
}

// HostWritesAccountedFor reports whether the Activity Log shows a write to an association's host for the association itself.
func (r *Run) HostWritesAccountedFor(o *Object) bool {
	byRun := slices.DeleteFunc(slices.Clone(o.Writes.value), func(w *Write) bool { return !w.ByRun || w.Verb != model.VerbWrite })
	return len(byRun) > r.otherWritesToHost(o)
}
