// Package redact keeps secrets out of everything that is shown or shared.
//
// It does not search for secrets. It classifies every value of a case by the
// attribute that holds it (see [standing]), keeps what an allow-list says is harmless and
// useful, and treats all the rest as secret. [Diagnosis] and [Result] mask what
// goes to a screen or a report, [Masker] masks an error's text, and [Case]
// makes the evidence of a shareable bundle. The table in fields.go says what
// happens to each field of the model.
package redact

// Hidden stands in text for what was removed.
const Hidden = "(hidden)"
