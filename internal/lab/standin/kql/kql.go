// Package kql interprets the part of the Kusto language that inventory queries use, and rejects
// the rest, so that a query which the stand-in answers has really been understood.
package kql

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Row is one row of a table. Its values are those of decoded JSON, or times.
type Row = map[string]any

// Tables returns the rows of a table by its lower-case name, and whether there is such a table.
type Tables func(name string) ([]Row, bool)

// Result is the outcome of a query.
type Result struct {
	Rows []Row
	// Limited is true of a query with limit or take.
	Limited bool
}

// invalid is what the parser panics with; Run turns it into an error.
type invalid string

func reject(format string, args ...any) { panic(invalid(fmt.Sprintf(format, args...))) }

// Run evaluates a query.
func Run(query string, tables Tables) (result Result, err error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case invalid:
			err = errors.New(string(problem))
		default:
			panic(problem)
		}
	}()
	p := &parser{tokens: scan(query), tables: tables}
	rows := p.pipeline()
	if p.peek() != "" {
		reject("unexpected %q", p.peek())
	}
	return Result{Rows: rows, Limited: p.limited}, nil
}

func (p *parser) pipeline() []Row {
	var rows []Row
	if p.accept("union") {
		rows = p.union()
	} else {
		rows = p.source()
	}
	for p.accept("|") {
		rows = p.operator(rows)
	}
	return rows
}

func (p *parser) source() []Row {
	if p.accept("(") {
		defer p.expect(")")
		return p.pipeline()
	}
	name := p.next()
	rows, known := p.tables(strings.ToLower(name))
	if !known {
		reject("there is no table %q", name)
	}
	return rows
}

func (p *parser) union() []Row {
	rows := p.source()
	for p.accept(",") {
		rows = append(rows, p.source()...)
	}
	return rows
}

func (p *parser) operator(rows []Row) []Row {
	switch name := p.next(); name {
	case "where":
		condition := p.expression()
		return slices.DeleteFunc(rows, func(r Row) bool { return condition(r) != true })
	case "project", "extend":
		return p.project(rows, name == "extend")
	case "order", "sort":
		p.expect("by")
		return p.sort(rows)
	case "limit", "take":
		n, err := strconv.Atoi(p.next())
		if err != nil {
			reject("%s needs a number", name)
		}
		p.limited = true
		return rows[:min(n, len(rows))]
	case "union":
		return append(rows, p.union()...)
	case "count":
		return []Row{{"Count": len(rows)}}
	default:
		reject("the operator %q is not supported", name)
		return nil
	}
}

func (p *parser) project(rows []Row, keepOthers bool) []Row {
	out := make([]Row, len(rows))
	for i, r := range rows {
		out[i] = Row{}
		if keepOthers {
			maps.Copy(out[i], r)
		}
	}
	for more := true; more; more = p.accept(",") {
		name, value := p.column()
		for i, r := range rows {
			out[i][name] = value(r)
		}
	}
	return out
}

// column reads "name = expression", or a path, which names its own column.
func (p *parser) column() (string, expression) {
	if len(p.tokens) > 1 && p.tokens[1] == "=" {
		name := p.next()
		p.next()
		return name, p.expression()
	}
	before := p.tokens
	value := p.expression()
	return strings.ReplaceAll(strings.Join(before[:len(before)-len(p.tokens)], ""), ".", "_"), value
}

func (p *parser) sort(rows []Row) []Row {
	var keys []func(a, b Row) int
	for more := true; more; more = p.accept(",") {
		value, sign := p.expression(), -1
		if p.accept("asc") {
			sign = 1
		} else {
			p.accept("desc")
		}
		keys = append(keys, func(a, b Row) int { return sign * compare(value(a), value(b)) })
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		for _, key := range keys {
			if order := key(a, b); order != 0 {
				return order
			}
		}
		return 0
	})
	return rows
}
