package textio

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Reasons why a text gives no time. Each completes the sentence "the time …".
var (
	ErrNotTime       = errors.New("is not a date with a time of day")
	ErrAmbiguousDate = errors.New("could have its day or its month first")
	ErrAmbiguousZone = errors.New("names a zone that is not UTC and gives no offset")
)

// DateOrder says how to read a date such as 03/04/2026.
type DateOrder int

// The orders. With UnknownOrder, a date that has two readings is refused.
const (
	UnknownOrder DateOrder = iota
	MonthFirst
	DayFirst
)

type timePatterns struct{ epoch, clock, zone, noise, numeric *regexp.Regexp }

var timeSyntax = sync.OnceValue(func() timePatterns {
	return timePatterns{
		epoch:   regexp.MustCompile(`^(?:/DATE\(|@)?(\d{10}|\d{13})(?:\.\d+)?(?:(?:[+-]\d{4})?\)/)?$`),
		clock:   regexp.MustCompile(`(?:^|[ T_])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M\b)?`),
		zone:    regexp.MustCompile(`^ ?\(?(?:Z|UTC?|GMT)? ?(?:([+-])(\d\d?)(?::?(\d\d))?(?: [A-Z]{3,5})?)?\)?(?: |$)`),
		noise:   regexp.MustCompile(`\([A-Z ]*\)|\b(?:MON|TUES?|WED(?:NES)?|THU(?:RS)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b|\bAT\b`),
		numeric: regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-](\d{4})$`),
	}
})

// Time reads a moment in the spellings of ISO 8601, date(1), HTTP, JavaScript,
// .NET, spreadsheets and Unix, and returns it in UTC. A time without a zone is
// taken as UTC. The error never quotes s.
func Time(s string, order DateOrder) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339Nano, s); err == nil {
		return t.UTC(), nil
	}
	s = strings.ToUpper(strings.Join(strings.Fields(s), " "))
	for _, layout := range []string{"20060102T150405Z0700", "20060102T150405"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UTC(), nil
		}
	}
	syntax := timeSyntax()
	if m := syntax.epoch.FindStringSubmatch(s); m != nil {
		ms, _ := strconv.ParseInt((m[1] + "000")[:13], 10, 64) // digits
		return time.UnixMilli(ms).UTC(), nil
	}
	span := syntax.clock.FindStringIndex(s)
	if span == nil {
		return time.Time{}, ErrNotTime
	}
	sinceMidnight, ok := timeOfDay(syntax.clock.FindStringSubmatch(s))
	if !ok {
		return time.Time{}, ErrNotTime
	}
	after := s[span[1]:]
	if m := syntax.zone.FindStringSubmatch(after); m != nil {
		offset := time.Duration(number(m[2]))*time.Hour + time.Duration(number(m[3]))*time.Minute
		if m[1] == "-" {
			offset = -offset
		}
		sinceMidnight, after = sinceMidnight-offset, after[len(m[0]):]
	}
	after = syntax.noise.ReplaceAllString(after, "")
	if strings.ContainsFunc(after, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return time.Time{}, ErrAmbiguousZone
	}
	words := strings.ReplaceAll(syntax.noise.ReplaceAllString(s[:span[0]], "")+" "+after, ",", " ")
	day, err := date(strings.Join(strings.Fields(words), " "), order)
	if err != nil {
		return time.Time{}, err
	}
	return day.Add(sinceMidnight), nil
}

func timeOfDay(m []string) (time.Duration, bool) {
	hour, minute, second := number(m[1]), number(m[2]), number(m[3])
	if hour > 23 || minute > 59 || second > 60 || m[5] != "" && hour > 12 {
		return 0, false
	}
	switch m[5] {
	case "AM":
		hour %= 12
	case "PM":
		hour = hour%12 + 12
	}
	nanos := number((m[4] + "000000000")[:9])
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanos), true
}

func date(s string, order DateOrder) (time.Time, error) {
	if m := timeSyntax().numeric.FindStringSubmatch(s); m != nil {
		first, second := number(m[1]), number(m[3])
		switch {
		case first > 12 || m[2] == "." || second <= 12 && order == DayFirst:
			s = m[4] + "-" + m[3] + "-" + m[1]
		case second > 12 || first == second || order == MonthFirst:
			s = m[4] + "-" + m[1] + "-" + m[3]
		default:
			return time.Time{}, ErrAmbiguousDate
		}
	}
	for _, layout := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
	} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, nil
		}
	}
	return time.Time{}, ErrNotTime
}

// number returns the value of a run of digits, and 0 for none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// OrderOf returns the order of day and month that a time shows, as 25/03/2026 09:00 does.
func OrderOf(s string) DateOrder {
	day, _, _ := strings.Cut(strings.ReplaceAll(s, ",", " "), " ")
	m := timeSyntax().numeric.FindStringSubmatch(day)
	switch {
	case m != nil && number(m[1]) > 12:
		return DayFirst
	case m != nil && number(m[3]) > 12:
		return MonthFirst
	}
	return UnknownOrder
}
