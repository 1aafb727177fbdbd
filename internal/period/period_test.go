package period

import (
	"testing"
	"time"
)

func TestADateIsIncludedWholeAndATimeIsExact(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"2026-03-31", "2026-03-31", "2026-03-31T00:00:00Z", "2026-04-01T00:00:00Z"},
		{"2026-03-31T09:00:00+01:00", " 2026-03-31T09:00:00Z ", "2026-03-31T08:00:00Z", "2026-03-31T09:00:00Z"},
	} {
		start, end, err := Parse(c[0], c[1])
		if err != nil || start.UTC().Format(time.RFC3339) != c[2] || end.UTC().Format(time.RFC3339) != c[3] {
			t.Errorf("%q: got %v to %v, %v", c, start, end, err)
		}
	}
}

func TestWhatIsAmbiguousOrBackwardsIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"03/04/2026", ""}, {"", "03.04.26"}, {"2026-03-31T09:00:00", ""}, {"2026-02-30", ""}, {"2026-04-01", "2026-03-31"},
	} {
		if _, _, err := Parse(c[0], c[1]); err == nil {
			t.Errorf("%q was accepted", c)
		}
	}
}
