package atomicfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"assent/internal/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(*os.File) error {
	return func(draft *os.File) error {
		_, err := draft.WriteString(content)
		return err
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file contains %q (%v), want %q", got, err, want)
	}
}

func wantNoDraft(t *testing.T, path string) {
	t.Helper()
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Errorf("the folder contains %v (%v)", files, err)
	}
}

func TestAReaderSeesTheOldContentUntilTheNewIsWhole(t *testing.T) {
	t.Parallel()
	for _, o := range []atomicfile.Options{{}, {NoSync: true}, {SyncFolder: true}} {
		path := filepath.Join(t.TempDir(), "file")
		must(t, atomicfile.Write(path, o, text("old")))
		must(t, atomicfile.Write(path, o, func(draft *os.File) error {
			defer wantContent(t, path, "old")
			return text("new")(draft)
		}))
		wantContent(t, path, "new")
		wantNoDraft(t, path)
	}
}

func TestAFailedWriteLeavesNoTrace(t *testing.T) {
	t.Parallel()
	path, full := filepath.Join(t.TempDir(), "file"), errors.New("the disk is full")
	must(t, atomicfile.Write(path, atomicfile.Options{}, text("old")))
	err := atomicfile.Write(path, atomicfile.Options{}, func(draft *os.File) error { return errors.Join(text("ne")(draft), full) })
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old")
	wantNoDraft(t, path)
}

func TestAnExclusiveWriteYieldsToOneThatFinishedFirst(t *testing.T) {
	t.Parallel()
	path, exclusive := filepath.Join(t.TempDir(), "file"), atomicfile.Options{Exclusive: true}
	err := atomicfile.Write(path, exclusive, func(draft *os.File) error {
		must(t, atomicfile.Write(path, exclusive, text("quick")))
		return text("slow")(draft)
	})
	if !errors.Is(err, os.ErrExist) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "quick")
	wantNoDraft(t, path)
}
