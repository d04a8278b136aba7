package facts

import (
	"strconv"
	"time"

	"tftriage/internal/model"
)

// Known is a value with its source. The zero value is "not known".
type Known[T any] struct {
	value T
	from  model.Source
}

// Get returns the value, or the zero value if it is not known.
func (k Known[T]) Get() T { return k.value }

// IsKnown reports whether any source gives the value.
func (k Known[T]) IsKnown() bool { return k.from != "" }

// Clue names one kind of evidence, or one way in which evidence is missing.
// Package wording has a sentence for each.
type Clue string

// Stated is the clue that a person's statement gives.
const Stated Clue = "statement"

// Detail is a clue with the values that its sentence cites. Most fields are empty.
type Detail struct {
	Clue Clue
	At   time.Time
	// Who is a caller, or the ID of an owning object.
	Who string
	// Names holds attributes or files.
	Names []string
	Count int
	// Text is quoted from a source, such as a state word or an error.
	Text string

	// Want and Got are two sources' values for a setting.
	Setting         string
	Want, Got       string
	Source, Against model.Source

	Write     *Write
	Other     *Object
	Failure   *model.Failure
	Statement *model.Statement
	Lock      *model.Lock
	Gap       *model.Gap
	Signal    *model.Signal
}

// Found reports whether the detail holds a clue. The zero value holds none.
func (d Detail) Found() bool { return d.Clue != "" }

// IfStated returns the detail if it cites a statement, and else none.
func (d Detail) IfStated() Detail { return ByStatement(d.Statement) }

// Serials returns a clue that cites the serials of two versions of a state.
func Serials(c Clue, was, is model.Stamp) Detail {
	return Detail{Clue: c, Want: strconv.FormatInt(was.Serial, 10), Got: strconv.FormatInt(is.Serial, 10)}
}

// ByStatement returns the detail that cites a statement, or none for a nil one.
func ByStatement(st *model.Statement) Detail {
	if st == nil {
		return Detail{}
	}
	return Detail{Clue: Stated, Statement: st}
}
