package telegramsim

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// push queues an update, unless the bot has asked not to hear its kind.
func (s *Server) push(kind string, u wireUpdate) {
	if len(s.allowed) == 0 || kind == "" || slices.Contains(s.allowed, kind) {
		u.ID = s.lastUpdate.ID + 1
		s.lastUpdate = u
		s.queue = append(s.queue, u)
		s.startDelivery()
	}
	s.changed.Notify()
}

// getUpdates confirms the updates before the offset and returns the rest. It lets go of the lock
// while it waits for one.
func (s *Server) getUpdates(r *http.Request, p params) ([]wireUpdate, *refusal) {
	var offset int64
	limit, timeout := 100, 0
	fields := map[string]any{"offset": &offset, "limit": &limit, "timeout": &timeout, "allowed_updates": &s.allowed}
	if refused := p.decode(fields); refused != nil {
		return nil, refused
	}
	if s.hook.url != "" {
		return nil, refuse(http.StatusConflict, "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	s.queue = slices.DeleteFunc(s.queue, func(u wireUpdate) bool { return u.ID < offset })
	s.poll = r
	s.changed.Notify()

	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(timeout)*time.Second)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	for len(s.queue) == 0 && s.poll == r && ctx.Err() == nil {
		s.pause(ctx)
	}
	if s.poll != r {
		return nil, refuse(http.StatusConflict, "terminated by other getUpdates request or by setWebhook; make sure that only one bot instance is running")
	}
	s.poll = nil
	return append([]wireUpdate{}, s.queue[:min(len(s.queue), max(limit, 1), 100)]...), nil
}

// pause releases the lock until the next change.
func (s *Server) pause(ctx context.Context) {
	changed := s.changed.Next()
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
}

// Polling reports whether a getUpdates call is open.
func (s *Server) Polling() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.poll != nil
}

// Unconfirmed counts the updates that the bot has yet to confirm, by an offset or a 2xx reply.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue)
}

// Settle waits until the bot has confirmed every update.
func (s *Server) Settle(ctx context.Context) error {
	return s.Wait(ctx, func() bool { return s.Unconfirmed() == 0 })
}

// RepeatUpdate delivers the latest update again, as Telegram does when a confirmation is lost.
// A poller gets it under the next id, since its offset has passed the first.
func (s *Server) RepeatUpdate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hook.url == "" {
		s.push("", s.lastUpdate)
		return
	}
	s.queue = append(s.queue, s.lastUpdate)
	s.startDelivery()
}

// RestartUpdateIDs makes next the id of the next update, as happens after an idle week.
func (s *Server) RestartUpdateIDs(next int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastUpdate.ID = next - 1
}

// Inject queues a JSON object as an update, adding only its update_id.
func (s *Server) Inject(object string) error {
	var u wireUpdate
	if err := json.Unmarshal([]byte(object), &u.raw); err != nil {
		return fmt.Errorf("inject an update: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.push("", u)
	return nil
}
