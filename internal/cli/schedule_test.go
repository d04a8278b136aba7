package cli

import (
	"testing"
	"time"
)

func TestHolds(t *testing.T) {
	// 6 July 2026 is a Monday, when Berlin is two hours ahead of UTC.
	for _, tc := range []struct {
		window, at string
		want       bool
	}{
		{"Mon-Fri 09:00-17:00 Europe/Berlin", "2026-07-06T07:00:00Z", true},
		{"Mon-Fri 09:00-17:00 Europe/Berlin", "2026-07-06T15:00:00Z", false},
		{"Mon-Fri 09:00-17:00 Europe/Berlin", "2026-07-05T10:00:00Z", false},
		{"9:00-24:00", "2026-07-05T23:59:00Z", true},
		{"Saturday, Sun 22:00-02:00", "2026-07-06T01:00:00Z", true},
		{"Sat,Sun 22:00-02:00", "2026-07-04T01:00:00Z", false},
		{"fri-mon 00:00-01:00", "2026-07-05T00:30:00Z", true},
	} {
		w, err := parseWindow(tc.window)
		at, _ := time.Parse(time.RFC3339, tc.at)
		if err != nil || w.Holds(at) != tc.want {
			t.Errorf("%q at %s: want %v (error %v)", tc.window, tc.at, tc.want, err)
		}
	}
	for _, bad := range []string{"", "Mon", "Moo 09:00-10:00", "09:00", "25:00-26:00", "09:00-09:00", "09:00-10:00 Mars/Base", "09:00-10:00 UTC extra"} {
		if _, err := parseWindow(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
