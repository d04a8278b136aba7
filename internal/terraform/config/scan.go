package config

import (
	"strings"

	"tftriage/internal/model"
)

const maxDepth = 500

// scanner finds the top-level blocks and the strings of native HCL without
// parsing it. HCL's parser needs about a hundred times the size of its input,
// and an incident touches few blocks, so each is parsed only when it is needed.
type scanner struct {
	src    string
	at     int
	broken bool

	// literal, if set, gets each string, with the outermost and the innermost
	// name that it is assigned to.
	literal     func(outer, inner, text string)
	outer, name string
}

// outline splits a file into blocks. If it cannot, it gives the line at fault.
func outline(file, src string) (decls []*decl, badLine int) {
	s := scanner{src: src}
	line, counted := 1, 0
	for s.skipBlank(); s.at < len(src); s.skipBlank() {
		start := s.at
		line, counted = line+strings.Count(src[counted:start], "\n"), start
		d := &decl{kind: s.word(), file: file, line: line}
		for s.skipBlank(); d.kind != "" && s.peek() != '{'; s.skipBlank() {
			label := s.label()
			if label == "" {
				return nil, line
			}
			d.labels = append(d.labels, label)
		}
		if d.kind == "" {
			return nil, line
		}
		d.bodyAt = s.at + 1 - start
		s.at++
		if s.group('}', 0); s.broken {
			return nil, line
		}
		d.text = src[start:s.at]
		decls = append(decls, d)
	}
	return decls, 0
}

// literals visits the strings of a block's body, or of a variable file.
func literals(body string, visit func(outer, inner, text string)) {
	s := scanner{src: body, literal: visit}
	for s.at < len(body) {
		s.broken = false // go on after a syntax error, since later strings may be secrets too
		s.group('}', 0)
	}
}

func (s *scanner) peek() byte {
	if s.at < len(s.src) {
		return s.src[s.at]
	}
	return 0
}

func (s *scanner) skipPast(end string) {
	if n := strings.Index(s.src[s.at:], end); n >= 0 {
		s.at += n + len(end)
	} else {
		s.at = len(s.src)
	}
}

func (s *scanner) skipBlank() {
	for s.at < len(s.src) {
		switch b := s.src[s.at]; {
		case b == ' ', b == '\n', b == '\t', b == '\r':
			s.at++
		case b == '#', b == '/' && strings.HasPrefix(s.src[s.at:], "//"):
			s.skipPast("\n")
		case b == '/' && strings.HasPrefix(s.src[s.at:], "/*"):
			s.at += len("/*")
			s.skipPast("*/")
		default:
			return
		}
	}
}

func (s *scanner) word() string {
	start := s.at
	for b := s.peek(); b == '_' || b == '-' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'; b = s.peek() {
		s.at++
	}
	return s.src[start:s.at]
}

func (s *scanner) label() string {
	if s.peek() != '"' {
		return s.word()
	}
	return s.quoted(0)
}

// group moves past the bracket that closes the present group.
func (s *scanner) group(closer byte, depth int) {
	s.broken = s.broken || depth > maxDepth
	for s.skipBlank(); s.at < len(s.src) && !s.broken; s.skipBlank() {
		switch b := s.src[s.at]; b {
		case '}', ']', ')':
			s.at++
			s.broken = b != closer
			return
		case '{', '[', '(':
			s.at++
			name := s.name
			s.group("}])"[strings.IndexByte("{[(", b)], depth+1)
			s.name = name
		case '"':
			if text := s.quoted(depth); !s.assigns(text, depth) {
				s.emit(text)
			}
		case '<':
			s.heredoc()
		default:
			if word := s.word(); word == "" {
				s.at++
			} else {
				s.assigns(word, depth)
			}
		}
	}
	s.broken = true
}

// assigns reports whether the word just read is the name in `name = …`.
func (s *scanner) assigns(word string, depth int) bool {
	if s.literal == nil {
		return false
	}
	rest := strings.TrimLeft(s.src[s.at:], " \t")
	// A colon straight after a key assigns; a conditional's has a space before it.
	if s.peek() != ':' && (!strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "=>")) {
		return false
	}
	if s.name = word; depth == 0 {
		s.outer = word
	}
	return true
}

func (s *scanner) emit(text string) {
	if s.literal != nil && text != "" {
		s.literal(s.outer, s.name, text)
	}
}

// quoted moves past a string. It emits the text before each interpolation, and returns the rest.
func (s *scanner) quoted(depth int) string {
	s.at++
	for start := s.at; s.at < len(s.src) && !s.broken; {
		switch rest := s.src[s.at:]; {
		case rest[0] == '"':
			s.at++
			return unescape(s.src[start : s.at-1])
		case rest[0] == '\n':
			s.broken = true
		case rest[0] == '\\':
			s.at = min(s.at+2, len(s.src))
		case rest[0] != '$' && rest[0] != '%':
			s.at++
		case strings.HasPrefix(rest, "$${"), strings.HasPrefix(rest, "%%{"):
			s.at += len("$${")
		case strings.HasPrefix(rest[1:], "{"):
			s.emit(unescape(s.src[start:s.at]))
			s.at += len("${")
			s.group('}', depth+1)
			start = s.at
		default:
			s.at++
		}
	}
	s.broken = true
	return ""
}

func unescape(text string) string {
	if strings.Contains(text, "{") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "$${", "${"), "%%{", "%{")
	}
	if strings.Contains(text, `\`) {
		return model.Value(`"` + text + `"`).Text()
	}
	return text
}

func (s *scanner) heredoc() {
	if s.at++; s.peek() != '<' {
		return
	}
	if s.at++; s.peek() == '-' {
		s.at++
	}
	end := s.word()
	s.skipPast("\n")
	for start := s.at; end != "" && s.at < len(s.src); {
		lineAt := s.at
		if s.skipPast("\n"); strings.TrimSpace(s.src[lineAt:s.at]) == end {
			s.emit(strings.TrimSpace(s.src[start:lineAt]))
			return
		}
	}
	s.broken = true
}
