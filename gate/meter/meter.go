// Package meter counts the tokens of an agent's conversation, from its transcript and those of
// its subagents. It reads each byte once, however many processes ask.
package meter

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A checkpoint is the state that earlier reads have saved.
type checkpoint struct {
	Reading
	Files map[string]bookmark `json:"files"`
	// Ledger is how many bytes of the ledger the reading includes.
	Ledger int64 `json:"ledger"`
}

// Read brings the count that is kept in dir up to date. A transcript that does not exist yet has
// used nothing. What was counted stays counted if a file shrinks or goes. Losing any part of dir
// costs one whole read.
func (f *Format) Read(ctx context.Context, dir, transcript string) (Reading, error) {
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
	found, moved, err := s.advance(ctx, f, transcript)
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
func (s *checkpoint) advance(ctx context.Context, f *Format, transcript string) (found messages, moved bool, err error) {
	subagents, err := f.Subagents(transcript)
	if err != nil {
		return nil, false, err
	}
	found = messages{}
	for _, path := range append([]string{transcript}, subagents...) {
		name := strings.TrimPrefix(path, strings.TrimSuffix(transcript, ".jsonl"))
		mark, err := s.Files[name].follow(ctx, path, func(text []byte) {
			switch l := f.Parse(text); {
			case l.Kind == Reply:
				for i, use := range l.Uses {
					found.add(digest(l.ID)+uint64(i), use)
				}
				if main := l.Uses[0]; path == transcript && main.Tokens != (Tokens{}) {
					s.Model = main.Model
				}
			case l.Kind == Prompt && path == transcript:
				s.Prompt = fmt.Sprintf("%x", digest(l.ID))
			}
		})
		if err != nil {
			return nil, false, err
		}
		if mark != s.Files[name] {
			s.Files[name], moved = mark, true
		}
	}
	return found, moved, nil
}

// checkedBytes is how many bytes before a bookmark must be unchanged for it to be valid.
const checkedBytes = 4096

// A bookmark is how far a file has been read.
type bookmark struct {
	// Offset follows the last whole line, and Checksum is a checksum of the bytes before it.
	Offset   int64  `json:"offset"`
	Checksum uint32 `json:"seal"`
	// A file whose size and time are still these is not opened.
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// follow visits the lines after b, or all of them if the file was cut or replaced. A last line with
// no end is visited now, and again when the file has grown.
func (b bookmark) follow(ctx context.Context, path string, visit func(line []byte)) (bookmark, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return b, nil
	case err != nil:
		return b, err
	case !info.Mode().IsRegular(), info.Size() == b.Size && info.ModTime().UnixNano() == b.Modified: // opening a pipe would hang the hook
		return b, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return b, err
	}
	defer file.Close()
	if b.Offset > info.Size() || checksum(file, b.Offset) != b.Checksum {
		b.Offset = 0
	}
	whole, err := eachLine(ctx, io.NewSectionReader(file, b.Offset, info.Size()-b.Offset), visit)
	return bookmark{b.Offset + whole, checksum(file, b.Offset+whole), info.Size(), info.ModTime().UnixNano()}, err
}

func checksum(file io.ReaderAt, offset int64) uint32 {
	text := make([]byte, checkedBytes)
	start := max(offset-checkedBytes, 0)
	n, _ := io.ReadFull(io.NewSectionReader(file, start, offset-start), text) // a failure changes the checksum
	return crc32.ChecksumIEEE(text[:n])
}

// eachLine takes lines of any length, and returns the size of those that were whole.
func eachLine(ctx context.Context, r io.Reader, visit func(line []byte)) (whole int64, err error) {
	lines := bufio.NewReaderSize(r, 32<<10)
	for ctx.Err() == nil {
		line, err := lines.ReadBytes('\n')
		visit(line)
		if errors.Is(err, io.EOF) {
			return whole, nil
		} else if err != nil {
			return whole, err
		}
		whole += int64(len(line))
	}
	return whole, ctx.Err()
}
