// Package meter counts the tokens of a Claude Code conversation, from its transcript and those of
// its subagents. It reads each byte once, however many processes ask.
package meter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/internal/gate/price"
)

// Tokens counts tokens of each kind.
type Tokens [4]int64

// The kinds of token.
const (
	Input = iota
	Output
	CacheWrite
	CacheRead
)

func (t Tokens) plus(u Tokens) Tokens {
	for kind := range t {
		t[kind] += u[kind]
	}
	return t
}

// beyond returns by how much t exceeds u in each kind.
func (t Tokens) beyond(u Tokens) Tokens {
	for kind := range t {
		t[kind] = max(t[kind]-u[kind], 0)
	}
	return t
}

// A Reading is what a conversation has used. It holds no money, so a change of prices needs no re-read.
type Reading struct {
	Models map[string]Tokens `json:"models"`
	// Prompt changes whenever a person types a prompt.
	Prompt string `json:"prompt"`
}

// Total adds up the tokens of all models.
func (r Reading) Total() (total Tokens) {
	for _, t := range r.Models {
		total = total.plus(t)
	}
	return total
}

// Cost prices the reading in USD, unrounded.
func (r Reading) Cost(prices []client.Price) (decimal.Decimal, error) {
	total := decimal.Zero
	for model, t := range r.Models {
		cost, err := price.Cost(prices, model, price.Usage{
			Input: price.Millions(t[Input]), Output: price.Millions(t[Output]),
			CacheWrite: price.Millions(t[CacheWrite]), CacheRead: price.Millions(t[CacheRead]),
		})
		if err != nil {
			return decimal.Zero, err
		}
		total = total.Add(cost)
	}
	return total, nil
}

// A state is what earlier reads have left.
type state struct {
	Reading
	Files map[string]bookmark `json:"files"`
	// Ledger is how many bytes of the ledger the reading includes.
	Ledger int64 `json:"ledger"`
}

// Read brings the count that is kept in dir up to date. A transcript that does not exist yet has
// used nothing. What was counted stays counted if a file shrinks or goes. Losing any part of dir
// costs one whole read.
func Read(ctx context.Context, dir, transcript string) (Reading, error) {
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
	found, moved, err := s.advance(ctx, transcript)
	if err != nil || !moved {
		return s.Reading, err
	}
	if s.Ledger, err = book.enter(s.Ledger, found); err != nil {
		return Reading{}, err
	}
	for _, m := range found {
		if m.tokens != (Tokens{}) {
			s.Models[m.model] = s.Models[m.model].plus(m.tokens)
		}
	}
	return s.Reading, s.save(path)
}

func load(path string, book ledger) *state {
	var s state
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &s) != nil || s.Models == nil || s.Files == nil || !book.holds(s.Ledger) {
		return &state{Reading: Reading{Models: map[string]Tokens{}}, Files: map[string]bookmark{}}
	}
	return &s
}

// save writes in place, under the lock. A crash leaves JSON that does not parse, and so a whole read.
func (s *state) save(path string) error {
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
func (s *state) advance(ctx context.Context, transcript string) (found messages, moved bool, err error) {
	paths, err := files(transcript)
	if err != nil {
		return nil, false, err
	}
	found = messages{}
	for _, path := range paths {
		name := strings.TrimPrefix(path, strings.TrimSuffix(transcript, ".jsonl"))
		mark, err := s.Files[name].follow(ctx, path, func(text []byte) {
			switch l := parse(text); {
			case l.kind == reply:
				found.add(l.id, l.message)
			case l.kind == prompt && path == transcript:
				s.Prompt = fmt.Sprintf("%x", l.id)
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

// files returns a transcript, and those of its subagents at any depth.
func files(transcript string) ([]string, error) {
	paths := []string{transcript}
	stem, ok := strings.CutSuffix(transcript, ".jsonl")
	if !ok {
		return paths, nil
	}
	err := filepath.WalkDir(filepath.Join(stem, "subagents"), func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if strings.HasSuffix(path, ".jsonl") {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}
