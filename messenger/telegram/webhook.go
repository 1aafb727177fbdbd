package telegram

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-telegram/bot/models"

	"assent/internal/wait"
)

const (
	maxUpdate         = 1 << 20
	checkWebhookEvery = 20 * time.Second
)

// ServeHTTP takes an update from Telegram. It answers 200 only once the update is handled;
// Telegram sends it again after any other answer.
func (b *Bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case b.webhookURL == "":
		http.NotFound(w, r)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Telegram posts its updates here.", http.StatusMethodNotAllowed)
	case !hmac.Equal([]byte(r.Header.Get("X-Telegram-Bot-Api-Secret-Token")), []byte(b.webhookSecret)):
		http.Error(w, "The secret token is missing or wrong.", http.StatusUnauthorized)
	default:
		b.serveUpdate(w, r)
	}
}

func (b *Bot) serveUpdate(w http.ResponseWriter, r *http.Request) {
	update, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxUpdate))
	if err != nil {
		http.Error(w, "The update is cut short, or over 1 MiB.", http.StatusBadRequest)
		return
	}
	if err := b.receive(r.Context(), update); err != nil {
		http.Error(w, "The database is unavailable. Send the update again.", http.StatusServiceUnavailable)
		return
	}
	if err := b.heard(r.Context()); err != nil {
		b.Log.Debug("cannot record that the Telegram channel is healthy", "error", err)
	}
}

// watchWebhook asks Telegram whether updates are stuck, since a broken webhook looks like an idle one.
func (b *Bot) watchWebhook(ctx context.Context) error {
	return wait.Poll(ctx, checkWebhookEvery, func() (bool, error) { return false, b.checkWebhook(ctx) })
}

func (b *Bot) checkWebhook(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var info models.WebhookInfo
	switch err := b.call(ctx, "getWebhookInfo", struct{}{}, &info); {
	case err != nil:
		return fmt.Errorf("check the webhook: %w", err)
	case info.URL != b.webhookURL:
		b.connected.Store(false)
		return errors.New("another program has changed this bot's webhook; stop it, or give Assent a bot of its own")
	case info.PendingUpdateCount == 0:
		return b.heard(ctx)
	case time.Since(time.Unix(int64(info.LastErrorDate), 0)) < 2*checkWebhookEvery:
		return fmt.Errorf("%d updates cannot be delivered to %s: %s", info.PendingUpdateCount, b.webhookURL, b.redact(info.LastErrorMessage))
	}
	return nil // some are on their way, and will count when they arrive
}
