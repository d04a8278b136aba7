package applylog

import "strings"

// take reads one line of the unit's output.
func (u *unit) take(l line) {
	text := strings.TrimSpace(l.text)
	if text == "" {
		u.blank()
		return
	}
	u.takeText(l, text)
	u.afterText = true
}

func (u *unit) takeText(l line, text string) {
	if u.takePlan(l) || u.skipsPlannedText(l.text, text) || u.skipsPowerShell(text) || u.takeJSON(l, text) ||
		u.takeProgress(l, text) || u.takeAction(l, text, "") {
		return
	}
	u.noteAfterPlan(text)
	if u.block == nil || u.block.bar == "" || strings.HasPrefix(text, "##[") {
		u.takeCommand(l.text)
	}
	if m := findMarker(text); m != noMarker && !u.block.quotes(m, text) {
		l.text = text
		u.p.mark(m, l)
		return
	}
	if u.block == nil {
		u.p.noteTool(text)
	}
	u.takeErrorLine(l)
}

// skipsPlannedText drops a heredoc in a plan. A script in it could hold text such as "Error:", which would be misread.
func (u *unit) skipsPlannedText(raw, text string) bool {
	inside := u.inHeredoc && strings.HasPrefix(raw, "    ") && !strings.HasPrefix(text, "EOT")
	u.inHeredoc = inside || u.block == nil && strings.Contains(text, "= <<-EOT")
	return inside
}

// skipsPowerShell drops the record that PowerShell puts after the first line of
// standard error. It quotes the command, which is no new attempt.
func (u *unit) skipsPowerShell(text string) bool {
	u.inRecord = u.inRecord && text[0] == '+' || strings.HasPrefix(text, "At ") && strings.Contains(text, " char:")
	return u.inRecord
}

func (u *unit) blank() {
	u.afterText = false
	u.flushJSON()
	u.flushProgress()
	if u.block != nil && u.block.bar == "" {
		u.block.add(line{})
	}
}

// takeProgress reads a progress line, which may have been wrapped over several.
func (u *unit) takeProgress(l line, text string) bool {
	if first := u.begun; first.text != "" {
		gap := ""
		if !first.full && u.begunAs.kind == addressOnly && strings.Count(first.text, `"`)%2 == 1 && !strings.HasSuffix(first.text, " ") {
			gap = " "
		}
		rest := l.text
		if u.begunAs.kind != addressOnly {
			rest = strings.TrimLeft(rest, " ")
		}
		if whole := joinProgress(first.text, u.begunAs, gap, rest); whole.kind != noProgress {
			first.text, first.full, first.joined = first.text+gap+rest, l.full, true
			u.begun = line{}
			return u.begin(first, whole)
		}
		u.flushProgress()
	}
	parsed := parseProgress(text)
	if parsed.kind == noProgress {
		return false
	}
	l.text = strings.TrimLeft(l.text, " \t")
	return u.begin(l, parsed)
}

// begin records a whole progress line, or keeps an unfinished one until the next line. It returns false for a lone address,
// which may be a word in an error.
func (u *unit) begin(l line, parsed progress) bool {
	if !parsed.open {
		u.record(l, parsed)
		return true
	}
	u.begun, u.begunAs = l, parsed
	return parsed.kind != addressOnly
}

func (u *unit) flushProgress() {
	if l := u.begun; l.text != "" {
		u.begun = line{}
		u.record(l, u.begunAs)
	}
}

// takeCommand hands the job a line that may show a command. Each command is kept with its attempt, so it counts against the memory.
func (u *unit) takeCommand(text string) {
	if strings.Contains(text, "terra") || strings.Contains(text, "tofu") || strings.Contains(text, "TF_") {
		u.p.spendOnContext(len(text))
	}
	if u.p.spendOnContext(0) {
		u.job.Take(text)
	}
}
