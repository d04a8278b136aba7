package importgen

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Judge says what a plan does to each object that it was asked to import. The plan is nil if planning failed.
func Judge(imports []model.Import, plan *model.Plan) []model.RehearsedImport {
	changes := map[model.Address]*model.Change{}
	if plan != nil {
		for i := range plan.Changes {
			if change := &plan.Changes[i]; change.ImportID != "" {
				changes[change.Address] = change
			}
		}
	}
	results := make([]model.RehearsedImport, len(imports))
	for i, imp := range imports {
		results[i] = judge(changes[imp.To])
		results[i].To, results[i].ID = imp.To, imp.ID
	}
	return results
}

// Unread returns, for each import that a plan would replace only because the import left some arguments empty, those arguments.
// Azure does not give back a password, and the provider does not read every value that it sent.
func Unread(plan *model.Plan) map[model.Address][]string {
	unread := map[model.Address][]string{}
	for _, change := range plan.Changes {
		read := func(path string) bool {
			return strings.Contains(path, ".") || !change.Before.Get(path).IsEmpty() || change.AfterUnknown.Get(path).Marked()
		}
		if change.ImportID != "" && len(change.ReplacePaths) > 0 && !slices.ContainsFunc(change.ReplacePaths, read) {
			unread[change.Address] = slices.Sorted(slices.Values(change.ReplacePaths))
		}
	}
	return unread
}

func judge(change *model.Change) (r model.RehearsedImport) {
	switch {
	case change == nil:
		r.Result = model.ImportFails
	case change.Action == model.NoOp:
		r.Result = model.ImportClean
	case change.Action == model.Update:
		r.Result, r.Attributes = model.ImportUpdates, updated(change)
	default:
		r.Result, r.Attributes = model.ImportReplaces, change.ReplacePaths
	}
	for _, path := range r.Attributes {
		if conflicts(change, path) {
			r.Conflicts = append(r.Conflicts, path)
		}
	}
	return r
}

func updated(change *model.Change) []string {
	names := change.Before.Changed(change.After)
	for name, unknown := range change.AfterUnknown.Members {
		if unknown.Marked() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// conflicts reports whether Azure holds a value for an attribute that the plan
// would overwrite or drop. These do not count: a value that the import left empty,
// false or 0, as it does for what it cannot read and for what a create had not
// set yet; a secret, which Azure masks; and a tag that a policy added.
func conflicts(change *model.Change, attribute string) bool {
	if attribute == "timeouts" || change.AfterUnknown.At(attribute).IsTrue() || change.AfterSensitive.At(attribute).IsTrue() {
		return false
	}
	wanted := map[string][]model.Value{}
	for path, leaf := range change.After.At(attribute).Leaves {
		wanted[unindexed(path)] = append(wanted[unindexed(path)], leaf)
	}
	var open []string
	for _, mask := range []model.Value{change.AfterUnknown, change.AfterSensitive} {
		for path, leaf := range mask.At(attribute).Leaves {
			if leaf.IsTrue() {
				open = append(open, unindexed(path))
			}
		}
	}
	for path, held := range change.Before.At(attribute).Leaves {
		path = unindexed(path)
		unset := held.IsEmpty() || held == "false" || held == "0"
		excused := attribute == "tags" && wanted[path] == nil || slices.ContainsFunc(open, func(p string) bool { return strings.HasPrefix(path, p) })
		if !unset && !excused && !slices.ContainsFunc(wanted[path], held.Same) {
			return true
		}
	}
	return false
}

// unindexed drops the indexes from a dotted path, since the members of a set have no order. The result ends in a dot, or is empty.
func unindexed(path string) string {
	var b strings.Builder
	for key := range strings.SplitSeq(path, ".") {
		if strings.Trim(key, "0123456789") != "" {
			b.WriteString(key + ".")
		}
	}
	return b.String()
}

// Outcome puts the result of a rehearsed import into words.
func Outcome(r model.RehearsedImport) string {
	attributes := strings.Join(r.Attributes, ", ")
	switch {
	case len(r.Ignored) > 0:
		condition := ", but only with " + IgnoreChanges(r.Ignored)
		r.Ignored = nil
		return Outcome(r) + condition
	case r.Result == model.ImportClean:
		return "clean"
	case r.Result == model.ImportFails:
		return "not imported by the plan"
	case r.Result == model.ImportReplaces && attributes == "":
		return "WOULD BE REPLACED"
	case r.Result == model.ImportReplaces:
		return "WOULD BE REPLACED, because of " + attributes
	case len(r.Conflicts) > 0:
		return "would update " + attributes + "; Azure holds another value for " + strings.Join(r.Conflicts, ", ")
	case attributes == "":
		return "would update only what the state marks as sensitive or empty"
	}
	return "would update " + attributes
}
