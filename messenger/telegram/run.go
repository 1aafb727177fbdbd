package telegram

import (
	"context"
	"errors"
	"time"

	"assent/internal/postgres"
	"assent/internal/wait"
	"assent/messenger"
)

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 5 * time.Second
	// heardEvery keeps a busy bot from writing the channel's row at every update.
	heardEvery = time.Second
)

// Run implements [messenger.Bot]. It reports the channel healthy only while updates can arrive.
func (b *Bot) Run(ctx context.Context) {
	defer b.http.CloseIdleConnections()
	defer b.awaitToasts()
	p := &poller{Bot: b}
	listen := p.run
	if b.webhookURL != "" {
		listen = b.watchWebhook
	}
	var logged time.Time
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := b.connectAnd(ctx, listen)
		if ctx.Err() != nil {
			return
		}
		if time.Since(logged) > time.Minute {
			b.Log.Warn("not hearing Telegram; will keep trying", "error", err)
			logged = time.Now()
		}
		if time.Since(began) > longestPause {
			pause = shortestPause
		}
		if postgres.Unavailable(err) { // taps are waiting at Telegram for Postgres to come back
			pause = min(pause, time.Second)
		}
		if limited, ok := errors.AsType[*messenger.RetryAfterError](err); ok {
			pause = limited.Wait
		}
		wait.Sleep(ctx, pause)
	}
}

func (b *Bot) connectAnd(ctx context.Context, listen func(context.Context) error) error {
	if !b.connected.Load() {
		if err := b.Connect(ctx); err != nil {
			return err
		}
	}
	return listen(ctx)
}

func (b *Bot) heard(ctx context.Context) error {
	if time.Since(time.Unix(0, b.heardAt.Load())) < heardEvery {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := b.Messenger.Heard(ctx, name); err != nil {
		return err
	}
	b.heardAt.Store(time.Now().UnixNano())
	return nil
}
