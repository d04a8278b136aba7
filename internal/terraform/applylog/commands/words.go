package commands

import (
	"strings"
)

// word is one word of a command, or an operator such as && between two commands.
type word struct {
	text     string
	operator bool
	// missing is true if the log does not show the whole word, as with *** or a variable of unknown value.
	missing bool
}

// checkoutVariables name the root of the checkout, where a step starts.
var checkoutVariables = map[string]bool{
	"GITHUB_WORKSPACE": true, "CI_PROJECT_DIR": true, "WORKSPACE": true, "Build.SourcesDirectory": true, "System.DefaultWorkingDirectory": true,
}

// splitter reads a line of bash or PowerShell. It is no full shell: a backslash
// escapes only a quote, a dollar or a space, so that Windows paths stay whole.
type splitter struct {
	rest string
	env  map[string]word
	// literal is true if the line lists a program's arguments, which no shell will interpret.
	literal bool
}

func (s *splitter) next() (w word, ok bool) {
	if s.rest = strings.TrimLeft(s.rest, " \t"); s.rest == "" || s.rest[0] == '#' {
		return word{}, false
	}
	if n := len(s.rest) - len(strings.TrimLeft(s.rest, ";&|")); !s.literal && (n > 0 || s.rest[0] == '(' || s.rest[0] == ')') {
		w.text, s.rest = s.rest[:max(n, 1)], s.rest[max(n, 1):]
		w.operator = true
		return w, true
	}
	w = s.word()
	w.missing = w.missing || strings.Contains(w.text, "***") || strings.Contains(w.text, "[MASKED]")
	return w, true
}

func (s *splitter) word() word {
	var (
		text    strings.Builder
		quote   byte
		missing bool
	)
	for s.rest != "" && (quote != 0 || !s.endsWord(s.rest[0])) {
		c := s.rest[0]
		s.rest = s.rest[1:]
		switch {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'') && (!s.literal || text.Len() == 0):
			quote = c
		case c == '\\' && quote != '\'' && s.rest != "" && strings.ContainsAny(s.rest[:1], `"'$ `):
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		case c == '$' && quote != '\'' && !s.literal:
			value := s.variable()
			text.WriteString(value.text)
			missing = missing || value.missing
		default:
			text.WriteByte(c)
			missing = missing || c == '`' && quote != '\''
		}
	}
	return word{text: text.String(), missing: missing || quote != 0}
}

func (s *splitter) endsWord(c byte) bool {
	return c == ' ' || c == '\t' || !s.literal && strings.IndexByte(";&|)", c) >= 0
}

// variable reads what follows a dollar sign: NAME, {NAME}, (NAME) or env:NAME.
func (s *splitter) variable() word {
	var name string
	switch s.rest = strings.TrimPrefix(s.rest, "env:"); {
	case strings.HasPrefix(s.rest, "{"):
		name, s.rest, _ = strings.Cut(s.rest[1:], "}")
	case strings.HasPrefix(s.rest, "("):
		name, s.rest, _ = strings.Cut(s.rest[1:], ")")
	default:
		rest := strings.TrimLeftFunc(s.rest, isNameRune)
		name, s.rest = s.rest[:len(s.rest)-len(rest)], rest
	}
	if value, ok := s.env[name]; ok {
		return value
	}
	if checkoutVariables[name] {
		return word{text: checkoutRoot}
	}
	return word{missing: true}
}

func isNameRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

func isName(s string) bool { return s != "" && strings.TrimLeftFunc(s, isNameRune) == "" }

func split(line string, env map[string]word, literal bool) []word {
	s := splitter{line, env, literal}
	var words []word
	for w, ok := s.next(); ok; w, ok = s.next() {
		words = append(words, w)
	}
	return words
}

// splitCommands cuts a line at its operators, and keeps each command's text for when its variables are known.
func splitCommands(line string) []string {
	var commands []string
	s := splitter{rest: line}
	for {
		before := s.rest
		w, ok := s.next()
		if ok && !w.operator {
			continue
		}
		if command := strings.TrimSpace(line[:len(line)-len(before)]); command != "" {
			commands = append(commands, command)
		}
		if !ok {
			return commands
		}
		if line = s.rest; w.text == "(" || w.text == ")" {
			commands = append(commands, w.text)
		}
	}
}
