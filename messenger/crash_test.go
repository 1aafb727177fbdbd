package messenger_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/internal/postgres/pgtest"
	"assent/messenger"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// askUnheard leaves a request whose card cannot be sent until the simulator is healed.
func askUnheard(h *servertest.Host) string {
	h.Telegram.Fail("sendMessage", 1000, telegramsim.Fault{Status: 500})
	return h.AskToPush("fix")
}

// Every lease here lasts a day, so none can simply run out.
func TestCardDoesNotWaitForADeadReplicasLeases(t *testing.T) {
	t.Parallel()
	for name, left := range map[string]string{
		"sending": `UPDATE river_job SET state = 'running', attempt = 1, attempted_by = '{dead}', attempted_at = now() + '1 day';
			INSERT INTO chat_turns SELECT 'telegram', '1001', now() + '1 day', id FROM river_job`,
		"waiting to retry":  `UPDATE river_job SET state = 'retryable', scheduled_at = now()`,
		"with its job over": `INSERT INTO chat_turns VALUES ('telegram', '1001', now() + '1 day', -1)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			askUnheard(h)
			db := connect(t, h)
			h.Must(h.Close())
			_, err := db.Exec(h.Ctx, `DELETE FROM chat_turns; DELETE FROM river_leader;
				INSERT INTO river_leader (leader_id, elected_at, expires_at) VALUES ('dead', now(), now() + '1 day');`+left)
			h.Must(err)
			h.Telegram.Heal()
			h.Start()
			h.Replica()
			h.Phone("developer").NextCard()
			wantOneMessage(t, h)
		})
	}
}

func TestCardIsNotSentAgainWhenItsRecordIsLost(t *testing.T) {
	t.Parallel()
	link := pgtest.Proxy(t, pgtest.URL(t))
	h := servertest.New(t, servertest.WithDatabase(link.URL()))
	id := askUnheard(h)
	link.LoseNextCommit()
	h.Telegram.Heal()
	h.WaitForEvent(id, "delivered", 1)
	if link.Armed() {
		t.Fatal("no commit was lost, so this proves nothing")
	}
	wantOneMessage(t, h)
}

func TestRunningJobsAndRateLimitsKeepTheirChats(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	db := connect(t, h)
	h.Must(h.Close())
	_, err := db.Exec(h.Ctx, `INSERT INTO river_job (id, kind, args, max_attempts, state) VALUES (1, 'reply', '{}', 1, 'running'), (2, 'reply', '{}', 1, 'available');
		INSERT INTO chat_turns SELECT 'telegram', chat, now() + '1 day', job FROM (VALUES ('busy', 1), ('idle', 2), ('limited', NULL)) v (chat, job)`)
	h.Must(err)
	for chat, free := range map[string]bool{"busy": false, "idle": true, "limited": false, "new": true} {
		if err := messenger.New(messenger.Config{DB: db}).TryTurn(h.Ctx, chat); (err == nil) != free {
			t.Errorf("taking the turn of the %s chat gave %v", chat, err)
		}
	}
	var persistence string
	h.Must(db.QueryRow(h.Ctx, `SELECT relpersistence::text FROM pg_class WHERE oid = 'chat_turns'::regclass`).Scan(&persistence))
	if persistence != "p" {
		t.Errorf("the table's persistence, which must outlast a crash, is %q", persistence)
	}
}

// connect returns connections that outlast the host's.
func connect(t *testing.T, h *servertest.Host) *pgxpool.Pool {
	t.Helper()
	db, err := pgxpool.New(h.Ctx, h.Config.DatabaseURL)
	h.Must(err)
	t.Cleanup(db.Close)
	return db
}

func wantOneMessage(t *testing.T, h *servertest.Host) {
	t.Helper()
	if finishJobs(h); len(h.Phone("developer").Messages()) != 1 {
		t.Errorf("want one card:%s", h.Phone("developer"))
	}
}
