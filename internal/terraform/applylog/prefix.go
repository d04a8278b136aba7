package applylog

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// prefixed is a line, apart from what its wrappers put in front of it.
type prefixed struct {
	text string
	// stamp is a date and time; clock is true for a time of day alone.
	stamp string
	clock bool
	job   string
	// unit is a Terragrunt unit. If guessed is set, the line only began with a word in brackets, and bare is the text with
	// that word left in.
	unit    string
	guessed bool
	bare    string
	tool    string
	// own is true if the wrapper wrote the line, and not Terraform.
	own bool
}

func cutPrefixes(s string) prefixed {
	p := prefixed{text: strings.TrimPrefix(s, "\ufeff")}
	p.cutJob()
	p.cutStamp()
	p.cutStamp()
	p.cutTerragrunt()
	for _, prefix := range [...]string{"##[error]", "::error::", "terraform : ", "terraform.exe : ", "tofu : ", "tofu.exe : "} {
		p.text = strings.TrimPrefix(p.text, prefix)
	}
	if p.text == ">" || strings.HasPrefix(p.text, "> ") {
		p.text = p.text[min(2, len(p.text)):]
	}
	return p
}

// cutJob removes the job and step that `gh run view --log` prints. A terminal turns their tabs into spaces.
func (p *prefixed) cutJob() {
	head := p.text[:min(len(p.text), 240)]
	end := strings.Index(head, "Z ")
	if end < 0 && strings.HasSuffix(head, "Z") {
		end = len(head) - 1
	}
	start := end - len("2006-01-02T15:04:05.0000000")
	if start < 4 || !isDate(head[start:]) {
		return
	}
	names := strings.TrimSuffix(head[:start], "\ufeff")
	gap := strings.IndexByte(names, '\t')
	if gap < 0 && !strings.ContainsAny(names, `:"`) {
		gap = strings.Index(names, "  ")
	}
	if gap > 0 {
		p.job, p.text = names[:gap], p.text[start:]
	}
}

func isDate(s string) bool {
	return len(s) >= 19 && s[4] == s[7] && (s[4] == '-' || s[4] == '/') && (s[10] == 'T' || s[10] == ' ') && isDigit(s[0]) && isClock(s[11:])
}

func isClock(s string) bool {
	return len(s) >= 8 && s[2] == ':' && s[5] == ':' && isDigit(s[0]) && isDigit(s[3]) && isDigit(s[7])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// webStamp is the layout of the times on GitHub's web page.
const webStamp = "Mon, 02 Jan 2006 15:04:05 GMT"

// cutStamp removes a time, with or without its date and brackets.
func (p *prefixed) cutStamp() {
	if n := len(webStamp); len(p.text) >= n && p.text[3] == ',' && p.text[n-4:n] == " GMT" {
		p.stamp, p.clock, p.text = cmp.Or(p.stamp, p.text[:n]), true, p.text[min(n+1, len(p.text)):]
		return
	}
	s := strings.TrimPrefix(p.text, "[")
	date, end := isDate(s), len("15:04:05")
	if date {
		end = len("2006-01-02T15:04:05")
	} else if !isClock(s) {
		return
	}
	for end < len(s) && s[end] != ' ' && s[end] != ']' && s[end] != '\t' {
		end++
	}
	if date && p.stamp == "" {
		p.stamp = s[:end]
	}
	p.clock = true
	s = strings.TrimPrefix(s[end:], "]")
	s = s[min(1, len(s)):]
	// Jenkins puts two spaces after a time of day.
	if !date && len(s) > 1 && s[0] == ' ' && s[1] != ' ' {
		s = s[1:]
	}
	// GitLab numbers the stream after the time: "01O ", "01E+".
	if len(s) >= 3 && isDigit(s[0]) && isDigit(s[1]) && (s[2] == 'O' || s[2] == 'E') && (len(s) == 3 || s[3] == ' ' || s[3] == '+') {
		s = s[min(4, len(s)):]
	}
	p.text = s
}

// parseStamp returns the zero time for a stamp without a zone, which could be hours off.
func parseStamp(stamp string) time.Time {
	if len(stamp) < len("2006-01-02T15:04:05Z") {
		return time.Time{}
	}
	if stamp[10] == ' ' {
		stamp = stamp[:10] + "T" + stamp[11:]
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", webStamp} {
		if t, err := time.Parse(layout, stamp); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// cutTerragrunt removes the prefix of each of Terragrunt's log formats.
func (p *prefixed) cutTerragrunt() {
	switch {
	case strings.HasPrefix(p.text, "time=") && strings.Contains(p.text, " level="):
		p.cutFields()
	case strings.HasPrefix(p.text, `{"time":`):
		f := gjson.GetMany(p.text, "time", "level", "prefix", "working-dir", "msg")
		p.setFields(f[0].Str, f[1].Str, cmp.Or(f[2].Str, f[3].Str), f[4].Str)
	case strings.HasPrefix(p.text, "[terragrunt] "):
		p.text, p.own = p.text[len("[terragrunt] "):], true
	case isTerminalLevel(p.text):
		_, p.text, _ = strings.Cut(p.text, "] ")
		p.text, _, _ = strings.Cut(p.text, " prefix=[")
		p.own = true
	case p.cutLevel():
		p.cutUnit()
		p.cutBinary()
	default:
		p.bare = p.text
		p.cutUnit()
		p.guessed = p.unit != ""
	}
}

// cutBinary removes the name of the file that Terragrunt ran, such as "tofu:" or "terraform.exe:".
func (p *prefixed) cutBinary() {
	name, rest, ok := strings.Cut(p.text, ":")
	for _, tool := range [...]string{"terraform", "tofu"} {
		release, named := strings.CutPrefix(strings.TrimSuffix(name, ".exe"), tool)
		if ok && named && strings.Trim(strings.TrimSuffix(release, "-bin"), "0123456789.-_v") == "" {
			p.text, p.tool, p.own = strings.TrimPrefix(rest, " "), tool, false
		}
	}
}

func (p *prefixed) cutLevel() bool {
	if !p.clock {
		return false
	}
	switch level := p.text[:min(len(p.text), len("STDOUT "))]; level {
	case "STDOUT ", "STDERR ", "ERROR  ", "WARN   ", "INFO   ", "DEBUG  ", "TRACE  ":
		p.text, p.own = p.text[len(level):], !strings.HasPrefix(level, "STD")
		return true
	}
	return false
}

// isTerminalLevel recognises "ERRO[0042] ", which old releases print on a terminal.
func isTerminalLevel(s string) bool {
	if len(s) < len("ERRO[0042] ") || s[4] != '[' || !isDigit(s[5]) || s[9:11] != "] " {
		return false
	}
	return s[:4] == "ERRO" || s[:4] == "WARN" || s[:4] == "INFO" || s[:4] == "DEBU"
}

func (p *prefixed) cutUnit() {
	if !strings.HasPrefix(p.text, "[") {
		return
	}
	name, rest, ok := strings.Cut(p.text[1:], "]")
	if !ok || name == "" || len(name) > 300 || strings.ContainsAny(name, `="[`) || rest != "" && rest[0] != ' ' {
		return
	}
	switch name {
	case "Pipeline", "TRACE", "DEBUG", "INFO", "WARN", "ERROR":
	default:
		p.unit, p.text = name, strings.TrimPrefix(rest, " ")
	}
}

// cutFields reads "time=… level=… prefix=… msg=…". Old releases put the prefix last.
func (p *prefixed) cutFields() {
	head, msg, _ := strings.Cut(p.text, " msg=")
	field := func(s, key string) string {
		_, value, _ := strings.Cut(s, key+"=")
		value, _, _ = strings.Cut(value, " ")
		return strings.Trim(value, `"[]`)
	}
	if text, err := strconv.Unquote(msg); err == nil {
		msg = text
	}
	p.setFields(field(head, "time"), field(head, "level"), field(p.text, " prefix"), msg)
}

func (p *prefixed) setFields(stamp, level, unit, msg string) {
	p.stamp, p.clock = cmp.Or(p.stamp, stamp), true
	p.text, p.unit, p.own = strings.TrimSuffix(msg, "\n"), unit, !strings.HasPrefix(strings.ToLower(level), "std")
}
