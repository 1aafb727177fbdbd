package main

import (
	"strings"
	"testing"
)

func TestAnExportCannotDriveATerminalWhereverItsWritesAreCut(t *testing.T) {
	t.Parallel()
	const (
		export = "{\"note\":\"да\u202e\u009b2J\"}\n{\"note\":\"\x1b\U000E0041\"}"
		want   = `{"note":"да\u202e\u009b2J"}` + "\n" + `{"note":"\u001b\udb40\udc41"}`
	)
	for cut := range len(export) {
		var got strings.Builder
		w := &escapingWriter{out: &got}
		for _, part := range []string{export[:cut], export[cut:]} {
			if _, err := w.Write([]byte(part)); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.flush(len(w.pending)); err != nil || got.String() != want || !w.escaped {
			t.Fatalf("cut at %d: got %+q, %v; want %+q", cut, &got, err, want)
		}
	}
}
