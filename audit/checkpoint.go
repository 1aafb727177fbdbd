package audit

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Checkpoint is the host's signed statement of what the log's first Size entries are.
type Checkpoint struct {
	Size int64
	// Time is when it was stored. The signature does not cover it.
	Time time.Time
	// Note is the statement, in the format of C2SP's tlog-checkpoint.
	Note []byte

	tree tlog.Tree
}

// Checkpoint returns the newest checkpoint, or a [Fault] if this host did not sign it.
func (l *Log) Checkpoint(ctx context.Context) (Checkpoint, error) {
	return l.notary.newest(ctx, l.db)
}

// PublicKey returns the one line that verifies this log's checkpoints and exports. Only [Log.TakeOver] changes it.
func (l *Log) PublicKey() string { return l.notary.public }

// FirstKey returns the public key that the log began with. It never changes.
func (l *Log) FirstKey() string { return append(slices.Clip(l.config.RevokedKeys), l.notary.public)[0] }

// A notary signs for one log. The name of its key is the log's origin.
type notary struct {
	signer   note.Signer
	verifier note.Verifier
	public   string
	revoked  []string
}

// newNotary takes the log's oldest key, so that adding a key does not begin another log. After a revocation
// the origin stays that of the first key.
func newNotary(oldest Key, revoked []string) notary {
	// No entry's MAC can equal these: an entry is a JSON object.
	origin := "assent/" + hex.EncodeToString(oldest.mac([]byte("origin"))[:8])
	if len(revoked) > 0 {
		origin, _, _ = strings.Cut(revoked[0], "+")
	}
	seed := oldest.mac([]byte("checkpoints"))
	private, public, err := note.GenerateKey(bytes.NewReader(seed), origin)
	signer, signerErr := note.NewSigner(private)
	verifier, verifierErr := note.NewVerifier(public)
	if err := errors.Join(err, signerErr, verifierErr); err != nil {
		panic(err) // the seed and the name are valid by construction
	}
	return notary{signer, verifier, public, revoked}
}

// withRevoked returns a key, followed by those of its predecessors that can be read.
func withRevoked(key note.Verifier, revoked []string) []note.Verifier {
	keys := []note.Verifier{key}
	for _, public := range revoked {
		if earlier, err := note.NewVerifier(public); err == nil {
			keys = append(keys, earlier)
		}
	}
	return keys
}

func (n notary) sign(text string) ([]byte, error) {
	return note.Sign(&note.Note{Text: text}, n.signer)
}

func (n notary) checkpoint(tree tlog.Tree) (Checkpoint, error) {
	signed, err := n.sign(checkpointText(n.signer.Name(), tree))
	return Checkpoint{Size: tree.N, Note: signed, tree: tree}, err
}

func checkpointText(origin string, tree tlog.Tree) string {
	return fmt.Sprintf("%s\n%d\n%s\n", origin, tree.N, tree.Hash)
}

const newestCheckpoint = `SELECT size, signed_at, note FROM audit_checkpoints ORDER BY size DESC LIMIT 1`

// newest returns the checkpoint of the empty tree if none is stored.
func (n notary) newest(ctx context.Context, db querier) (Checkpoint, error) {
	return n.scanNewest(db.QueryRow(ctx, newestCheckpoint))
}

func (n notary) scanNewest(row pgx.Row) (c Checkpoint, err error) {
	err = row.Scan(&c.Size, &c.Time, &c.Note)
	if errors.Is(err, pgx.ErrNoRows) {
		return n.checkpoint(new(edge).tree())
	} else if err != nil {
		return Checkpoint{}, fmt.Errorf("read the newest checkpoint: %w", err)
	}
	if c.tree, err = openCheckpoint(c.Note, n.verifier); err != nil || c.tree.N != c.Size {
		return Checkpoint{}, faultf("the newest checkpoint, of %d entries, is not one that this host signed", c.Size)
	}
	return c, nil
}

// openCheckpoint returns the tree of a checkpoint that one of a log's keys signed. Its error has no subject: the caller supplies one.
func openCheckpoint(signed []byte, keys ...note.Verifier) (tlog.Tree, error) {
	key := keys[0]
	opened, err := note.Open(signed, note.VerifierList(keys...))
	if err != nil {
		return tlog.Tree{}, fmt.Errorf("is not signed by the key of %s", key.Name())
	}
	if lines := strings.Split(opened.Text, "\n"); len(lines) == 4 && lines[0] == key.Name() {
		size, sizeErr := strconv.ParseInt(lines[1], 10, 64)
		root, rootErr := tlog.ParseHash(lines[2])
		if sizeErr == nil && rootErr == nil && size >= 0 {
			return tlog.Tree{N: size, Hash: root}, nil
		}
	}
	return tlog.Tree{}, errors.New("is not a checkpoint")
}

// readSaved returns the tree of a checkpoint that a person kept, or the empty tree if r is nil.
func readSaved(r io.Reader, keys []note.Verifier) (tlog.Tree, error) {
	if r == nil {
		return new(edge).tree(), nil
	}
	text, err := io.ReadAll(io.LimitReader(withoutBOM(r), 64<<10))
	if err != nil {
		return tlog.Tree{}, fmt.Errorf("read the saved checkpoint: %w", err)
	}
	tree, err := openCheckpoint(append(bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\r\n"), []byte("\n")), '\n'), keys...)
	if err != nil {
		return tlog.Tree{}, fmt.Errorf("the saved checkpoint %w: give what assent audit checkpoint printed for this log", err)
	}
	return tree, nil
}

func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// A Fault is a sign that the log or an export was altered, as opposed to a failure to read it.
type Fault string

func (f Fault) Error() string { return string(f) }

func faultf(format string, args ...any) error { return Fault(fmt.Sprintf(format, args...)) }
