// Package export unwraps the rows that Azure's APIs and tools print, whatever
// the envelope: JSON in its many shapes, CSV, TSV or a text table.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"tftriage/internal/base/lazy"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Export is the content of one saved file.
type Export struct {
	// Rows holds JSON objects, or strings where only one column was asked for.
	Rows []model.Value
	// Listed is true of a list, even an empty one, and false of single objects.
	Listed bool
	// Uncounted holds the length of each bare list. Without an envelope, only its length can suggest that it was cut short.
	Uncounted []int
	// More is true where the envelope says that rows are missing.
	More bool
	// Graph is true of Resource Graph's envelope.
	Graph bool
	// Errors holds the error bodies that were saved in place of a result.
	Errors []Error
	// Own is true of an Activity Log that tftriage collected, which is known not to be filtered.
	Own bool
	// Correlations holds the correlation IDs for which tftriage asked for every event.
	Correlations []string
}

// CorrelationsKey is the member of an envelope that lists Export.Correlations.
const CorrelationsKey = "tftriageCorrelations"

// Error is an error that Azure answered with.
type Error struct{ Code, Message string }

// Err describes a file that holds the error. It gives the code alone, since a message can quote a request.
func (e Error) Err() error {
	code := e.Code
	if len(code) > 80 || strings.ContainsFunc(code, func(r rune) bool { return textio.Key(string(r)) == "" }) {
		code = ""
	}
	return usererr.New("read the error in the file, fix its cause, and save the output again",
		"it holds an error from Azure (%s) in place of a result", cmp.Or(code, "no code"))
}

// Parse reads a decoded text in any of the shapes.
func Parse(text string) (*Export, error) {
	docs, err := textio.Documents(text)
	if err == nil {
		return FromJSON(docs), nil
	}
	e, textErr := FromText(text)
	if errors.Is(textErr, ErrNoTable) && !errors.Is(err, textio.ErrNotJSON) {
		return nil, err
	}
	return e, textErr
}

// FromJSON reads the documents of one file. Several are pages, or JSON Lines.
func FromJSON(docs []string) *Export {
	e := &Export{}
	for _, doc := range docs {
		e.add(model.Value(doc))
	}
	return e
}

func (e *Export) add(doc model.Value) {
	if doc.IsArray() {
		before := len(e.Rows)
		e.addList(doc)
		e.Uncounted = append(e.Uncounted, len(e.Rows)-before)
		return
	}
	if doc.IsObject() && !e.addEnvelope(doc) {
		e.Rows = append(e.Rows, doc)
	}
}

func (e *Export) addList(list model.Value) {
	e.Listed = true
	for _, row := range list.Members {
		if row.IsObject() && !mayWrap(row) || row.IsString() {
			e.Rows = append(e.Rows, row)
		} else {
			// `jq -s` makes a list of pages or of lists.
			e.add(row)
		}
	}
}

// mayWrap guesses from an object's first key whether it is an envelope. That saves reading each row of a long list twice.
func mayWrap(object model.Value) bool {
	_, rest, _ := strings.Cut(string(object), `"`)
	key, _, _ := strings.Cut(rest, `"`)
	switch key {
	case "value", "nextLink", "records", "data", "count", "totalRecords", "error":
		return true
	}
	return false
}

// envelope is the members that can surround rows.
type envelope struct {
	list, columns, rows, tables model.Value
	failure, code, message      model.Value
	total, correlations         model.Value
	more, graph, identified     bool
}

func readEnvelope(doc model.Value) envelope {
	var env envelope
	for key, member := range doc.Members {
		switch textio.Key(key) {
		case "value", "records", "results":
			env.list = member
		case "data":
			env.list, env.graph = member, true
		case "columns":
			env.columns = member
		case "rows":
			env.rows = member
		case "tables":
			env.tables = member
		case "error":
			env.failure = member
		case "code":
			env.code = member
		case "message":
			env.message = member
		case "totalrecords":
			env.total = member
		case "tftriagecorrelations":
			env.correlations = member
		case "nextlink", "odatanextlink", "skiptoken":
			env.more = env.more || member.Text() != ""
		case "resulttruncated":
			env.more = env.more || member.Normal() == "true"
		case "id", "resourceid", "resource", "correlationid":
			env.identified = true
		}
	}
	return env
}

// addEnvelope reports whether doc is an envelope or an error, and not itself a row.
func (e *Export) addEnvelope(doc model.Value) bool {
	env, before := readEnvelope(doc), len(e.Rows)
	switch {
	case env.identified:
		return false
	case env.list.IsArray():
		e.addList(env.list)
	case env.list.IsObject():
		if !e.addEnvelope(env.list) {
			return false
		}
	case env.tables.IsArray():
		e.addEnvelope(env.tables.Get("0"))
	case env.columns.IsArray() && env.rows.IsArray():
		e.addColumns(env.columns, env.rows)
	case env.failure.IsObject():
		inner := readEnvelope(env.failure)
		e.Errors = append(e.Errors, Error{inner.code.Text(), inner.message.Text()})
		return true
	case env.code.IsString() && env.message.IsString():
		e.Errors = append(e.Errors, Error{env.code.Text(), env.message.Text()})
		return true
	default:
		return false
	}
	// Only the last of several pages has no link. Log Analytics sends a partial result with an error.
	total, _ := strconv.Atoi(env.total.Text())
	e.More = env.more || env.failure.IsObject() || total > len(e.Rows) || e.More && len(e.Rows) == before
	e.Graph = e.Graph || env.graph
	e.Own = e.Own || env.correlations != ""
	for _, id := range env.correlations.Members {
		e.Correlations = append(e.Correlations, id.Text())
	}
	return true
}

func (e *Export) addColumns(columns, rows model.Value) {
	e.Listed = true
	var names []string
	for _, column := range columns.Members {
		names = append(names, cmp.Or(column.Get("name").Text(), column.Get("ColumnName").Text()))
	}
	for _, row := range rows.Members {
		var object Object
		i := 0
		for _, cell := range row.Members {
			if i < len(names) {
				object.Add(names[i], cell)
			}
			i++
		}
		e.Rows = append(e.Rows, object.Value())
	}
}

// Object builds a JSON object.
type Object struct{ text strings.Builder }

// Add appends a member.
func (o *Object) Add(key string, value model.Value) {
	fmt.Fprintf(&o.text, ",%s:%s", model.StringValue(key), value)
}

// Value returns the object.
func (o *Object) Value() model.Value {
	return model.Value("{" + strings.TrimPrefix(o.text.String(), ",") + "}")
}

var printedError = lazy.Regexp(`(?m)^(?:az : )?(?:ERROR: )?(?:\((\w+)\) (.+)|[A-Z][A-Za-z ]+\((\{.*\})\)\s*$)`)

// printedErrors reads what az prints on standard error.
func printedErrors(text string) *Export {
	e := &Export{}
	for _, m := range printedError().FindAllStringSubmatch(text, -1) {
		if m[1] != "" {
			e.Errors = append(e.Errors, Error{m[1], m[2]})
		} else if docs, err := textio.Documents(m[3]); err == nil {
			e.Errors = append(e.Errors, FromJSON(docs).Errors...)
		}
	}
	return e
}
