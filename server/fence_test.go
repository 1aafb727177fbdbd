package server_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func TestNoRestoreRunsBesideAHost(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	_, err := server.Void(h.Ctx, h.Config)
	wantRefusal(t, err, "stop every replica")
	_, err = server.Restore(h.Ctx, h.Config, backUp(t, h))
	wantRefusal(t, err, "stop every replica")
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
}

func TestAReplicaThatReconnectsDuringARestoreServesNothing(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	link := pgtest.Proxy(t, url)
	h := servertest.New(t, servertest.WithDatabase(link.URL()))
	id := approvedPush(h, "topic", "Approve")
	direct := h.Config
	direct.DatabaseURL = url
	operator, err := pgx.Connect(h.Ctx, url)
	h.Must(err)
	defer operator.Close(h.Ctx)
	exec := func(sql string) {
		_, err := operator.Exec(h.Ctx, sql)
		h.Must(err)
	}
	wantNothingServed := func(cause string) {
		h.DB.Reset()
		link.Restore()
		wantRefusal(t, h.DB.Ping(h.Ctx), cause)
		wantCode(t, h.Client("agent").Consume(h.Ctx, id, pushTo("topic")), "store_unavailable")
	}

	link.Cut()
	exec(`SELECT pg_advisory_lock(hashtextextended('assent restore', 0))`)
	wantNothingServed("is running")

	exec(`CREATE TABLE assent_restore_unfinished (); SELECT pg_advisory_unlock_all()`) // the restore has died
	wantNothingServed("has not finished")

	link.Cut()
	_, err = server.Void(h.Ctx, direct)
	h.Must(err)
	link.Restore()
	confirmAccess(h)
	wantCode(t, h.Client("agent").Consume(h.Ctx, id, pushTo("topic")), "approval_stale")
}
