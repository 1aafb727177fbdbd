package service

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"time"

	"assent/internal/atomicfile"
	"assent/internal/smallfile"
	"assent/internal/wait"
)

const (
	// statusFile tells [Install] how a start ended: it contains the word "ready", or the error.
	statusFile = DataDir + "/service.status"
	ready      = "ready"

	pollEvery    = 100 * time.Millisecond
	startTimeout = 30 * time.Minute // as in the unit
)

// ReportReady is called by the service once it is serving.
func ReportReady() error {
	if err := writeStatus(ready); err != nil {
		return err
	}
	socket := os.Getenv("NOTIFY_SOCKET") // see sd_notify(3)
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	_, err = conn.Write([]byte("READY=1"))
	return errors.Join(err, conn.Close())
}

// ReportFailure is called by the service before it exits with an error.
func ReportFailure(cause error) error { return writeStatus(cause.Error()) }

func writeStatus(text string) error {
	return atomicfile.Write(statusFile, atomicfile.Options{NoSync: true}, func(draft *os.File) error {
		_, err := draft.WriteString(text)
		return err
	})
}

// startAndWait returns once the service is serving, or with the service's own error.
func (s System) startAndWait(ctx context.Context) error {
	if err := remove(statusFile); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	refused := s.start(ctx)
	return wait.Poll(ctx, pollEvery, func() (bool, error) {
		status, err := smallfile.ReadRegular(statusFile, 1<<20)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return false, refused
		case err != nil:
			return false, err
		case string(status) != ready:
			return false, errors.New(string(status))
		}
		return true, refused
	})
}
