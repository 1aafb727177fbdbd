package telegramsim_test

import (
	"errors"
	"testing"

	"github.com/go-telegram/bot"

	"assent/messenger/telegram/telegramsim"
)

func (r rig) post() error {
	_, err := r.bot.SendMessage(r.ctx, &bot.SendMessageParams{ChatID: -1, Text: "hello"})
	return err
}

func TestGroupTakesTwentyMessagesAMinute(t *testing.T) {
	r := newRig(t, telegramsim.Config{RateLimits: true})
	group := r.sim.Group(-1)
	var err error
	for i := 0; err == nil && i < 30; i++ {
		err = r.post()
	}
	if limited, ok := errors.AsType[*bot.TooManyRequestsError](err); !ok || limited.RetryAfter != 3 || len(group.Messages()) < 20 {
		t.Errorf("got %v after %d messages", err, len(group.Messages()))
	}
}

func TestGroupRefusesABotThatIsNoMember(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	if err := r.post(); !errors.Is(err, bot.ErrorBadRequest) {
		t.Errorf("never added: %v", err)
	}
	r.sim.Group(-1).RemoveBot()
	if err := r.post(); !errors.Is(err, bot.ErrorForbidden) {
		t.Errorf("removed: %v", err)
	}
	r.sim.Group(-1).Upgrade(-1002)
	if moved, ok := errors.AsType[*bot.MigrateError](r.post()); !ok || moved.MigrateToChatID != -1002 {
		t.Errorf("upgraded: %v", moved)
	}
}
