package main

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/mattn/go-isatty"

	"assent/internal/visible"
)

// printExact gives a file or a pipe the very bytes that write produces, since they are signed.
// A terminal gets escapes in place of the characters that would drive it or hide text.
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

// An escapingWriter passes on whole lines, so that no character is judged in halves.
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
