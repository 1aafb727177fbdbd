// Package period reads the two ends of a span of time as a person gives them.
package period

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Parse returns the span's first instant and the first one after it; an end that is "" gives the
// zero time. A date is a day in UTC, and is included whole at either end. Anything that could be read
// in two ways, such as 03/04/2026 or a time with no zone, is refused.
func Parse(from, to string) (start, end time.Time, err error) {
	if start, err = instant(from, 0); err != nil {
		return start, end, fmt.Errorf("--from: %w", err)
	}
	if end, err = instant(to, 24*time.Hour); err != nil {
		return start, end, fmt.Errorf("--to: %w", err)
	}
	if !end.IsZero() && !start.Before(end) {
		return start, end, errors.New("--from is not before --to, so nothing lies between them: swap them")
	}
	return start, end, nil
}

func instant(text string, intoDay time.Duration) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(intoDay), nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, fmt.Errorf("%q is ambiguous or not a date: write year-month-day, as in 2026-03-31, or a time with its zone, as in 2026-03-31T09:00:00Z", text)
	}
	return t, nil
}

// Midnight returns the start of the day that is so many days after t's, in t's time zone.
func Midnight(t time.Time, days int) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day+days, 0, 0, 0, 0, t.Location())
}
