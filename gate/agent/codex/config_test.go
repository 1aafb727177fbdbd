package codex

import (
	"strings"
	"testing"
)

func TestInstallingAgainAllowsApproveRunAndKeepsTheUsersLines(t *testing.T) {
	t.Parallel()
	const binary = "/usr/bin/assent"
	current, err := withServer(nil, binary)
	if err != nil {
		t.Fatal(err)
	}
	want := string(current) + "startup_timeout_sec = 30\n"
	for _, old := range []string{want, strings.Replace(want, allowApproveRun+"\n", "", 1)} {
		if got, err := withServer([]byte(old), binary); err != nil || string(got) != want {
			t.Errorf("got %v and:\n%s\nwant:\n%s", err, got, want)
		}
	}
}
