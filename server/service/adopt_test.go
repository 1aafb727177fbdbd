//go:build unix

package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var hostsFiles = map[string]string{
	"keys.json": "keys", "keys.json.bak": "old keys", "position.json": "7", "postgres/base/5/1": "rows",
	"postgres/postgresql.conf": "#archive_command = ''\nshared_buffers = 128MB\n",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func wantFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s has %q, want %q: %v", name, got, want, err)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func folders(t *testing.T) (from, to string) {
	t.Parallel()
	from, to = t.TempDir(), t.TempDir()
	put(t, from, hostsFiles)
	return from, to
}

// copyHost does what an install does before it starts the service.
func copyHost(ctx context.Context, from, to string) error {
	a, err := adopt(from, to)
	if err != nil {
		return err
	}
	defer a.Close()
	if err := discardUnfinished(to); err != nil || a.Copied() {
		return err
	}
	return a.copy(ctx)
}

func TestAdoptingMovesTheHostsFilesAndNoOthers(t *testing.T) {
	from, to := folders(t)
	others := map[string]string{"login.json": "the gate's", "src/keys.json": "a project's"}
	put(t, from, others)
	put(t, from, map[string]string{policyName: "policy", "serve.lock": ""})
	put(t, to, map[string]string{policyName: "policy"})
	must(t, copyHost(t.Context(), from, to))
	wantFiles(t, from, hostsFiles)

	a, err := adopt(from, to) // as after a crash
	must(t, err)
	defer a.Close()
	left, err := a.Finish()
	if must(t, err); !slices.Equal(left, []string{"login.json", "src"}) || exists(filepath.Join(to, "login.json")) {
		t.Errorf("left %q", left)
	}
	wantFiles(t, from, others)
	wantFiles(t, to, hostsFiles)
}

func TestAdoptingRefusesWhatLeadsOutOfTheFolder(t *testing.T) {
	for problem, c := range map[string]struct {
		plant func(from string) error
		want  string
	}{
		"link":      {func(from string) error { return os.Symlink("/tmp", from+"/postgres/pg_wal") }, "pg_wal is a link"},
		"pipe":      {func(from string) error { return syscall.Mkfifo(from+"/postgres/pipe", 0o600) }, "special file"},
		"hard link": {func(from string) error { return os.Link(from+"/keys.json", from+"/spare") }, "second name"},
		"next keys": {func(from string) error { return os.WriteFile(from+"/keys.json.next", nil, 0o600) }, "did not end"},
		"library": {func(from string) error {
			return os.WriteFile(from+"/postgres/postgresql.auto.conf", []byte("\t Shared_Preload_Libraries='/tmp/a.so'\r\n"), 0o600)
		}, "sets shared_preload_libraries"},
		"include": {func(from string) error {
			return os.WriteFile(from+"/postgres/postgresql.auto.conf", []byte("include_dir '/tmp'"), 0o600)
		}, "sets include_dir"},
	} {
		t.Run(problem, func(t *testing.T) {
			from, to := folders(t)
			must(t, c.plant(from))
			wantError(t, copyHost(t.Context(), from, to), c.want)
			wantFiles(t, from, hostsFiles)
			must(t, discardUnfinished(to))
			if left, _ := os.ReadDir(to); len(left) > 0 {
				t.Errorf("half a copy is left: %v", left)
			}
		})
	}
}

func TestAnInterruptedAdoptionIsRepeated(t *testing.T) {
	from, to := folders(t)
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, copyHost(interrupted, from, to), "canceled")
	put(t, to, map[string]string{"keys.json": "ke", "postgres/base/5/1": ""})
	must(t, copyHost(t.Context(), from, to))
	wantFiles(t, to, hostsFiles)
}

func TestAdoptingReplacesNoHost(t *testing.T) {
	from, to := folders(t)
	wantError(t, copyHost(t.Context(), to, from), "there is no host")
	for name := range hostsFiles {
		taken := t.TempDir()
		put(t, taken, map[string]string{name: "another host's"})
		wantError(t, copyHost(t.Context(), from, taken), "replaces nothing")
	}

	must(t, copyHost(t.Context(), from, to))
	later := time.Now().Add(time.Minute)
	must(t, os.Chtimes(filepath.Join(from, "postgres/base/5/1"), later, later))
	wantError(t, copyHost(t.Context(), from, to), "has been used since")
}

func TestAdoptingAgainRemovesNoHostThatCameLater(t *testing.T) {
	from, to := folders(t)
	must(t, copyHost(t.Context(), from, to))
	for range 2 { // a repeat finds nothing left to do
		a, err := adopt(from, to)
		must(t, err)
		_, err = a.Finish()
		must(t, errors.Join(err, a.Close()))
	}

	put(t, from, map[string]string{keysName: "an older host's, moved here"})
	must(t, os.Chtimes(filepath.Join(from, keysName), time.Time{}, time.Now().Add(-time.Hour)))
	wantError(t, copyHost(t.Context(), from, to), "replaces nothing")
}

func TestAdoptingRefusesARunningHost(t *testing.T) {
	from, to := folders(t)
	lock, err := os.Create(filepath.Join(from, "serve.lock"))
	must(t, err)
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	wantError(t, copyHost(t.Context(), from, to), "stop it first")
}

// A value that stayed behind would let a restore bring back what was ended or erased.
func TestAdoptingKnowsEveryValueThatAHostSaves(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("../history.go")
	must(t, err)
	saved := regexp.MustCompile(`openSavedValue\[\w+\]\(cfg, "([^"]+)"`).FindAllSubmatch(source, -1)
	if len(saved) == 0 {
		t.Fatal("the saved values are opened elsewhere now")
	}
	for _, match := range saved {
		if name := string(match[1]); !isHostFile(name) || !isHostFile(name+".lock") {
			t.Errorf("isHostFile does not know %s", name)
		}
	}
}
