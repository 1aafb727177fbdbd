package server

import (
	"os"
	"time"

	"assent/approval/policy"
	"assent/internal/smallfile"
)

const (
	readEvery = 500 * time.Millisecond
	// settleFor is how long a changed file must stay the same before it is loaded. The first half
	// of a policy can be valid, and loading it would end the accounts of the people in the second.
	settleFor = 2 * time.Second
)

// A fileVersion is the result of reading a file once. Saving the same text again makes a new one.
type fileVersion struct {
	text  string
	saved int64  // in Unix nanoseconds
	fault string // why it could not be read
}

func readVersion(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{fault: err.Error()}
	}
	if !info.Mode().IsRegular() { // reading a pipe could block for ever
		return fileVersion{fault: "it is not a regular file, so it cannot be read again"}
	}
	text, err := smallfile.Read(path, policy.MaxBytes)
	if err != nil {
		return fileVersion{fault: err.Error()}
	}
	return fileVersion{text: string(text), saved: info.ModTime().UnixNano()}
}

// A fileWatch tells when a file has changed and settled.
type fileWatch struct {
	taken, seen fileVersion
	since       time.Time // when seen was first seen
}

func newWatch(taken fileVersion) fileWatch { return fileWatch{taken: taken, seen: taken} }

// due takes the latest reading of the file. It is true once for each version that lasts for [settleFor].
func (w *fileWatch) due(v fileVersion, now time.Time) bool {
	if v != w.seen {
		w.seen, w.since = v, now
	}
	if v == w.taken || now.Sub(w.since) < settleFor {
		return false
	}
	w.taken = v
	return true
}
