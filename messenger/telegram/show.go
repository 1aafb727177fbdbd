package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"assent/messenger"
)

// Name implements [messenger.Channel].
func (b *Bot) Name() string { return name }

// Limits implements [messenger.Channel]. Telegram drops a message's entities past the hundredth,
// which would leave a caller's value looking like the host's words.
func (b *Bot) Limits() messenger.Limits { return messenger.Limits{Size: 4096, Spans: 100} }

// Show implements [messenger.Channel]. It sends entities and no markup, so nothing needs escaping.
func (b *Bot) Show(ctx context.Context, chat, ref string, m messenger.Message) (string, error) {
	text, entities := styled(m.Text)
	noPreviews := &models.LinkPreviewOptions{IsDisabled: bot.True()}
	if ref == "" {
		var sent struct {
			ID int `json:"message_id"`
		}
		err := b.call(ctx, "sendMessage", bot.SendMessageParams{
			ChatID: chat, Text: text, Entities: entities, LinkPreviewOptions: noPreviews, ReplyMarkup: markup(m), ReplyParameters: quote(m.ReplyTo),
		}, &sent)
		if err != nil {
			return "", fmt.Errorf("send to Telegram: %w", translate(err))
		}
		return strconv.Itoa(sent.ID), nil
	}
	id, err := strconv.Atoi(ref)
	if err != nil {
		return "", messenger.ErrGone
	}
	err = b.call(ctx, "editMessageText", bot.EditMessageTextParams{
		ChatID: chat, MessageID: id, Text: text, Entities: entities, LinkPreviewOptions: noPreviews, ReplyMarkup: markup(m),
	}, nil)
	if err != nil && !refusedWith(err, http.StatusBadRequest, "message is not modified") {
		return "", fmt.Errorf("edit in Telegram: %w", translate(err))
	}
	return ref, nil
}

var entityTypes = map[messenger.Style]models.MessageEntityType{
	messenger.Strong: models.MessageEntityTypeBold,
	messenger.Value:  models.MessageEntityTypeCode,
	messenger.Block:  models.MessageEntityTypePre,
}

// shortDateAndTime has the reader's app write a time in its own zone and format.
const shortDateAndTime = "dt"

func styled(spans []messenger.Span) (string, []models.MessageEntity) {
	var (
		text     strings.Builder
		entities []models.MessageEntity
		offset   int
	)
	for _, s := range spans {
		if kind, ok := entityTypes[s.Style]; ok {
			entities = append(entities, models.MessageEntity{Type: kind, Offset: offset, Length: s.Size()})
		} else if !s.At.IsZero() {
			entities = append(entities, models.MessageEntity{
				Type: models.MessageEntityTypeDateTime, Offset: offset, Length: s.Size(), UnixTime: int(s.At.Unix()), DateTimeFormat: shortDateAndTime,
			})
		}
		text.WriteString(s.Text)
		offset += s.Size()
	}
	return text.String(), entities
}

func markup(m messenger.Message) models.ReplyMarkup {
	if m.WantsReply {
		return models.ForceReply{ForceReply: true}
	}
	if len(m.Buttons) == 0 {
		return nil // an edit without a keyboard removes the old one
	}
	rows := make([][]models.InlineKeyboardButton, len(m.Buttons))
	for i, row := range m.Buttons {
		for _, b := range row {
			rows[i] = append(rows[i], models.InlineKeyboardButton{Text: b.Label, CallbackData: b.Data})
		}
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

func quote(ref string) *models.ReplyParameters {
	id, err := strconv.Atoi(ref)
	if err != nil {
		return nil
	}
	return &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
}

// translate returns the error that [messenger.Channel] defines for a refusal, if there is one.
func translate(err error) error {
	const bad = http.StatusBadRequest
	switch refusal, ok := errors.AsType[*apiError](err); {
	case ok && refusal.Parameters.MigratedTo != 0:
		return fmt.Errorf("%w: the group has a new id; put %d in post_to", messenger.ErrRejected, refusal.Parameters.MigratedTo)
	case refusedWith(err, http.StatusForbidden, ""), refusedWith(err, bad, "chat not found"):
		return fmt.Errorf("%w: %w", messenger.ErrBlocked, err)
	case refusedWith(err, bad, "message to edit not found"), refusedWith(err, bad, "MESSAGE_ID_INVALID"):
		return messenger.ErrGone
	case refusedWith(err, bad, ""):
		return fmt.Errorf("%w: %w", messenger.ErrRejected, err)
	}
	return err
}
