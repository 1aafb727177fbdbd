package api_test

import (
	"net/http"
	"testing"

	"assent/server/servertest"
)

func TestAFullDiskIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	_, err := h.DB.Exec(h.Ctx, `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER no_room BEFORE INSERT ON transactions EXECUTE FUNCTION no_room()`)
	h.Must(err)
	agent.post(createPath, pushTopic).wantError(503, "store_unavailable", "disk of the host's database is full")
}

func TestAHostWhoseDatabaseCannotWriteIsNotReady(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{
		"temp_file_limit = 0":                "another resource", // no file can grow, as on a full disk
		"default_transaction_read_only = on": "read-only",
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			monitor := caller{t: t, h: h}
			monitor.get("/health/ready").want(http.StatusOK)
			_, err := h.DB.Exec(h.Ctx, `ALTER DATABASE `+h.DB.Config().ConnConfig.Database+` SET `+setting)
			h.Must(err)
			h.DB.Reset()
			monitor.get("/health/ready").wantError(503, "store_unavailable", cause)
			monitor.get("/health/live").want(http.StatusOK)
		})
	}
}
