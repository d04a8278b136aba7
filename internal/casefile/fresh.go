package casefile

import (
	"fmt"
	"slices"

	"tftriage/internal/model"
)

// perishable reports whether evidence in a role describes the present, which a later attempt outdates.
func perishable(role string) bool {
	return slices.Contains([]string{RoleState, RoleLock, RoleResources, RoleHealth, RoleRefresh, RoleReplan, RoleReverse}, role)
}

func (l *loader) addListed(m *Manifest) {
	newest := map[string]int{}
	for i := range m.Rounds {
		round := &m.Rounds[i]
		for _, source := range round.attempted() {
			l.attempts[source] = round
		}
		latest := map[string]*file{}
		for j := range round.Files {
			f := l.addEntry(&round.Files[j], usualRole(round.Files[j].Name), max(round.Number, 1))
			if earlier := latest[f.entry.Name]; earlier != nil {
				earlier.Role = RoleSuperseded
			}
			latest[f.entry.Name], newest[f.Role] = f, f.round
		}
	}
	for _, f := range l.files {
		if f.Role != "" && f.round < newest[f.Role] {
			f.Role = RoleSuperseded
		}
	}
	l.withholdStale()
	for i := range m.Records {
		l.addEntry(&m.Records[i], RoleRecord, 0)
	}
}

func (l *loader) addEntry(e *FileEntry, role string, round int) *file {
	f := &file{File: model.File{Path: e.Path, Role: role, SHA256: e.SHA256, Origin: e.Origin, At: e.At}, entry: e, round: round}
	l.files = append(l.files, f)
	return f
}

// attempted returns the sources that a round asked for, stored or failed at.
func (r *RoundEntry) attempted() []model.Source {
	sources := slices.Clone(r.Asked)
	for _, f := range r.Files {
		role := usualRole(f.Name)
		if role != RoleStateAtStart && role != RoleVersions && role != RoleErrored {
			sources = append(sources, sourceOf(role))
		}
		if role == RoleResources {
			sources = append(sources, model.SourceGraph)
		}
	}
	for _, gap := range r.Failures {
		sources = append(sources, gap.Source)
	}
	if slices.Contains(sources, model.SourceReality) {
		sources = append(sources, model.SourceLookup)
	}
	return sources
}

func (r *RoundEntry) failed(source model.Source) bool {
	return slices.ContainsFunc(r.Failures, func(g model.Gap) bool { return g.Source == source })
}

// withholdStale sets aside evidence that a later round tried to read again, and plans that were made on an older state.
func (l *loader) withholdStale() {
	// stateIn holds the digest of the state that was current in each round.
	stateIn, current := map[int]string{}, ""
	for _, round := range l.manifest.Rounds {
		for _, f := range round.Files {
			if f.Name == StateFile {
				current = f.SHA256
			}
		}
		stateIn[round.Number] = current
	}
	for _, f := range l.files {
		if !perishable(f.Role) {
			continue
		}
		source, why := sourceOf(f.Role), ""
		switch attempt := l.attempts[source]; {
		case f.round < attempt.Number && attempt.failed(source):
			f.Role = RoleSuperseded
		case f.round < attempt.Number:
			why = fmt.Sprintf("round %d tried to read it again, and did not finish", attempt.Number)
		case kindOfRole(f.Role) == kindPlan && stateIn[f.round] != current:
			why = "the state has changed since"
		}
		if why != "" {
			f.Role = RoleSuperseded
			l.gap(model.Gap{Source: source, File: f.Path, Cause: f.Path + " is out of date: " + why, Next: "collect again"})
		}
	}
}

// outdated sets aside a file that a person added, if it describes the present
// in the given role and a round has tried to get that since.
func (l *loader) outdated(f *file, role string) bool {
	source := sourceOf(role)
	attempt := l.attempts[source]
	if f.collected() || attempt == nil || !perishable(role) || !slices.Contains(attempt.Found, foundAs(f.Path, f.SHA256)) {
		return false
	}
	f.Role = RoleSuperseded
	if !slices.ContainsFunc(l.files, func(other *file) bool { return other.collected() && other.Role == role }) {
		l.gap(model.Gap{
			Source: source, File: f.Path, Cause: fmt.Sprintf("%s is out of date: it was added before round %d", f.Path, attempt.Number),
			Next: "get it again, and add it under a new name",
		})
	}
	return true
}

// addFailures adds a gap for each source whose newest read failed, unless a person has since supplied that source.
func (l *loader) addFailures() {
	if l.manifest == nil {
		return
	}
	for i, round := range l.manifest.Rounds {
		for _, gap := range round.Failures {
			standing := gap.Source == "" && i == len(l.manifest.Rounds)-1 || gap.Source != "" && l.attempts[gap.Source].Number == round.Number
			supplied := slices.ContainsFunc(l.files, func(f *file) bool {
				return f.entry == nil && gap.Source != "" && model.Source(f.Role) == gap.Source
			})
			if standing && (!supplied || gap.Damaged) {
				l.gap(gap)
			}
		}
	}
}
