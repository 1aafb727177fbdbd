package replay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// maxLine is the longest line that is read. A longer one is skipped without being kept in memory.
const maxLine = 64 << 20

// A pastCall is one tool call as a transcript records it, with the tool named as its hook names it.
type pastCall struct {
	id           string
	at           time.Time
	dir, project string
	tool         string
	input        json.RawMessage
}

// A format is how one agent keeps its transcripts.
type format struct {
	harness, agent string
	// pattern finds the transcripts under the agent's folder.
	pattern string
	// reader returns the reader for one transcript.
	reader func(path string) recordReader
}

// A recordReader is given a transcript's records in order, and returns the calls in each.
type recordReader func(record []byte) ([]pastCall, error)

func formats() []format {
	return []format{
		{"claude", "Claude Code", "projects/*/**/*.jsonl", claudeReader},
		{"codex", "Codex", "{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}", codexReader},
		{"gemini", "Gemini CLI", "tmp/*/chats/**/*.{jsonl,json}", geminiReader},
	}
}

// decode lets a field have another type than in T, since records of different kinds share names.
func decode[T any](record []byte) (value T, err error) {
	err = json.Unmarshal(record, &value)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		err = nil
	}
	return value, err
}

// eachLine visits every line that is not blank. It gives nil for a line that is too long.
func eachLine(ctx context.Context, in io.Reader, visit func(line []byte)) error {
	reader, size := bufio.NewReaderSize(in, 64<<10), 0
	var line []byte
	for ctx.Err() == nil {
		part, err := reader.ReadSlice('\n')
		if size += len(part); size <= maxLine {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if size > maxLine {
			visit(nil)
		} else if text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(text) > 0 {
			visit(text)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, size = line[:0], 0
	}
	return ctx.Err()
}
