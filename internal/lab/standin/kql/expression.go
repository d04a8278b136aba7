package kql

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

type expression func(Row) any

func constant(value any) expression { return func(Row) any { return value } }

func (p *parser) expression() expression {
	left := p.conjunction()
	if !p.accept("or") {
		return left
	}
	right := p.expression()
	return func(r Row) any { return left(r) == true || right(r) == true }
}

func (p *parser) conjunction() expression {
	left := p.comparison()
	if !p.accept("and") {
		return left
	}
	right := p.conjunction()
	return func(r Row) any { return left(r) == true && right(r) == true }
}

func (p *parser) comparison() expression {
	left := p.operand()
	operator, negated := p.peek(), strings.HasPrefix(p.peek(), "!")
	if negated {
		operator = cmp.Or(map[string]string{"!=": "==", "!~": "=~"}[operator], operator[1:])
	}
	var holds func(Row) bool
	switch test := binaryTest(operator); {
	case operator == "in" || operator == "in~":
		p.next()
		equal, list := binaryTest(map[string]string{"in": "==", "in~": "=~"}[operator]), p.arguments()
		holds = func(r Row) bool {
			value := left(r)
			return slices.ContainsFunc(list, func(e expression) bool { return equal(value, e(r)) })
		}
	case operator == "between":
		p.next()
		p.expect("(")
		low := p.operand()
		p.expect("..")
		high := p.operand()
		p.expect(")")
		holds = func(r Row) bool { return compare(left(r), low(r)) >= 0 && compare(left(r), high(r)) <= 0 }
	case test != nil:
		p.next()
		right := p.operand()
		holds = func(r Row) bool { return test(left(r), right(r)) }
	default:
		return left
	}
	return func(r Row) any { return holds(r) != negated }
}

func binaryTest(operator string) func(a, b any) bool {
	folded := func(test func(a, b string) bool) func(a, b any) bool {
		return func(a, b any) bool { return test(strings.ToLower(text(a)), strings.ToLower(text(b))) }
	}
	switch operator {
	case "==":
		return func(a, b any) bool { return compare(a, b) == 0 }
	case "<":
		return func(a, b any) bool { return compare(a, b) < 0 }
	case "<=":
		return func(a, b any) bool { return compare(a, b) <= 0 }
	case ">":
		return func(a, b any) bool { return compare(a, b) > 0 }
	case ">=":
		return func(a, b any) bool { return compare(a, b) >= 0 }
	case "=~":
		return func(a, b any) bool { return strings.EqualFold(text(a), text(b)) }
	case "startswith":
		return folded(strings.HasPrefix)
	case "endswith":
		return folded(strings.HasSuffix)
	case "contains":
		return folded(strings.Contains)
	}
	return nil
}

func (p *parser) arguments() []expression {
	p.expect("(")
	var list []expression
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expression())
	}
	p.expect(")")
	return list
}

func (p *parser) operand() expression {
	value := p.primary()
	for {
		var name string
		switch {
		case p.accept("."):
			name = p.next()
		case p.accept("["):
			name = text(p.primary()(nil))
			p.expect("]")
		default:
			return value
		}
		outer := value
		value = func(r Row) any {
			inner, _ := outer(r).(Row)
			return inner[name]
		}
	}
}

func (p *parser) primary() expression {
	token := p.next()
	switch first := rune(token[0]); {
	case token == "(":
		inner := p.expression()
		p.expect(")")
		return inner
	case first == '\'' || first == '"':
		return constant(unquote(token))
	case token == "true" || token == "false":
		return constant(token == "true")
	case strings.HasPrefix(token, "datetime("):
		moment := toTime(strings.Trim(token[len("datetime"):], `()'" `))
		if moment == nil {
			reject("%s is not a time", token)
		}
		return constant(moment)
	case unicode.IsDigit(first):
		return constant(number(token))
	case !unicode.IsLetter(first) && first != '_':
		reject("unexpected %q", token)
	case p.peek() == "(":
		return function(token, p.arguments())
	}
	return func(r Row) any {
		value, known := r[token]
		if !known {
			reject("there is no column %q", token)
		}
		return value
	}
}

// number reads a number or a time span.
func number(token string) any {
	unit := map[byte]time.Duration{'d': 24 * time.Hour, 'h': time.Hour, 'm': time.Minute, 's': time.Second}[token[len(token)-1]]
	n, _ := strconv.ParseFloat(strings.TrimRight(token, "dhms"), 64) // the scanner checked its shape
	if unit != 0 {
		return time.Duration(n * float64(unit))
	}
	return n
}

func function(name string, args []expression) expression {
	apply := map[string]func(any) any{
		"tostring":   func(v any) any { return text(v) },
		"tolower":    func(v any) any { return strings.ToLower(text(v)) },
		"toupper":    func(v any) any { return strings.ToUpper(text(v)) },
		"todatetime": toTime,
		"isempty":    func(v any) any { return text(v) == "" },
		"isnotempty": func(v any) any { return text(v) != "" },
		"not":        func(v any) any { return v != true },
		"ago": func(v any) any {
			span, _ := v.(time.Duration)
			return time.Now().Add(-span)
		},
	}[name]
	if apply == nil || len(args) != 1 {
		reject("the function %q is not supported with %d arguments", name, len(args))
	}
	return func(r Row) any { return apply(args[0](r)) }
}

func toTime(value any) any {
	for _, layout := range []string{time.RFC3339Nano, time.DateTime, time.DateOnly} {
		if moment, err := time.Parse(layout, text(value)); err == nil {
			return moment
		}
	}
	return nil
}

func text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	data, _ := json.Marshal(value) // it came from JSON
	return string(data)
}

func compare(a, b any) int {
	if y, isTime := b.(time.Time); isTime {
		x, _ := toTime(a).(time.Time)
		return x.Compare(y)
	}
	x, leftNumber := a.(float64)
	if y, rightNumber := b.(float64); leftNumber && rightNumber {
		return cmp.Compare(x, y)
	}
	return strings.Compare(text(a), text(b))
}
