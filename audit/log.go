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

const insertEntry = `INSERT INTO audit_entries (body, key_id, mac, ` + searchColumns + `)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`

// Append adds entries in the caller's database transaction, so that they stand or fall with the
// change that they describe. It takes one round trip and no lock; the caller holds the lock of the
// transaction that the entries belong to. An entry with no time gets the present one.
func (l *Log) Append(ctx context.Context, tx pgx.Tx, entries ...Entry) error {
	return l.AppendAfter(ctx, tx, new(pgx.Batch), entries...)
}

// AppendAfter is [Log.Append] in the same round trip as a batch of the caller's, which runs first.
func (l *Log) AppendAfter(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, entries ...Entry) error {
	key := l.keys[len(l.keys)-1]
	for _, e := range entries {
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		e.Version, e.ID = version, rand.Text()
		e.Time, e.ExpiresAt = e.Time.UTC().Truncate(time.Microsecond), e.ExpiresAt.UTC()
		body, err := json.Marshal(e)
		if err != nil {
			return fmt.Errorf("encode audit entry: %w", err)
		}
		c := columnsOf(e)
		batch.Queue(insertEntry, append([]any{body, key.ID, key.mac(body)}, c.values()...)...)
		c.queueSideRows(batch)
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("write a change and its audit entries: %w", err)
	}
	return nil
}

// QueueTrail has a batch fill trail with the text of one transaction's entries, oldest first.
func (l *Log) QueueTrail(batch *pgx.Batch, transaction string, trail *[]json.RawMessage) {
	batch.Queue(`SELECT body FROM audit_entries WHERE transaction_id = $1 ORDER BY id`, transaction).Query(func(rows pgx.Rows) (err error) {
		*trail, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (json.RawMessage, error) {
			var body []byte
			err := row.Scan(&body)
			return body, err
		})
		return err
	})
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
