package kql

import (
	"regexp"
	"strings"
)

var tokenShape = regexp.MustCompile(`^(?:` +
	`'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"` + // a string: quotes are escaped, never doubled
	`|datetime\([^()]*\)|!?[A-Za-z_]\w*~?|\d+(?:\.\d+)?[dhms]?` +
	`|==|!=|=~|!~|<=|>=|\.\.|[|(),.=<>\[\]])`)

func scan(query string) []string {
	var tokens []string
	for rest := strings.TrimSpace(query); rest != ""; {
		token := tokenShape.FindString(rest)
		if token == "" {
			reject("syntax error at character %d", len(query)-len(rest))
		}
		tokens = append(tokens, token)
		rest = strings.TrimSpace(rest[len(token):])
	}
	return tokens
}

func unquote(token string) string {
	return strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(token[1 : len(token)-1])
}

type parser struct {
	tokens  []string
	tables  Tables
	limited bool
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	if token == "" {
		reject("the query ends too soon")
	}
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) accept(token string) bool {
	if p.peek() != token {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		reject("expected %q, found %q", token, p.peek())
	}
}
