// Package audit is the append-only record of everything that the host decides.
//
// An entry is appended in the commit of the change that it describes. Shortly afterwards the sealer
// adds it to a signed Merkle tree and to the search tables. Verify checks all of that against the
// entry's text.
package audit

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"assent/audit/event"
	"assent/internal/query"
)

// version is the format of the entries that this release writes.
const version = 1

// Table is the table of entries. A database that lacks it has never been migrated, and one in
// which it is empty has never been used by a host.
const Table = "audit_entries"

// An Entry is one event in the log.
type Entry = event.Entry

// System is the actor of what the host does by itself, or at its operator's command.
const System = event.System

// A Key authenticates entries, so that the host can tell its own from any that someone else inserts.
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
	// Keys contains at least one key. New entries use the last.
	Keys []Key
	// RevokedKeys has each earlier [Log.PublicKey], oldest first. They open only checkpoints that someone has kept.
	RevokedKeys []string
	// CostSlot names the slot whose values an [Overview] adds up, and GroupSlot the one that it groups
	// them by. The search tables store both, so they must stay the same for the life of a log.
	CostSlot, GroupSlot string
	// Transactions, if set, is a query for the caller's own record of each transaction, which [Log.Verify]
	// compares with the log. Its columns are id, created_at, outcome, the booleans consumed,
	// exchanged and voided, and entries: the least number that it has.
	Transactions string
	// RedactPolicy, if set, removes secrets from a policy's text before it is shown: see [Stored].
	RedactPolicy func(text []byte) []byte
}

// A Log stores entries in Postgres.
type Log struct {
	config Config
	db     *pgxpool.Pool
	notary notary
	// appended wakes the sealer.
	appended chan struct{}

	// sealing guards sealer. It is a mutex for which a wait can be given up.
	sealing *semaphore.Weighted
	sealer  sealerState
}

// New returns the log that is kept in cfg.DB.
func New(cfg Config) *Log {
	return &Log{config: cfg, db: cfg.DB, notary: newNotary(cfg.Keys[0], cfg.RevokedKeys), appended: make(chan struct{}, 1), sealing: semaphore.NewWeighted(1)}
}

// WithKeys returns the same log as a process with other keys would open it.
func (l *Log) WithKeys(keys []Key) *Log {
	cfg := l.config
	cfg.Keys = keys
	return New(cfg)
}

// Append adds entries in the caller's database transaction, so that they commit together with the
// change that they describe. It takes one statement and no lock; the caller must have locked the
// transaction that the entries belong to. An entry with no time gets the current one.
func (l *Log) Append(ctx context.Context, tx pgx.Tx, entries ...Entry) error {
	var b query.Builder
	if err := l.AppendWith(&b, `true`, entries...); err != nil || len(entries) == 0 {
		return err
	}
	if err := b.Run(ctx, tx, ""); err != nil {
		return fmt.Errorf("write audit entries: %w", err)
	}
	return nil
}

// AppendWith is [Log.Append] as part of the statement that makes the change. It adds the entries only if an SQL condition is true.
func (l *Log) AppendWith(b *query.Builder, condition string, entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var (
		key                      = l.signingKey()
		bodies, macs, places     [][]byte
		times                    []time.Time
		events                   []string
		transactions, redactions []pgtype.Text
		deadlines                []pgtype.Timestamptz
	)
	for _, e := range entries {
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		e.Version, e.ID = version, cmp.Or(e.ID, rand.Text())
		e.Time, e.ExpiresAt = e.Time.UTC().Truncate(time.Microsecond), e.ExpiresAt.UTC()
		body, err := json.Marshal(e)
		if err != nil {
			return fmt.Errorf("encode audit entry: %w", err)
		}
		c := columnsOf(e)
		bodies, macs = append(bodies, body), append(macs, key.mac(body))
		times, events, transactions = append(times, c.at), append(events, c.event), append(transactions, c.transaction)
		places, deadlines, redactions = append(places, c.place), append(deadlines, c.deadline), append(redactions, c.redaction)
	}
	// A trigger adds the new rows to audit_unsealed.
	b.With("appended", fmt.Sprintf(`INSERT INTO audit_entries (key_id, body, mac, `+searchColumns+`) SELECT %s, * FROM
		unnest(%s::bytea[], %s::bytea[], %s::timestamptz[], %s::text[], %s::text[], %s::bytea[], %s::timestamptz[], %s::text[]) WHERE %s`,
		b.Arg(key.ID), b.Arg(bodies), b.Arg(macs), b.Arg(times), b.Arg(events), b.Arg(transactions), b.Arg(places), b.Arg(deadlines), b.Arg(redactions), condition))
	select {
	case l.appended <- struct{}{}:
	default:
	}
	return nil
}

func (l *Log) signingKey() Key { return l.config.Keys[len(l.config.Keys)-1] }

// wrote reports whether mac proves that this host wrote body.
func (l *Log) wrote(body []byte, keyID string, mac []byte) bool {
	for _, key := range l.config.Keys {
		if key.ID == keyID {
			return hmac.Equal(key.mac(body), mac)
		}
	}
	return false
}
