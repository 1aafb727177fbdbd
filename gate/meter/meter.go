// Package meter counts the tokens of an agent's conversation, from its transcript and those of
// its subagents. It reads each byte once, however many processes ask.
package meter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// A checkpoint is the state that earlier reads have saved.
type checkpoint struct {
	Reading
	Files map[string]bookmark `json:"bookmarks"` // by path
	// Searched is when the conversation's files were last looked for.
	Searched time.Time `json:"searched"`
	// Ledger is how many bytes of the ledger the reading includes.
	Ledger int64 `json:"ledger"`
}

// Read brings the count that is kept in dir up to date. A transcript that does not exist yet has
// used nothing. What was counted stays counted if a file shrinks or goes. Losing any part of dir
// costs one whole read.
func (f *Format) Read(ctx context.Context, dir string, c Conversation) (Reading, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Reading{}, err
	}
	lock := flock.New(filepath.Join(dir, "read.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return Reading{}, err
	}
	path, book := filepath.Join(dir, "count.json"), ledger(filepath.Join(dir, "ledger"))
	s := load(path, book)
	found, moved, err := s.advance(ctx, f, c)
	if err != nil || !moved {
		return s.Reading, err
	}
	if s.Ledger, err = book.enter(s.Ledger, found); err != nil {
		return Reading{}, err
	}
	for _, m := range found {
		s.add(*m)
	}
	return s.Reading, s.save(path)
}

func load(path string, book ledger) *checkpoint {
	var s checkpoint
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &s) != nil || s.Uses == nil || s.Files == nil || !book.covers(s.Ledger) {
		return &checkpoint{Reading: Reading{Uses: []Charge{}}, Files: map[string]bookmark{}}
	}
	return &s
}

// save writes in place, under the lock. A crash leaves JSON that does not parse, and so a whole read.
func (s *checkpoint) save(path string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // ext4 flushes a file that is truncated or renamed over
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// advance returns the messages in what the conversation's files have gained.
func (s *checkpoint) advance(ctx context.Context, f *Format, c Conversation) (found messages, moved bool, err error) {
	if err := s.findFiles(f, c); err != nil {
		return nil, false, err
	}
	found = messages{}
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		mark, err := s.Files[path].follow(ctx, path, func(text []byte, file *FileState) {
			switch l := f.Parse(text, file); {
			case l.Kind == Reply:
				for i, use := range l.Uses {
					found.add(digest(l.ID)+uint64(i), use)
				}
				if main := l.Uses[0]; !file.Subagent && main.Tokens != (Tokens{}) {
					s.Model = main.Model
				}
			case l.Kind == Prompt && !file.Subagent:
				s.Prompt = fmt.Sprintf("%x", digest(l.ID))
			}
		})
		if err != nil {
			return nil, false, err
		}
		if mark != s.Files[path] {
			s.Files[path], moved = mark, true
		}
	}
	return found, moved, nil
}

// findFiles gives a bookmark to each of the conversation's files that has none.
func (s *checkpoint) findFiles(f *Format, c Conversation) error {
	if c.Transcript == "" {
		return nil
	}
	paths, now := []string{c.Transcript}, time.Now()
	if f.Related != nil {
		related, err := f.Related(c, s.Searched)
		if err != nil {
			return err
		}
		paths = append(paths, related...)
	}
	for _, path := range paths {
		if _, known := s.Files[path]; !known {
			s.Files[path] = bookmark{File: FileState{Subagent: path != c.Transcript}}
		}
	}
	s.Searched = now
	return nil
}
