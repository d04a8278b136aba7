package applylog

import (
	"cmp"
	"path"
	"strings"

	"tftriage/internal/base/lazy"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

var (
	// ownID finds the IDs that a provider gives as the failed resource's.
	ownID    = lazy.Regexp(`(?i)(?:resource\s*with\s*the\s*ID|\(\s*ResourceId)\s*\\?"([^"]+?)\\?"`)
	quotedID = lazy.Regexp(`(?i)["'](/subscriptions/[^"'\\]+)\\?["']`)
	// requestURL finds the ID in a request that got no answer.
	requestURL = lazy.Regexp(`(?:Put|Patch|Delete|Get)\s*"https://[^/"]+(/subscriptions/[^"?]+)\?`)
	// subjectID finds the IDs that Azure gives as the request's own.
	subjectID = lazy.Regexp(`(?:for resource|referenced by resource|existing resource with ID) '?(/subscriptions/[^\s"'\\]*[^\s"'\\.,])`)
)

// id returns the failed resource's ID, and never that of a lock, a policy or a permission's scope.
func (r *report) id() string {
	text, known := strings.ReplaceAll(r.lead(), softBreak, ""), r.importID
	if r.op != nil {
		known = r.op.ID
	}
	if r.guessed || r.ofImport || isProvisioner(text) {
		return known
	}
	if m := ownID().FindStringSubmatch(text); m != nil && !strings.Contains(m[1], "***") {
		return m[1]
	}
	if m := quotedID().FindStringSubmatch(text); m != nil && !strings.Contains(m[1], "***") {
		id := cause.Fold(m[1])
		inOwnWords := strings.Contains(r.own, `"`+id+`"`) && !r.says("between", "scope")
		if inOwnWords && r.isOfType(id) || r.isLockedScope(id) {
			return cmp.Or(known, m[1])
		}
	}
	if m := requestURL().FindStringSubmatch(text); m != nil && !strings.Contains(m[1], "***") {
		if id := cause.Fold(m[1]); r.isOfType(id) && r.fitsName(id) {
			return cmp.Or(known, m[1])
		}
	}
	return cmp.Or(known, r.idInAnswer(text))
}

// isOfType reports whether the resource type ends in the kind of object that a folded ID names.
func (r *report) isOfType(id string) bool {
	kind := strings.TrimSuffix(path.Base(path.Dir(id)), "s")
	return strings.HasSuffix(strings.ReplaceAll(r.address.Type(), "_", ""), kind)
}

// fitsName reports whether a folded ID ends in one of the names that the provider gives, if it gives any.
func (r *report) fitsName(id string) bool {
	names, _, _ := strings.Cut(r.own, `code="`)
	return !strings.Contains(names, `"`) || strings.Contains(names, `"`+path.Base(id)+`"`)
}

// isLockedScope reports whether a management lock refused the write to this ID,
// and not one to a parent, as the listing of a storage account's keys is.
func (r *report) isLockedScope(id string) bool {
	if !strings.Contains(r.folded, "thescope'"+id+"'cannotperform") {
		return false
	}
	return r.isOfType(id) || strings.Contains(id, "/providers/") && r.fitsName(id) && !r.isRead()
}

// idInAnswer returns the ID by which Azure's message calls the object of the
// request. Its type, and any name that the provider gives, must fit.
func (r *report) idInAnswer(text string) string {
	if r.cause == model.CauseForbidden {
		return ""
	}
	kind := r.address.Type()
	kind = kind[strings.LastIndexByte(kind, '_')+1:]
	for _, m := range subjectID().FindAllStringSubmatch(text, 4) {
		id := cause.Fold(m[1])
		if r.fitsName(id) && strings.Contains(id, "/providers/") && !strings.Contains(id, "***") && strings.Contains(path.Base(path.Dir(id)), kind) {
			return m[1]
		}
	}
	return ""
}
