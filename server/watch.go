package server

import (
	"os"
	"time"

	"assent/approval/policy"
	"assent/internal/smallfile"
)

const (
	lookEvery = 500 * time.Millisecond
	// settleFor is how long a changed file must stay the same before it is taken. The first half
	// of a policy can be valid, and loading it would end the accounts of the people in the second.
	settleFor = 2 * time.Second
)

// A version is what one look at a file found. Saving the same text again makes a new one.
type version struct {
	text  string
	saved int64  // in Unix nanoseconds
	fault string // why it could not be read
}

func readVersion(path string) version {
	info, err := os.Stat(path)
	if err != nil {
		return version{fault: err.Error()}
	}
	if !info.Mode().IsRegular() { // reading a pipe could block for ever
		return version{fault: "it is not a regular file, so it cannot be read again"}
	}
	text, err := smallfile.Read(path, policy.MaxBytes)
	if err != nil {
		return version{fault: err.Error()}
	}
	return version{text: string(text), saved: info.ModTime().UnixNano()}
}

// A watch tells when a file has changed and settled.
type watch struct {
	taken, seen version
	since       time.Time // when seen was first seen
}

func newWatch(taken version) watch { return watch{taken: taken, seen: taken} }

// due takes one look at the file. It is true once for each version that lasts for [settleFor].
func (w *watch) due(v version, now time.Time) bool {
	if v != w.seen {
		w.seen, w.since = v, now
	}
	if v == w.taken || now.Sub(w.since) < settleFor {
		return false
	}
	w.taken = v
	return true
}
