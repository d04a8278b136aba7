package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// answer returns the reply to "can I press Retry?": a few words, their ink, and the rest.
func (s *session) answer() (badge string, paint ink, rest string) {
	d := s.data.Diagnosis
	switch {
	case !s.loaded:
		return "READING", s.th.calmBadge, "Reading the case."
	case s.data.unreadable != "":
		return "DO NOT RETRY", s.th.badBadge, "The case cannot be read any more: " + s.data.unreadable
	case s.collect.busy():
		rest = "Still collecting: " + s.collect.tally() + "."
		if d != nil && !d.SafeToRerun && s.collect.onlyPlansLeft() {
			rest += " So far: " + report.SoFar(d)
		}
		return "DO NOT RETRY YET", s.th.warnBadge, rest
	case d == nil:
		return "DO NOT RETRY YET", s.th.warnBadge, "Nothing is known until the evidence is collected."
	}
	badge, rest = splitHeadline(d)
	switch now := s.opts.Now(); {
	case d.SafeToRerun && report.Stale(d, now):
		return badge, s.th.warnBadge, "As of " + report.Ago(now.Sub(d.AsOf)) + pick(s.data.ReadOnly == "", " (r collects again)", "") + ". " + rest
	case d.SafeToRerun, d.Progress == model.Recovered:
		return badge, s.th.goodBadge, rest
	case d.Verdict == model.VerdictRerun, d.Verdict == model.VerdictWait, len(d.Needs) > 0:
		return badge, s.th.warnBadge, rest
	}
	return badge, s.th.badBadge, rest
}

// splitHeadline returns the answer, and the headline without it.
func splitHeadline(d *model.Diagnosis) (answer, rest string) {
	answer = cmp.Or(d.Answer, pick(d.SafeToRerun, "SAFE TO RETRY", "DO NOT RETRY"))
	return answer, strings.TrimLeft(strings.TrimPrefix(d.Headline, answer), ".:, ")
}

func (s *session) headline(width int) []string {
	badge, paint, rest := s.answer()
	head := s.doc(width)
	head.hang(paint(" "+badge+" ")+" ", s.th.bold, rest)
	return head.lines
}

// bannerRoom is 3 rows in a window of 24. With the tabs above and the rule below, the header then takes 5.
func (s *session) bannerRoom() int { return max(s.height/8, 2) }

// banner is the verdict as every screen shows it.
func (s *session) banner(width int) []string {
	d, room := s.data.Diagnosis, s.bannerRoom()
	// The Verdict screen has the alerts and the gates in full.
	if d == nil || s.collect.busy() || d.Progress == model.Recovered || s.tab == tabVerdict && len(s.overlays) == 0 {
		return clip(s.headline(width), room, width)
	}
	lines := clip(s.headline(width), min(room-1, max(room/3, 2)), width)
	if n := len(d.Alerts); n > 0 {
		alert := s.doc(width)
		alert.hang(s.th.bad("! "), s.th.bad, pick(n > 1, fmt.Sprintf("(1 of %d) ", n), "")+d.Alerts[0])
		lines = append(lines, clip(alert.lines, max(room/3, 1), width)...)
	}
	return append(lines, s.gateSummary(width, room-len(lines))...)
}

// status is the title of the rule under the banner: the evidence's age, and what is being watched.
func (s *session) status() string {
	d := s.data.Diagnosis
	if d == nil || s.collect.busy() || d.Progress == model.Recovered {
		return ""
	}
	age := ""
	if !d.AsOf.IsZero() {
		age = "evidence read " + report.Ago(s.opts.Now().Sub(d.AsOf))
	}
	return joined(" · ", age, s.watchStatus())
}

// gateSummary shows as many of the gates as fit. The passed ones are the first to be left out.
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
