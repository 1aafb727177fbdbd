package api

import "testing"

func TestHalfASurrogatePairIsNotText(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]bool{
		`"\udc80"`: true, `"\uD83D"`: true, `"\ud83d\n"`: true, `"\ud83d\u0041"`: true, `"\ud83d\ude00\ude00"`: true,
		`"\ud83d\ude00"`: false, `"\\udc80"`: false, `"\ufffd\\"`: false,
	} {
		if got := hasHalfPair([]byte(body)); got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}
