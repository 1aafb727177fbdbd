package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// A storedEntry is a row of audit_entries.
type storedEntry struct {
	body, mac []byte
	keyID     string
	columns
}

func (s *storedEntry) targets() []any {
	return []any{&s.body, &s.keyID, &s.mac, &s.at, &s.event, &s.transaction, &s.place, &s.deadline, &s.redaction}
}

func (s *storedEntry) checkColumns() error {
	var e Entry
	if err := json.Unmarshal(s.body, &e); err != nil {
		return err
	}
	return s.check(e)
}

// A storedLeaf is a row of audit_leaves with its entry, and the checkpoint that ends at it, if any.
type storedLeaf struct {
	position, row       int64
	hash, parents, note []byte
	storedEntry
}

// A walk follows the stored tree from its first leaf.
type walk struct {
	replay
	log     *Log
	entries *entryCheck
	// everySignature has each checkpoint's signature checked. In an intact log the newest covers all
	// the others, which are then only compared.
	everySignature bool
	// proven is the size of the last checkpoint that matched.
	proven int64
}

// errSuspect means that the leaves differ from some checkpoint, and only signatures can tell where.
var errSuspect = errors.New("a checkpoint differs")

// checkTree returns the size of the tree, if every leaf and entry is what the checkpoints sign.
func (l *Log) checkTree(ctx context.Context, tx pgx.Tx, cfg VerifyConfig, saved tlog.Tree, entries *entryCheck) (int64, error) {
	w := &walk{replay: replay{saved: saved}, log: l, entries: entries}
	err := w.run(ctx, tx, cfg)
	if errors.Is(err, errSuspect) {
		w = &walk{replay: replay{saved: saved}, log: l, entries: new(entryCheck), everySignature: true}
		err = w.run(ctx, tx, cfg)
	}
	return w.size, err
}

func (w *walk) run(ctx context.Context, tx pgx.Tx, cfg VerifyConfig) error {
	newest, err := w.log.notary.newest(ctx, tx)
	if _, forged := errors.AsType[Fault](err); forged && !w.everySignature {
		return errSuspect
	} else if err != nil && !forged {
		return err
	}
	if walkErr := w.leaves(ctx, tx, func() { cfg.report(w.size, newest.Size) }); walkErr != nil {
		return walkErr
	}
	switch {
	case err != nil:
		return err
	case w.size < newest.Size:
		return faultf("%s dropped", entriesWere(w.size+1, newest.Size))
	case w.size > newest.Size:
		return faultf("%s added, or a checkpoint removed: none covers that far", entriesWere(newest.Size+1, w.size))
	case w.tree() != newest.tree:
		return Fault("the tree is not the one that the newest checkpoint signs")
	case w.size < w.saved.N:
		return shorterThan(w.saved, w.size)
	}
	return w.entries.blanks.unaccounted()
}

func (w *walk) leaves(ctx context.Context, tx pgx.Tx, progress func()) error {
	// An entry that is gone leaves no row, and so shows as a gap in the positions.
	rows, _ := tx.Query(ctx, `SELECT position, id, hash, parents, note, body, key_id, mac, `+searchColumns+`
		FROM audit_leaves JOIN audit_entries ON id = entry_id LEFT JOIN audit_checkpoints ON size = position + 1 ORDER BY position`)
	var leaf storedLeaf
	targets := append([]any{&leaf.position, &leaf.row, &leaf.hash, &leaf.parents, &leaf.note}, leaf.targets()...)
	_, err := pgx.ForEachRow(rows, targets, func() error {
		if w.size%1024 == 0 {
			progress()
		}
		return w.step(&leaf)
	})
	return err
}

func (w *walk) step(leaf *storedLeaf) error {
	if leaf.position > w.size {
		return faultf("%s dropped", entriesWere(w.size+1, leaf.position))
	}
	hash := leafOf(leaf.body)
	switch {
	case leaf.position < w.size:
		return leaf.fault("was added: its place is taken")
	case !w.log.wrote(leaf.body, leaf.keyID, leaf.mac):
		return leaf.fault("was edited: its MAC does not match its text")
	case hash != toHash(leaf.hash):
		return leaf.fault("was moved or replaced: another entry was sealed in its place")
	}
	if err := leaf.checkColumns(); err != nil {
		return leaf.fault("was edited: " + err.Error())
	}
	w.entries.add(leaf.body)
	parents := w.add(hash)
	if err := w.checkNote(leaf.note); err != nil {
		return err
	}
	if !bytes.Equal(parents, leaf.parents) {
		return w.rearranged(fmt.Sprintf("the tree's hashes at entry %d do not follow from them", w.size))
	}
	return w.checkSaved()
}

func (s *storedLeaf) fault(what string) error {
	return faultf("entry %d (row %d of audit_entries) %s", s.position+1, s.row, what)
}

// checkNote compares the leaves so far with the checkpoint that ends here, if there is one.
func (w *walk) checkNote(signed []byte) error {
	if signed == nil {
		return nil
	}
	if w.everySignature {
		if _, err := openCheckpoint(signed, withRevoked(w.log.notary.verifier, w.log.notary.revoked)...); err != nil {
			return w.rearranged(fmt.Sprintf("the checkpoint of %d entries %v", w.size, err))
		}
	}
	if !bytes.HasPrefix(signed, []byte(checkpointText(w.log.notary.signer.Name(), w.tree()))) {
		return w.rearranged("they do not match their signed checkpoint")
	}
	w.proven = w.size
	return nil
}

// rearranged names the range since the last checkpoint that matched.
func (w *walk) rearranged(why string) error {
	if !w.everySignature {
		return errSuspect
	}
	return faultf("something in entries %d to %d was moved, dropped or added: %s", w.proven+1, w.size, why)
}
