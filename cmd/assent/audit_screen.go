package main

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/mattn/go-isatty"

	"assent/internal/visible"
)

// printExact writes the exact bytes to a file or a pipe, since they are signed. On a terminal it escapes control and
// invisible characters.
func printExact(write func(io.Writer) error) error {
	if !isatty.IsTerminal(os.Stdout.Fd()) {
		return write(os.Stdout)
	}
	screen := &escapingWriter{out: os.Stdout}
	err := errors.Join(write(screen), screen.flush(len(screen.pending)))
	if screen.escaped {
		note("Hidden characters are shown as escapes, so this text will not verify. Redirect it to a file for the exact bytes.")
	}
	return err
}

// An escapingWriter buffers whole lines, so that it never splits a UTF-8 character.
type escapingWriter struct {
	out     io.Writer
	pending []byte
	escaped bool
}

func (w *escapingWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	return len(p), w.flush(bytes.LastIndexByte(w.pending, '\n') + 1)
}

func (w *escapingWriter) flush(n int) error {
	shown := visible.JSON(w.pending[:n])
	w.escaped = w.escaped || !bytes.Equal(shown, w.pending[:n])
	w.pending = w.pending[n:]
	_, err := w.out.Write(shown)
	return err
}
