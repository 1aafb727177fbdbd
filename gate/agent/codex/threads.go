package codex

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"assent/gate/meter"
)

// Each thread of a conversation has a file, sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl, among those of all
// other conversations. So has each subagent, and each new start from an edited prompt. Only a file's
// first line says which session it is part of.

// searchOverlap allows for a file that was still empty at the last search, and for coarse file times.
const searchOverlap = time.Minute

// relatedThreads lists the files of a session. It opens only those that were begun after the session and
// written to since the last search, and passes over any that it cannot read.
func relatedThreads(c meter.Conversation, since time.Time) (paths []string, err error) {
	began, ok := timeOf(c.Session)
	if !ok {
		return nil, nil
	}
	root := filepath.Join(c.Transcript, "..", "..", "..", "..")
	days, err := fs.Glob(os.DirFS(root), "2???/[01]?/[0-3]?")
	firstDay := began.AddDate(0, 0, -1).Format("2006/01/02") // the folders are named in local time
	for _, day := range days {
		dir := filepath.Join(root, day)
		if day < firstDay || !changedSince(dir, since) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.Type().IsRegular() && threadOf(entry.Name()) >= c.Session && changedSince(path, since) && inSession(path, c.Session) {
				paths = append(paths, path)
			}
		}
	}
	return paths, err
}

// timeOf reads the time that an id starts with. Ids are UUIDs of version 7, and so they sort by it.
func timeOf(id string) (_ time.Time, ok bool) {
	if len(id) != 36 || id[14] != '7' {
		return time.Time{}, false
	}
	milliseconds, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	return time.UnixMilli(milliseconds).UTC(), err == nil
}

// threadOf returns the part of a file's name from the thread's id on, or "" for a compressed or other file.
func threadOf(name string) string {
	const before = len("rollout-2006-01-02T15-04-05-")
	if len(name) < before || !strings.HasSuffix(name, ".jsonl") {
		return ""
	}
	return name[before:]
}

func changedSince(path string, since time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && info.ModTime().Add(searchOverlap).After(since)
}

// inSession reads only the start of the first line, whose ids come before the model's long instructions.
func inSession(path, session string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	head, _, _ = bytes.Cut(head, []byte("\n"))
	return bytes.Contains(head, []byte(`"session_id":"`+session+`"`))
}
