package cli

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database

	"tftriage/internal/base/usererr"
)

// window is a span of the day, on some days of the week. One that ends before
// it starts runs past midnight, and belongs to the day on which it starts.
type window struct {
	days     [7]bool
	from, to time.Duration
	zone     *time.Location
}

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// parseWindow reads "[DAYS] HH:MM-HH:MM [ZONE]". With no days it holds every day, and with no zone it is in UTC.
func parseWindow(text string) (window, error) {
	bad := func(what string) (window, error) {
		return window{}, usererr.New("write it as 'Mon-Fri 09:00-17:00 Europe/Berlin'", "--deploy-window %q has %s", text, what)
	}
	w := window{zone: time.UTC}
	fields := strings.Fields(strings.ReplaceAll(text, "–", "-"))
	span := slices.IndexFunc(fields, func(f string) bool { return strings.Contains(f, ":") })
	if span < 0 || span+2 < len(fields) {
		return bad("no range of hours, or more than one")
	}
	from, to, _ := strings.Cut(fields[span], "-")
	var okFrom, okTo bool
	w.from, okFrom = timeOfDay(from)
	w.to, okTo = timeOfDay(to)
	if !okFrom || !okTo || w.from == w.to {
		return bad("hours that cannot be read")
	}
	if !w.setDays(strings.Join(fields[:span], ",")) {
		return bad("days that cannot be read")
	}
	if span+1 < len(fields) {
		var err error
		if w.zone, err = time.LoadLocation(fields[span+1]); err != nil {
			return bad("an unknown time zone")
		}
	}
	return w, nil
}

func timeOfDay(text string) (time.Duration, bool) {
	if text == "24:00" {
		return 24 * time.Hour, true
	}
	t, err := time.Parse("15:04", text)
	return sinceMidnight(t), err == nil
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

func (w *window) setDays(text string) bool {
	if text == "" {
		text = "sun-sat"
	}
	day := func(name string) int { return slices.Index(dayNames, name[:min(3, len(name))]) }
	for part := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ',' }) {
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		from, to := day(first), day(last)
		if from < 0 || to < 0 {
			return false
		}
		for d := from; d != to; d = (d + 1) % 7 {
			w.days[d] = true
		}
		w.days[to] = true
	}
	return true
}

// Holds reports whether t lies inside the window.
func (w window) Holds(t time.Time) bool {
	t = t.In(w.zone)
	at, today := sinceMidnight(t), t.Weekday()
	if w.from < w.to {
		return w.days[today] && at >= w.from && at < w.to
	}
	return w.days[today] && at >= w.from || w.days[(today+6)%7] && at < w.to
}
