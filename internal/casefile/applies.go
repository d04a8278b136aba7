package casefile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
)

// Stack is what is known of the stack that a case is about. A zero field is not known.
type Stack struct {
	Target
	States []*model.State
	// Declares reports whether the configuration may hold an address.
	Declares func(model.Address) bool
}

// Target holds the settings that tell one environment's applies from another's.
type Target struct {
	Folder, BackendKey, Workspace string
	// BackendFiles and VarFiles hold the files' paths as the run gave them.
	BackendFiles, VarFiles []string
}

// TargetOf returns the target that a log's command lines show.
func TargetOf(log *model.ApplyLog) Target {
	t := Target{Folder: log.Settings.Dir, Workspace: log.Settings.Workspace}
	for _, setting := range log.Settings.BackendConfig {
		switch {
		case setting.Missing:
		case setting.File != "":
			t.BackendFiles = append(t.BackendFiles, setting.File)
		case setting.Name == "key":
			t.BackendKey = setting.Value
		}
	}
	for _, setting := range log.Settings.Variables {
		if setting.File != "" && !setting.Missing {
			t.VarFiles = append(t.VarFiles, setting.File)
		}
	}
	return t
}

// Contradicts reports whether the two targets are known to differ.
func (t Target) Contradicts(other Target) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	disjoint := func(a, b []string) bool { return lacksOne(a, b) && lacksOne(b, a) }
	return differ(t.BackendKey, other.BackendKey) || differ(t.Workspace, other.Workspace) || !samePath(t.Folder, other.Folder) ||
		disjoint(t.BackendFiles, other.BackendFiles) || disjoint(t.VarFiles, other.VarFiles)
}

func lacksOne(have, want []string) bool {
	return slices.ContainsFunc(want, func(w string) bool {
		return !slices.ContainsFunc(have, func(h string) bool { return samePath(h, w) })
	})
}

// samePath reports whether two paths can be one. A log's is relative to a folder that it does not name.
func samePath(a, b string) bool {
	clean := func(p string) string { return strings.TrimSuffix(path.Clean("/"+strings.ReplaceAll(p, `\`, "/")), "/") }
	a, b = clean(a), clean(b)
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// apply is one apply of a log, and how it compares with the stack.
type apply struct {
	*model.ApplyLog
	// recorded is true where the state has more of its IDs than it contradicts.
	recorded bool
	foreign  bool
	// shared is true where its file holds other applies too.
	shared bool
	// undeclared is true where the configuration has none of what it wrote.
	undeclared bool
}

func (a apply) failed() bool { return a.Attempts > 0 && !a.Succeeded }

// OwnLog joins the applies that belong to the stack, as attempts in the order
// given, and returns the others. A job often applies several environments or
// stacks, and what one of them created must never be imported into another.
// If none belongs, it keeps the last that failed, and the analysis says that the log does not fit.
func OwnLog(logs []*model.ApplyLog, stack Stack) (own *model.ApplyLog, others []*model.ApplyLog) {
	var all []apply
	for _, log := range logs {
		for _, each := range log.Each() {
			all = append(all, apply{ApplyLog: each, shared: len(log.Applies) > 1})
		}
	}
	if len(all) == 0 {
		return nil, nil
	} else if len(all) == 1 {
		return all[0].ApplyLog, nil
	}
	stack.compare(all)
	chosen := choose(all)
	var kept []*model.ApplyLog
	for i, a := range all {
		if i == chosen || isAttemptAt(all[chosen], a, i < chosen) {
			kept = append(kept, a.ApplyLog)
		} else if a.Attempts > 0 {
			others = append(others, a.ApplyLog)
		}
	}
	if kept = withoutRivalPlans(kept); len(kept) == 1 {
		return kept[0], others
	}
	return applylog.Join(kept...), others
}

// compare tests each apply against the states, the settings and the configuration.
func (s Stack) compare(all []apply) {
	recorded := map[model.Address][]string{}
	for _, state := range s.States {
		for _, obj := range cmp.Or(state, &model.State{}).Objects {
			recorded[obj.Address] = append(recorded[obj.Address], strings.ToLower(obj.ID))
		}
	}
	// settled holds the objects that an earlier, finished apply of this log recorded in this state.
	settled := map[model.Address]bool{}
	for i := range all {
		a := &all[i]
		same, different, seen := 0, 0, idsOf(a.ApplyLog)
		for address, id := range seen {
			if ids := recorded[address]; slices.Contains(ids, strings.ToLower(id)) {
				same++
				settled[address] = settled[address] || a.Succeeded
			} else if len(ids) > 0 || a.Succeeded && len(recorded) > 0 {
				different++
			}
		}
		a.recorded, a.undeclared = same > different, !s.MayHold(a.ApplyLog)
		// An apply that is alone in its file and shows no ID may be an earlier attempt, from before a resource was renamed.
		otherStack := a.undeclared && (a.shared || len(seen) > 0)
		a.foreign = !a.recorded && (different > same || otherStack || createsAgain(a.ApplyLog, settled) || s.Contradicts(TargetOf(a.ApplyLog)))
	}
}

// MayHold reports whether the configuration declares any of what an apply created or updated.
func (s Stack) MayHold(log *model.ApplyLog) bool {
	written := slices.DeleteFunc(slices.Clone(log.Operations), func(op model.Operation) bool { return op.Action == model.Delete })
	return s.Declares == nil || len(written) == 0 || slices.ContainsFunc(written, func(op model.Operation) bool { return s.Declares(op.Address) })
}

// idsOf returns the ID that a log last shows at each address, unless it went on to delete the object.
func idsOf(log *model.ApplyLog) map[model.Address]string {
	ids := map[model.Address]string{}
	for _, obj := range log.Refreshed {
		ids[obj.Address] = obj.ID
	}
	for _, op := range log.Operations {
		if op.Action == model.Delete && op.Outcome == model.Completed && op.Deposed == "" {
			delete(ids, op.Address)
		} else if op.ID != "" && op.Deposed == "" {
			ids[op.Address] = op.ID
		}
	}
	for address, id := range ids {
		if id == "" || strings.Contains(id, "***") {
			delete(ids, address)
		}
	}
	return ids
}

// createsAgain reports whether a log creates, without replacing it, an object that is already settled in the state.
func createsAgain(log *model.ApplyLog, settled map[model.Address]bool) bool {
	replaced := map[model.Address]bool{}
	for _, op := range log.Operations {
		replaced[op.Address] = replaced[op.Address] || op.Action == model.Delete
	}
	return slices.ContainsFunc(log.Operations, func(op model.Operation) bool {
		return op.Action == model.Create && settled[op.Address] && !replaced[op.Address]
	})
}

// choose returns the index of the apply that the case is about.
func choose(all []apply) int {
	for _, fits := range []func(apply) bool{
		func(a apply) bool { return a.failed() && a.recorded },
		func(a apply) bool { return a.failed() && !a.foreign && !a.undeclared },
		func(a apply) bool { return a.failed() && !a.foreign },
		func(a apply) bool { return a.Attempts > 0 && a.recorded },
		func(a apply) bool { return a.Attempts > 0 && !a.foreign },
		apply.failed,
		func(a apply) bool { return a.Attempts > 0 },
	} {
		for i, a := range slices.Backward(all) {
			if fits(a) {
				return i
			}
		}
	}
	return len(all) - 1
}

// isAttemptAt reports whether a is another attempt at the chosen apply, or the job that planned it.
func isAttemptAt(chosen, a apply, earlier bool) bool {
	switch {
	case a.foreign, !a.recorded && TargetOf(chosen.ApplyLog).Contradicts(TargetOf(a.ApplyLog)):
		return false
	case a.Succeeded:
		// An apply that finished before the failure was another change.
		return !earlier && (a.recorded || shareAnAddress(a.ApplyLog, chosen.ApplyLog))
	}
	// The lock keeps two applies of one state from writing at the same time.
	start, end := writing(a.ApplyLog)
	chosenStart, chosenEnd := writing(chosen.ApplyLog)
	return a.recorded || start >= chosenEnd || chosenStart >= end || start == chosenStart && end == chosenEnd
}

// writing returns when a log's first and last operations started, in Unix nanoseconds; zero if it has no times.
func writing(log *model.ApplyLog) (start, end int64) {
	if ops := log.Operations; len(ops) > 0 && !ops[0].Start.IsZero() {
		return ops[0].Start.UnixNano(), max(ops[len(ops)-1].Start.UnixNano(), ops[len(ops)-1].End.UnixNano())
	}
	return 0, 0
}

func shareAnAddress(a, b *model.ApplyLog) bool {
	touched := map[model.Address]bool{}
	for _, op := range a.Operations {
		touched[op.Address] = true
	}
	return slices.ContainsFunc(b.Operations, func(op model.Operation) bool { return touched[op.Address] })
}

// withoutRivalPlans drops the plan jobs' logs if they planned different environments, since nothing shows which plan was
// applied.
func withoutRivalPlans(logs []*model.ApplyLog) []*model.ApplyLog {
	planOnly := func(log *model.ApplyLog) bool { return log.Attempts == 0 }
	plans := slices.DeleteFunc(slices.Clone(logs), func(log *model.ApplyLog) bool { return !planOnly(log) })
	rivals := slices.ContainsFunc(plans, func(log *model.ApplyLog) bool { return TargetOf(log).Contradicts(TargetOf(plans[0])) })
	if rivals && len(plans) < len(logs) {
		return slices.DeleteFunc(logs, planOnly)
	}
	return logs
}
