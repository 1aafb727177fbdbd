package slack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"assent/messenger"
)

// Slack's error codes, by what they mean here. A code that is not listed counts as temporary.
var (
	badToken = []string{"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type", "missing_scope"}
	blocked  = []string{
		"channel_not_found", "not_in_channel", "is_archived", "is_inactive", "user_not_found", "user_not_visible", "user_disabled",
		"cannot_dm_bot", "messages_tab_disabled", "restricted_action", "restricted_action_read_only_channel", "ekm_access_denied",
	}
	gone     = []string{"message_not_found", "thread_not_found", "cant_update_message", "edit_window_closed"}
	rejected = []string{"invalid_blocks", "invalid_blocks_format", "invalid_arguments", "msg_too_long", "msg_blocks_too_long", "no_text"}
	limited  = []string{"ratelimited", "rate_limited"}
)

func refusedWith(err error, codes []string) bool {
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	return ok && slices.Contains(codes, refusal.Err)
}

// translate returns the error that [messenger.Channel] defines for a refusal, if there is one.
func (a *App) translate(err error) error {
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &messenger.RetryAfterError{Wait: max(limit.RetryAfter, time.Second)}
	}
	switch {
	case refusedWith(err, limited):
		return &messenger.RetryAfterError{Wait: time.Second}
	case refusedWith(err, blocked):
		return fmt.Errorf("%w: %w", messenger.ErrBlocked, a.redact(err))
	case refusedWith(err, gone):
		return messenger.ErrGone
	case refusedWith(err, rejected):
		return fmt.Errorf("%w: %w", messenger.ErrRejected, a.redact(err))
	}
	return a.redact(err)
}

// redact returns err's text without the tokens. It wraps nothing, so that they cannot be unwrapped either.
func (a *App) redact(err error) error {
	return fmt.Errorf("%.500s", strings.NewReplacer(a.botToken, "***", a.appToken, "***").Replace(err.Error()))
}
