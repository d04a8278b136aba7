package applylog

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"tftriage/internal/terraform/applylog/printed"
)

const jsonStart = `{"@`

// takeJSON reads the output of apply -json, whose lines may have been wrapped, or spread out by jq.
func (u *unit) takeJSON(l line, text string) bool {
	if strings.HasPrefix(text, `"@level":`) {
		text = "{" + text
	}
	switch {
	case strings.HasPrefix(text, "["+jsonStart):
		gjson.Parse(text).ForEach(func(_, message gjson.Result) bool {
			l.text = message.Raw
			u.event(l, isWholeObject(l.text))
			return true
		})
		return true
	case strings.HasPrefix(text, jsonStart) || strings.HasPrefix(text, "{") && strings.Contains(text, `"@message"`):
		u.flush()
		l.text = text
		u.json = l
	case u.json.text == "":
		return false
	case findMarker(text) != noMarker:
		u.flushJSON()
		return false
	default:
		if !u.json.full && !strings.HasSuffix(u.json.text, " ") && !endsInID(u.json.text) {
			u.json.text += " "
		}
		u.json.text += l.text
		u.json.full, u.json.joined = l.full, true
	}
	if whole := strings.Contains(text, "}") && isWholeObject(u.json.text); whole || len(u.json.text) > maxGlued {
		l, u.json = u.json, line{}
		u.event(l, whole)
	}
	// Clone the pending line, or each unit would keep a whole window of the log in memory.
	u.json.text, u.json.stamp = strings.Clone(u.json.text), strings.Clone(u.json.stamp)
	return true
}

// endsInID reports whether s stops inside the "[id=…]" of a progress line.
func endsInID(s string) bool {
	word := s[strings.LastIndexByte(s, ' ')+1:]
	return strings.HasPrefix(word, "[id=") && !strings.ContainsAny(word, "],")
}

// isWholeObject allows for something after the object, such as a comma.
func isWholeObject(s string) bool { return gjson.Valid(s[:strings.LastIndexByte(s, '}')+1]) }

func (u *unit) flushJSON() {
	if l := u.json; l.text != "" {
		u.json = line{}
		u.event(l, false)
	}
}

// event reads one -json message. Most have an @message field with the line that the text output would show.
func (u *unit) event(l line, whole bool) {
	get := func(path string) string { return gjson.Get(l.text, path).Str }
	message := get(`\@message`)
	if !whole && message == "" {
		_, message, _ = strings.Cut(l.text, `"@message":"`)
		message = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(message)
	}
	l.stamp = cmp.Or(get(`\@timestamp`), l.stamp)
	kind := get("type")
	u.takePlanJSON(l, kind)
	u.noteAfterPlan(message)
	if strings.HasPrefix(kind, "action_") {
		// The message lacks the trigger in some releases, and the event in all.
		verb, _, _ := strings.Cut(message, ": ")
		call := verb + ": " + get("hook.action.addr") + " (triggered by " + get("hook.lifecycle.resource.addr") + ")"
		u.takeAction(l, call, printed.Event(get("hook.lifecycle.trigger_event")))
		return
	}
	parsed := parseProgress(message)
	if parsed.kind > addressOnly {
		u.record(l, parsed)
		return
	}
	if summary, ok := strings.CutPrefix(message, "Error:"); ok {
		u.jsonError(l, strings.TrimSpace(summary), whole)
		return
	}
	m := findMarker(strings.TrimSpace(message))
	if kind == "version" {
		m = lockTaken
	}
	if m != noMarker {
		l.text = message
		u.p.mark(m, l)
	}
}

func (u *unit) jsonError(l line, summary string, whole bool) {
	fields := gjson.Get(l.text, "diagnostic")
	d := &diagnostic{line: l.number, at: parseStamp(l.stamp), framed: true, cut: !whole}
	text := summary + "\n\n" + fields.Get("detail").Str
	var paragraphs []string
	for paragraph := range strings.SplitSeq(text[:min(len(text), maxErrorText)], "\n\n") {
		if paragraph = strings.Join(strings.Fields(paragraph), " "); paragraph != "" {
			paragraphs = append(paragraphs, paragraph)
		}
	}
	d.text = strings.Clone(strings.Join(paragraphs, "\n"))
	source := "in " + fields.Get("snippet.context").Str + ":1:" + fields.Get("snippet.code").Str
	if address := fields.Get("address").Str; address != "" {
		source = "with " + address + ", " + source
	}
	d.parseSource(source)
	d.sourced, d.joined = fields.Get("range").Exists() || d.address != "", l.joined
	u.fail(d)
}
