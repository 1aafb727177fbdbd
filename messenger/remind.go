package messenger

import (
	"context"

	"assent/approval"
)

// remind sends a reminder that quotes a pending card. It skips a card that is not fully sent yet, whose
// own job is still retrying. A reminder has no buttons, so nothing needs to redraw it.
func (m *Messenger) remind(ctx context.Context, job approval.RemindCard) error {
	return m.deliver(ctx, job.Token, func(ctx context.Context, d *delivery) error {
		if !d.Answerable || !d.Entitled || d.Sent < len(d.parts) {
			return nil
		}
		nudge := lines(plain(d.words.reminder), summary(d.Card), fill(d.words.deadline, moment(d.Deadline)))
		_, err := d.channel.Show(ctx, d.Chat, "", Message{Text: nudge, ReplyTo: d.Latest})
		return err
	})
}
