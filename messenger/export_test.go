package messenger

import "context"

func (m *Messenger) FreeChats(ctx context.Context) error { return m.turns.free(ctx) }
