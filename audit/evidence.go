package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// A Proof is the result of checking one transaction's entries. It cannot show that none was removed:
// only [Log.Verify] does.
type Proof struct {
	Entries, Sealed int
	// TreeSize is the size of the checkpoint that they were checked against.
	TreeSize int64
	// Fault is "" if each entry's MAC is valid, and each sealed one is in the signed tree, in order.
	Fault string
}

// Prove checks one transaction's entries against the host's key and the newest checkpoint.
func (l *Log) Prove(ctx context.Context, transaction string) (p Proof, err error) {
	err = l.snapshot(ctx, func(tx pgx.Tx) error { return l.prove(ctx, tx, transaction, &p) })
	if fault, ok := errors.AsType[Fault](err); ok {
		p.Fault = string(fault)
	} else if err != nil {
		return Proof{}, fmt.Errorf("prove a transaction: %w", err)
	}
	return p, nil
}

func (l *Log) prove(ctx context.Context, tx pgx.Tx, transaction string, p *Proof) error {
	type stored struct {
		Body, MAC []byte
		KeyID     string
		Position  *int64
		Waiting   bool
	}
	rows, _ := tx.Query(ctx, `SELECT body, mac, key_id, (SELECT position FROM audit_leaves WHERE entry_id = e.id),
			EXISTS (SELECT FROM audit_unsealed WHERE entry_id = e.id)
		FROM audit_entries e WHERE transaction_id = $1 ORDER BY id`, storable(transaction))
	entries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[stored])
	if err != nil {
		return err
	}
	p.Entries = len(entries)
	var proof inclusion
	for i, e := range entries {
		switch {
		case !l.wrote(e.Body, e.KeyID, e.MAC):
			return faultf("entry %d of this transaction was edited, or not written by this host", i+1)
		case !belongsTo(e.Body, transaction):
			return faultf("entry %d belongs to another transaction", i+1)
		case e.Position != nil:
			proof.Positions, proof.Leaves = append(proof.Positions, *e.Position), append(proof.Leaves, tlog.RecordHash(e.Body))
		case !e.Waiting:
			return faultf("entry %d of this transaction was added: it is neither sealed nor waiting to be", i+1)
		}
	}
	newest, err := l.notary.newest(ctx, tx)
	if p.TreeSize = newest.Size; err != nil || len(proof.Positions) == 0 {
		return err
	}
	if proof.Others, err = readHashes(ctx, tx, proof.gaps(newest.Size)); err != nil {
		return err
	}
	if !proof.proves(newest.tree) {
		return Fault("the entries are not in the signed tree in this order")
	}
	p.Sealed = len(proof.Positions)
	return nil
}

func belongsTo(body []byte, transaction string) bool {
	var e Entry
	return json.Unmarshal(body, &e) == nil && e.Transaction == transaction
}

// ExportEvidence is [Log.ExportJSONL] for one transaction, with its receipt if it has one.
func (l *Log) ExportEvidence(ctx context.Context, w io.Writer, transaction string, receipt string) error {
	if transaction == "" { // as a filter, that would select the whole log
		return errors.New("export evidence: no transaction is named")
	}
	return l.export(ctx, w, Filter{Transaction: transaction}, receipt)
}

// receiptClaims are the claims of a receipt that can be checked against entries.
type receiptClaims struct {
	jwt.RegisteredClaims
	Transaction string            `json:"transaction_id"`
	Client      string            `json:"client_id"`
	Action      string            `json:"action_type"`
	Values      map[string]string `json:"slot_values"`
	Question    string            `json:"question"`
	Binding     string            `json:"binding"`
	Requester   string            `json:"requester"`
	PolicyHash  string            `json:"policy_hash"`
	Approvers   []receiptApprover `json:"approvers"`
}

type receiptApprover struct {
	Step    string `json:"step"`
	Person  string `json:"person"`
	Account string `json:"account"`
}

// loggedClaims are what a transaction's entries say about the claims in its receipt.
type loggedClaims struct {
	created   Entry
	approvers []receiptApprover
	confirmed bool
}

func (s *loggedClaims) add(text []byte) error {
	var e Entry
	if err := json.Unmarshal(text, &e); err != nil {
		return err
	}
	switch e.Event {
	case "created":
		s.created = e
	case "approved", "granted":
		s.approvers = append(s.approvers, receiptApprover{e.StepName, e.Person, e.Channel + ":" + e.Account})
	case "confirmed":
		s.confirmed = true
	}
	return nil
}

// check compares a receipt's claims with proven entries. It ignores the receipt's own signature,
// which is under another key and would prove nothing more.
func (s *loggedClaims) check(receipt string) error {
	var r receiptClaims
	if _, _, err := jwt.NewParser().ParseUnverified(receipt, &r); err != nil {
		return Fault("the receipt cannot be read")
	}
	e := s.created
	for _, claim := range []struct {
		name string
		same bool
	}{
		{"outcome", s.confirmed}, {"transaction", r.Transaction == e.Transaction}, {"client", r.Client == e.Client},
		{"action", r.Action == e.Action}, {"values", maps.Equal(r.Values, e.Values)}, {"question", r.Question == e.Question},
		{"binding", r.Binding == e.Binding}, {"requester", r.Requester == e.Requester}, {"policy", r.PolicyHash == e.PolicyHash},
		{"approvers", slices.Equal(r.Approvers, s.approvers)},
	} {
		if !claim.same {
			return faultf("the receipt and the entries differ on the %s", claim.name)
		}
	}
	return nil
}
