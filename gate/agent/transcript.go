package agent

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"assent/gate/install"
)

// maxLine is the longest line that is read. A longer one is skipped without being kept in memory.
const maxLine = 64 << 20

// Transcripts says how an agent records its conversations.
type Transcripts struct {
	// Dir returns the agent's folder, which may not exist.
	Dir func(install.Machine) string
	// Pattern finds every transcript under Dir. Metered finds those that the meter starts from, if it can read them.
	Pattern, Metered string
	// Read visits the calls in each record of one transcript, or the error of a record that is damaged.
	// It is nil, and Pattern empty, if the transcripts serve only the meter.
	Read func(ctx context.Context, path string, in io.Reader, visit func([]PastCall, error)) error
}

// A PastCall is one tool call as a transcript records it, with the tool named as its hook names it.
type PastCall struct {
	ID           string
	At           time.Time
	Dir, Project string
	Tool         string
	Input        json.RawMessage
}

// Decode lets a field have another type than in T, since records of different kinds share names.
func Decode[T any](record []byte) (value T, err error) {
	err = json.Unmarshal(record, &value)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		err = nil
	}
	return value, err
}

// EachLine visits every line that is not blank. It gives nil for a line that is too long.
func EachLine(ctx context.Context, in io.Reader, visit func(line []byte)) error {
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
