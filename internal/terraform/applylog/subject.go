package applylog

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// subject returns the provider's words for what it was working on, up to that object's name.
func (r *report) subject() string {
	if end := strings.IndexAny(r.words, `"(:`); end >= 0 {
		return r.words[:end]
	}
	return r.words
}

// speaksOf reports whether the error's subject is an object of the resource type.
func (r *report) speaksOf(kind string) bool { return isNameOf(r.subject(), kind) }

// isNameOf reports whether folded words end in the name of the resource type.
func isNameOf(subject, kind string) bool {
	words := strings.Split(kind, "_")
	subject = strings.TrimSuffix(strings.TrimSuffix(subject, "address"), "service")
	last := words[len(words)-1]
	// A short last word, as in "Key Vault" for a key or "Subnet" for a net, must end the subject.
	return len(words) > 1 && (strings.HasSuffix(subject, last) || len(words) > 2 && strings.Contains(subject, words[len(words)-2]+last))
}

// speaksOfParent reports whether the subject is what the type's name starts with, as a subnet is to its associations.
func (r *report) speaksOfParent(kind string) bool {
	words := strings.Split(kind, "_")
	for n := 2; n < len(words); n++ {
		if strings.HasSuffix(r.subject(), strings.Join(words[1:n], "")) {
			return true
		}
	}
	return r.says("parent")
}

// isPartOfOwn reports whether the subject is a part of the resource, as in "Backup Settings for Web App".
func (r *report) isPartOfOwn() bool {
	subject, _, _ := strings.Cut(r.spacedSubject(), " with ")
	at := max(strings.LastIndex(subject, " for "), strings.LastIndex(subject, " to "))
	// "Failed to create Subnet" has no part in it.
	if at < 0 || strings.HasSuffix(subject[:at], "failed") || strings.HasSuffix(subject[:at], "unable") {
		return false
	}
	return isNameOf(squeeze(subject[at:]), r.address.Type())
}

// stageOfLaterStep recognises the writes that follow the main one, such as "updating `blob_properties`" in a create. The
// object then exists, however that write ended. If the words only suggest such a step, it returns "" and true.
func (r *report) stageOfLaterStep() (stage model.Stage, decided bool) {
	switch {
	case r.op != nil && r.op.Action == model.Delete && r.startsWith("purging"):
		return model.Accepted, true
	case r.op == nil || r.op.Action != model.Create:
		return "", false
	}
	part := r.isPartOfOwn()
	adjusts := r.startsWith("setting", "enabling", "disabling", "configuring", "whileenabling", "whilesetting")
	if r.says("aftercreating") || (adjusts || r.startsWith("updating", "update")) && (part || strings.Contains(r.subject(), "`")) {
		return model.Accepted, true
	}
	return "", part || adjusts && !r.speaksOf(r.address.Type()) || r.startsWith("deleting", "couldnotpatch", "failedtopatch")
}

// namesTheMainWrite reports whether the words are "creating" and the object's own kind, with no part of it named.
func (r *report) namesTheMainWrite(kind string) bool {
	verbs := []string{"creating/updating", "creating", "failedtocreate/update", "failedtocreate", "couldnotcreate", "cannotcreate", "setting"}
	if r.startsWith("failedtoperformaction") {
		return true
	}
	subject := strings.TrimPrefix(r.subject(), "error")
	at := slices.IndexFunc(verbs, func(verb string) bool { return strings.HasPrefix(subject, verb) })
	if at < 0 || r.says("performingupdate", "#update", "performingpatch") {
		return false
	}
	subject = subject[len(verbs[at]):]
	if subject == "" || subject[0] == '/' {
		return verbs[at] != "setting"
	}
	words := strings.Fields(r.spacedSubject())
	if len(words) < 2 || slices.Contains(words, "for") || slices.Contains(words, "of") {
		return false
	}
	// The provider calls most objects by the last part of their Azure type, which may be a word as general as these.
	last := words[len(words)-1]
	return strings.Contains(strings.ReplaceAll(kind, "_", ""), last) ||
		slices.Contains([]string{"service", "account", "server", "workspace", "component", "namespace", "site", "vault", "providers"}, last)
}

// spacedSubject is subject in lower case, with its spaces.
func (r *report) spacedSubject() string {
	subject := strings.ToLower(strings.ReplaceAll(r.lead(), softBreak, " "))
	if end := strings.IndexAny(subject, "\"(:\n"); end >= 0 {
		return subject[:end]
	}
	return subject
}
