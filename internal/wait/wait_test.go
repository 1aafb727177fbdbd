package wait_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"assent/internal/wait"
)

func TestChangeDuringTheCheckIsNotMissed(t *testing.T) {
	t.Parallel()
	var signal wait.Signal
	checks := 0
	err := signal.Until(t.Context(), func() bool {
		signal.Notify()
		checks++
		return checks == 3
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryWaitEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if wait.Sleep(ctx, time.Hour) {
		t.Error("Sleep says that an hour passed")
	}
	if err := wait.Poll(ctx, time.Hour, func() (bool, error) { return false, nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("Poll gave %v", err)
	}
	if err := new(wait.Signal).Until(ctx, func() bool { return false }); !errors.Is(err, context.Canceled) {
		t.Errorf("Until gave %v", err)
	}
}
