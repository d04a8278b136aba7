package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// staleAfter is the age from which "safe" is shown with its age: anything may have run since.
const staleAfter = 15 * time.Minute

// answer returns the reply to "can I press Retry?": a few words, their ink, and the rest.
func (s *session) answer() (badge string, paint ink, text string) {
	d := s.data.Diagnosis
	switch {
	case !s.loaded:
		return "READING", s.th.calmBadge, "Reading the case."
	case s.data.unreadable != "":
		return "DO NOT RETRY", s.th.badBadge, "The case cannot be read any more: " + s.data.unreadable
	case s.collect.busy():
		text = "Still collecting: " + s.collect.tally() + "."
		if d != nil && !d.SafeToRerun && s.collect.onlyPlansLeft() {
			_, rest := splitHeadline(d)
			text += " Provisional: " + rest
		}
		return "DO NOT RETRY YET", s.th.warnBadge, text
	case d == nil:
		return "DO NOT RETRY YET", s.th.warnBadge, "Nothing is known until the evidence is collected."
	}
	badge, text = splitHeadline(d)
	switch {
	case d.SafeToRerun:
		if age := s.opts.Now().Sub(s.data.CollectedAt); !s.data.CollectedAt.IsZero() && age > staleAfter {
			text = "As of " + ago(age) + pick(s.data.ReadOnly == "", " (r collects again)", "") + ". " + text
		}
		return badge, s.th.goodBadge, text
	case d.Verdict == model.VerdictRerun || d.Verdict == model.VerdictWait:
		return badge, s.th.warnBadge, text
	}
	return badge, s.th.badBadge, text
}

// splitHeadline parts the headline's opening capitals from the rest.
func splitHeadline(d *model.Diagnosis) (answer, rest string) {
	if i := strings.IndexAny(d.Headline, ".:,"); i > 0 && d.Headline[:i] == strings.ToUpper(d.Headline[:i]) {
		return d.Headline[:i], strings.TrimSpace(d.Headline[i+1:])
	}
	return pick(d.SafeToRerun, "SAFE TO RETRY", "DO NOT RETRY"), d.Headline
}

// banner is the verdict as every screen shows it, in at most a third of the height.
func (s *session) banner(width int) []string {
	badge, paint, text := s.answer()
	head := s.doc(width)
	head.hang(paint(" "+badge+" ")+" ", s.th.bold, text)
	room := s.height / 3
	d := s.data.Diagnosis
	if d == nil || s.collect.busy() {
		return clip(head.lines, min(room, 3), width)
	}
	if s.tab == tabVerdict && len(s.overlays) == 0 {
		// The page below has the alerts and gates in full.
		return clip(head.lines, room, width)
	}
	lines := clip(head.lines, max(room/3, 2), width)
	if n := len(d.Alerts); n > 0 {
		alert := s.doc(width)
		alert.hang(s.th.bad("! "), s.th.bad, pick(n > 1, fmt.Sprintf("(1 of %d) ", n), "")+d.Alerts[0])
		lines = append(lines, clip(alert.lines, max(room/6, 1), width)...)
	}
	return append(lines, s.gateSummary(width, room-len(lines))...)
}

// gateSummary says as much of the gates as fits, and drops the passed ones first.
func (s *session) gateSummary(width, room int) []string {
	var passed, open, settle []string
	for _, g := range s.gates() {
		sign, paint := s.th.status(g.Status)
		if g.Status == model.Pass {
			passed = append(passed, paint(sign)+" "+s.th.muted(g.Label))
			continue
		}
		item := paint(sign + " " + g.Label)
		open = append(open, item)
		if g.Settle != "" {
			item += s.th.muted(" → ") + s.th.plain(g.Settle)
		} else if len(g.Evidence) > 0 {
			item += s.th.muted(": " + g.Evidence[0])
		}
		settle = append(settle, fit(item, width))
	}
	var tally []string
	if len(passed) > 0 {
		tally = []string{s.th.good("✓") + s.th.muted(" "+text.Count(len(passed), "gate")+" passed")}
	}
	for _, lines := range [][]string{
		slices.Concat(settle, flow(passed, width)),
		slices.Concat(settle, tally),
		settle,
	} {
		if len(lines) <= room {
			return lines
		}
	}
	return clip(flow(slices.Concat(open, tally), width), room, width)
}

// gates returns the gates with the failed ones first and the passed ones last.
func (s *session) gates() []model.Gate {
	rank := map[model.Status]int{model.Fail: -1, model.Pass: 1}
	return slices.SortedStableFunc(slices.Values(s.data.Diagnosis.Gates), func(a, b model.Gate) int {
		return rank[a.Status] - rank[b.Status]
	})
}
