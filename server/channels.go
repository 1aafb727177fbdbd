package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/riverqueue/river"

	"assent/internal/jobs"
	"assent/messenger"
	"assent/messenger/channels"
	"assent/web"
)

// connectChats returns a bot for each chat channel that is set up, and marks the others unusable.
func (h *Host) connectChats(ctx context.Context, cfg Config, routes *http.ServeMux, queues *jobs.Queues) (bots []messenger.Bot, err error) {
	chat := messenger.New(messenger.Config{
		DB: h.DB, Jobs: h.Jobs, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token string) string { return web.SignInLink(h.URL, token) },
	})
	queues.Add(river.QueueDefault, cardWorkers, cardPoll, chat.AddWorkers)
	deps := messenger.Deps{Messenger: chat, DB: h.DB, Log: cfg.Log, PublicURL: h.URL, Secret: h.Keys.Token}
	for _, channel := range channels.All {
		settings, setUp := cfg.Chats[channel.Name]
		if !setUp {
			if err := h.Approvals.Channels.Forget(ctx, channel.Name); err != nil {
				return nil, err
			}
			continue
		}
		bot, err := connectBot(ctx, settings, deps)
		if err != nil {
			return nil, err
		}
		routes.Handle(channel.Route, bot)
		bots = append(bots, bot)
	}
	return bots, nil
}

// connectBot fails only for bad settings or a rejected token. If the messenger is down, the host
// starts anyway and the bot keeps trying.
func connectBot(ctx context.Context, settings messenger.Settings, deps messenger.Deps) (messenger.Bot, error) {
	bot, err := settings.NewBot(deps)
	if err != nil {
		return nil, err
	}
	deps.Messenger.Add(bot)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := bot.Connect(ctx); errors.Is(err, messenger.ErrBadToken) {
		return nil, err
	} else if err != nil {
		deps.Log.Warn("cannot reach a messenger; will keep trying", "channel", bot.Name(), "error", err)
	}
	return bot, nil
}
