package slack

import (
	"context"
	"errors"
	"time"

	"assent/messenger"
)

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 15 * time.Second
)

// Run implements [messenger.Bot]. It reports the channel healthy only while its socket answers pings.
func (a *App) Run(ctx context.Context) {
	defer a.http.CloseIdleConnections()
	var logged time.Time
	for pause := shortestPause; ; pause = min(2*pause+shortestPause, longestPause) {
		began := time.Now()
		err := a.listen(ctx)
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errRefresh) && time.Since(logged) > time.Minute {
			a.Log.Warn("not hearing Slack; will keep trying", "error", err)
			logged = time.Now()
		}
		if time.Since(began) > longestPause {
			pause = 0 // a press fails while no socket is open
		}
		if limit, ok := errors.AsType[*messenger.RetryAfterError](err); ok {
			pause = limit.Wait
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// listen serves one socket, and returns why it ended.
func (a *App) listen(ctx context.Context) error {
	if a.home.Load() == nil {
		if err := a.Connect(ctx); err != nil {
			return err
		}
	}
	s, err := a.dial(ctx)
	if err != nil {
		return err
	}
	return s.serve(ctx)
}
