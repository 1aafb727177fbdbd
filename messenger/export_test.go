package messenger

import "context"

// TryTurn takes a chat's turn as a new job would.
func (m *Messenger) TryTurn(ctx context.Context, chat string) error {
	return m.turns.take(context.WithValue(ctx, runKey{}, run{job: -1}), chatKey{"telegram", chat}, new(localTurn))
}

var ReadAmount = readAmount
