package api

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/mod/sumdb/tlog"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// consistency needs a token, unlike checkpoint, because it shows an entry.
func (a *api) consistency(c echo.Context, _ identity.Credential) error {
	var (
		size  int64
		since time.Time
	)
	if echo.QueryParamsBinder(c).Int64("size", &size).Time("since", &since, time.RFC3339).BindError() != nil || size < 0 {
		return malformed("size must be a number of entries, and since a time such as 2030-01-31T09:00:00Z.")
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	now := time.Now().UTC()
	found, err := a.Audit.Consistency(ctx, size, since)
	if fault, ok := errors.AsType[audit.Fault](err); ok {
		return refuse("internal_error", "On the host, "+fault.Error()+".")
	} else if errors.Is(err, audit.ErrRestoreUnsealed) {
		return refuse("store_unavailable", "The database was restored, and the log has yet to seal that. Try again shortly.")
	} else if err != nil {
		return err
	}
	proven := client.Consistency{Checkpoint: string(found.Checkpoint.Note), Key: a.Audit.PublicKey(), Proof: hashBytes(found.Proof), Time: now}
	if r := found.Restore; r != nil {
		proven.Restore = &client.ProvenEntry{Text: string(r.Text), Position: r.Position, Proof: hashBytes(r.Proof)}
	}
	return reply(c, http.StatusOK, proven)
}

func hashBytes(hashes []tlog.Hash) (list [][]byte) {
	for _, hash := range hashes {
		list = append(list, hash[:])
	}
	return list
}
