package audit

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Key tells the host's own entries from any that are planted in the database.
type Key struct {
	ID     string
	Secret []byte
}

func (k Key) mac(body []byte) []byte {
	h := hmac.New(sha256.New, k.Secret)
	h.Write(body)
	return h.Sum(nil)
}

// Config is what a [Log] needs.
type Config struct {
	DB *pgxpool.Pool
	// Keys holds at least one key. New entries use the last.
	Keys []Key
}

// A Log stores entries in Postgres.
type Log struct {
	db   *pgxpool.Pool
	keys []Key

	mu      sync.Mutex
	sealing sealing
}

// New returns the log that is kept in cfg.DB.
func New(cfg Config) *Log {
	return &Log{db: cfg.DB, keys: cfg.Keys}
}

// insertEntries leaves the new ids in a setting, which lasts until the database transaction ends.
const insertEntries = `WITH appended AS (
		INSERT INTO audit_entries (body, key_id, mac, ` + searchColumns + `)
		SELECT decode(body, 'base64'), $1, decode(mac, 'base64'), at, event, transaction, decode(place, 'base64'),
			tags, parties, words, deadline, requester, project, cost::numeric
		FROM jsonb_to_recordset($2) r (body text, mac text, at timestamptz, event text, transaction text, place text,
			tags text[], parties text[], words text[], deadline timestamptz, requester text, project text, cost text)
		RETURNING id)
	SELECT set_config('assent.appended', array_agg(id)::text, true) FROM appended`

// A newRow is a row of audit_entries, as insertEntries takes it.
type newRow struct {
	Body []byte `json:"body"`
	MAC  []byte `json:"mac"`
	columns
}

// Append adds entries in the caller's database transaction, so that they stand or fall with the
// change that they describe. It takes one round trip and no lock; the caller holds the lock of the
// transaction that the entries belong to. An entry with no time gets the present one.
func (l *Log) Append(ctx context.Context, tx pgx.Tx, entries ...Entry) error {
	var batch pgx.Batch
	if err := l.Queue(&batch, entries...); err != nil {
		return err
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("write audit entries: %w", err)
	}
	return nil
}

// Queue is [Log.Append] for a batch that the caller will send, in the change's database transaction.
func (l *Log) Queue(batch *pgx.Batch, entries ...Entry) error {
	key, rows := l.keys[len(l.keys)-1], make([]newRow, len(entries))
	for i, e := range entries {
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		e.Version, e.ID = version, rand.Text()
		e.Time, e.ExpiresAt = e.Time.UTC().Truncate(time.Microsecond), e.ExpiresAt.UTC()
		body, err := json.Marshal(e)
		if err != nil {
			return fmt.Errorf("encode audit entry: %w", err)
		}
		rows[i] = newRow{body, key.mac(body), columnsOf(e)}
	}
	if len(rows) > 0 {
		batch.Queue(insertEntries, key.ID, rows)
		queueSideRows(batch, rows)
	}
	return nil
}

// KeyInUse returns the id of the key of the newest entry in db, or "" if the log is empty.
// A host without that key is not the host that wrote the log.
func KeyInUse(ctx context.Context, db *pgxpool.Pool) (id string, err error) {
	err = db.QueryRow(ctx, `SELECT coalesce((SELECT key_id FROM audit_entries ORDER BY id DESC LIMIT 1), '')`).Scan(&id)
	if err != nil {
		return "", fmt.Errorf("read the audit log: %w", err)
	}
	return id, nil
}
