package server

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAFileIsTakenOnceItHasSettled(t *testing.T) {
	t.Parallel()
	old, half, whole, gone := fileVersion{text: "old"}, fileVersion{text: "wh"}, fileVersion{text: "whole"}, fileVersion{fault: "gone"}
	touched := fileVersion{text: old.text, saved: 1}
	briefly := func(v fileVersion) []fileVersion { return slices.Repeat([]fileVersion{v}, int(settleFor/readEvery)) }
	long := func(v fileVersion) []fileVersion { return slices.Repeat([]fileVersion{v}, 50) }

	for name, c := range map[string]struct{ looks, want []fileVersion }{
		"unchanged":            {long(old), nil},
		"written slowly":       {slices.Concat(briefly(fileVersion{}), briefly(half), long(whole)), []fileVersion{whole}},
		"moved away, replaced": {slices.Concat(briefly(gone), long(whole)), []fileVersion{whole}},
		"changed, put back":    {slices.Concat(briefly(half), long(old)), nil},
		"never still":          {slices.Concat(briefly(half), briefly(whole), briefly(half)), nil},
		"missing, then back":   {slices.Concat(long(gone), long(old)), []fileVersion{gone, old}},
		"saved again":          {long(touched), []fileVersion{touched}},
	} {
		w, now := newWatch(old), time.Now()
		var taken []fileVersion
		for _, v := range c.looks {
			if now = now.Add(readEvery); w.due(v, now) {
				taken = append(taken, v)
			}
		}
		if !slices.Equal(taken, c.want) {
			t.Errorf("%s: took %v, want %v", name, taken, c.want)
		}
	}
}

func TestAHugeFileIsNotRead(t *testing.T) {
	t.Parallel()
	file, err := os.Create(filepath.Join(t.TempDir(), "policy.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(1 << 30); err != nil {
		t.Fatal(err)
	}
	if v := readVersion(file.Name()); !strings.Contains(v.fault, "larger than") {
		t.Errorf("got %d bytes and the fault %q", len(v.text), v.fault)
	}
}
