package messenger_test

import (
	"testing"

	"assent/messenger"
)

func TestAnAmountIsReadAsPeopleTypeItOrNotAtAll(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"2000": "2000", " 2,000 ": "2000", "2\u00a0000": "2000", "$1,234,567.89": "1234567.89", "2000 USD": "2000", "12,5 €": "12.5", "0.5": "0.5",
		"": "", "2k": "", "1,2345": "", "0,500": "", "1.000,50": "", "-5": "", "1e3": "", "200 or 300": "", "ok": "",
	} {
		if got := messenger.ReadAmount(typed); got != want {
			t.Errorf("%q is read as %q, want %q", typed, got, want)
		}
	}
}
