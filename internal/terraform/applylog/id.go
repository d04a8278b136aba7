package applylog

import (
	"cmp"
	"path"
	"strings"

	"tftriage/internal/cause"
	"tftriage/internal/model"
)

var (
	// ownID finds the IDs that a provider gives as the failed resource's.
	ownID    = lazyPattern(`(?i)(?:resource\s*with\s*the\s*ID|\(\s*ResourceId)\s*\\?"([^"]+?)\\?"`)
	quotedID = lazyPattern(`(?i)["'](/subscriptions/[^"'\\]+)\\?["']`)
	// subjectID finds the IDs that Azure gives as the request's own.
	subjectID = lazyPattern(`(?:for resource|referenced by resource|existing resource with ID) '?(/subscriptions/[^\s"'\\]*[^\s"'\\.,])`)
)

// id returns the failed resource's ID, and never that of a lock, a policy or a permission's scope.
func (r *report) id() string {
	text, known := strings.ReplaceAll(r.lead(), softBreak, ""), ""
	if r.op != nil {
		known = r.op.ID
	}
	if r.guessed || isProvisioner(text) {
		return known
	}
	if m := ownID().FindStringSubmatch(text); m != nil && !strings.Contains(m[1], "***") {
		return m[1]
	}
	if m := quotedID().FindStringSubmatch(text); m != nil && !strings.Contains(m[1], "***") {
		id := cause.Fold(m[1])
		inOwnWords := strings.Contains(r.own, `"`+id+`"`) && !r.says("between", "scope")
		kind := strings.TrimSuffix(path.Base(path.Dir(id)), "s")
		if inOwnWords && strings.HasSuffix(strings.ReplaceAll(r.address.Type(), "_", ""), kind) ||
			strings.Contains(r.folded, "thescope'"+id+"'cannotperform") {
			return cmp.Or(known, m[1])
		}
	}
	return cmp.Or(known, r.idInAnswer(text))
}

// idInAnswer returns the ID by which Azure's message calls the object of the
// request. Its type, and any name that the provider gives, must fit.
func (r *report) idInAnswer(text string) string {
	if r.cause == model.CauseForbidden {
		return ""
	}
	names, _, _ := strings.Cut(r.own, `code="`)
	kind := r.address.Type()
	kind = kind[strings.LastIndexByte(kind, '_')+1:]
	for _, m := range subjectID().FindAllStringSubmatch(text, 4) {
		id := cause.Fold(m[1])
		named := !strings.Contains(names, `"`) || strings.Contains(names, `"`+path.Base(id)+`"`)
		if named && strings.Contains(id, "/providers/") && !strings.Contains(id, "***") && strings.Contains(path.Base(path.Dir(id)), kind) {
			return m[1]
		}
	}
	return ""
}
