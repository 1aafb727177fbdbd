package secret

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileGivesItsOneLineOrAnErrorWithoutIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hunter2")
	t.Setenv("KEY", "")
	t.Setenv("KEY_FILE", path)
	refused := func(why string) {
		t.Helper()
		if got, err := Read("KEY"); err == nil || got != "" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %q, %v", why, got, err)
		}
	}
	save := func(text string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	refused("no file")
	for _, text := range []string{"\n", "hunter2\nmore\n", "\xff\xfeh\x00u\x00"} {
		save(text)
		refused(text)
	}
	save("\uFEFF hunter2\r\n")
	if got, err := Read("KEY"); got != "hunter2" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	t.Setenv("KEY", "hunter2")
	refused("both are set")
}
