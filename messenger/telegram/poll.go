package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// pollTimeout is how long Telegram keeps a poll open, and so how often an idle bot reports its health.
const pollTimeout = 20 * time.Second

// A poller replaces the library's, which confirms an update before it has been handled.
type poller struct {
	*Bot
	// offset confirms the updates that are handled. It is sent until one poll succeeds and then
	// forgotten, because Telegram starts its ids afresh after an idle week.
	offset int64
	// contested is set while another program seems to be polling too. A poll that does not wait
	// would succeed even then, and so proves nothing.
	contested bool
}

func (p *poller) run(ctx context.Context) error {
	return p.asOnlyPoller(ctx, func(ctx context.Context) error {
		var wait time.Duration // the first poll returns at once, so that the channel is reported healthy early
		for ; ; wait = pollTimeout {
			if p.contested {
				wait = pollTimeout
			}
			if err := p.poll(ctx, wait); err != nil {
				return err
			}
		}
	})
}

func (p *poller) poll(ctx context.Context, wait time.Duration) error {
	updates, err := p.getUpdates(ctx, wait)
	if err != nil {
		return err
	}
	p.offset, p.contested = 0, false
	// One at a time: taps from different chats may be for the same transaction, and an approval must not
	// overtake an earlier denial.
	for _, update := range updates {
		var head struct {
			ID int64 `json:"update_id"`
		}
		if err := json.Unmarshal(update, &head); err != nil {
			return fmt.Errorf("read an update's id: %w", err)
		}
		if err := p.receive(ctx, update); err != nil {
			return err
		}
		p.offset = head.ID + 1
	}
	return p.heard(ctx)
}

type pollRequest struct {
	Offset  int64    `json:"offset,omitempty"`
	Timeout int      `json:"timeout"`
	Allowed []string `json:"allowed_updates"`
}

// getUpdates leaves the updates undecoded, so that a malformed one does not spoil the others.
func (p *poller) getUpdates(ctx context.Context, wait time.Duration) (updates []json.RawMessage, err error) {
	err = p.call(ctx, "getUpdates", pollRequest{Offset: p.offset, Timeout: int(wait.Seconds()), Allowed: wantedUpdates}, &updates)
	switch {
	case err == nil:
		return updates, nil
	case refusedWith(err, http.StatusUnauthorized, ""):
		return nil, fmt.Errorf("%w: Telegram has stopped accepting it; copy the current one from @BotFather, and restart", errBadToken)
	case refusedWith(err, http.StatusConflict, ""):
		p.contested = true
		conflict := fmt.Errorf("another program is using this bot's token; stop it, or give Assent a bot of its own: %w", err)
		return nil, errors.Join(conflict, p.routeUpdates(ctx)) // the cause may be a webhook
	}
	return nil, fmt.Errorf("poll Telegram: %w", err)
}
