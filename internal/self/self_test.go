package self

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"", "a=b", "it's", "$HOME `id` *", "~", "#", "two\nlines", `back\slash`} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+Quote(word)).Output()
		if err != nil || string(out) != "["+word+"]" {
			t.Errorf("%q came back as %q, %v", word, out, err)
		}
	}
}

// The binary of a test lies where `go run` puts its own, so Command takes it for one.
func TestALinePrintedUnderGoRunWorksFromAnotherFolder(t *testing.T) {
	t.Parallel()
	line := Command("policy", "starter")
	shell := exec.Command("sh", "-c", line)
	shell.Dir = t.TempDir()
	if out, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(out), "people:") {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
}
