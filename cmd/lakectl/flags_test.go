package main

import (
	"testing"
	"time"
)

func TestDurationsTakeDaysAndWeeks(t *testing.T) {
	const day = 24 * time.Hour
	for text, d := range map[string]time.Duration{
		"0s": 0, "90s": 90 * time.Second, "5 min": 5 * time.Minute, "7d": 7 * day, "7 days": 7 * day, "1.5d": 36 * time.Hour, "2w1d1h": 15*day + time.Hour,
	} {
		got, err := parseDuration(text)
		must(t, err)
		want(t, text, got, d)
	}
	for _, text := range []string{"", "7", "-1h", "d", "1..2d", "999999999d"} {
		if d, err := parseDuration(text); err == nil {
			t.Errorf("%q gave %v", text, d)
		}
	}
}

func TestTimesAreUTCUnlessTheyHaveAnOffset(t *testing.T) {
	for _, text := range []string{"2026-01-31", "2026-01-31 00:00:00", "2026-01-31T02:00:00+02:00"} {
		got, err := parseTime(text)
		must(t, err)
		want(t, text, timeText(got), "2026-01-31T00:00:00.000Z")
	}
}
