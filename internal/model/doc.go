// Package model holds the types that every stage shares: a Case, which is all
// the evidence about one failed apply, and a Diagnosis, which is what the
// analysis makes of it. It does no I/O.
//
// Throughout, the zero value means "not known". A nil source was not collected;
// it never stands for an empty one.
package model
