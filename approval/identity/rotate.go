package identity

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"

	"assent/audit"
	"assent/internal/atomicfile"
)

// PrepareKey adds to the key file at path a key that verifies but does not sign, unless it has one,
// and returns its id. A host reads the file when it starts.
func (s *Store) PrepareKey(ctx context.Context, path string) (id string, err error) {
	return s.withNextKey(ctx, "prepare a key", path, func(keyFile) error { return nil })
}

// RotateKey makes the prepared key, or else a new one, the key that signs, and returns its id.
// The key is in the file before the log names it, and signs only after that, so a crash leaves
// neither an entry that cannot be verified nor a change with no entry. Repeating the call finishes it.
func (s *Store) RotateKey(ctx context.Context, path string) (id string, err error) {
	return s.withNextKey(ctx, "rotate the key", path, func(f keyFile) error {
		f.Keys, f.Next = f.all(), nil
		log := s.log.WithKeys((&Keys{file: f}).Audit())
		err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
			return log.Append(ctx, tx, audit.Entry{Event: "key_rotated", Actor: audit.System, KeyID: f.signing().ID})
		})
		if err != nil {
			return err
		}
		if err := f.replace(path); err != nil {
			return err
		}
		_ = log.Seal(ctx) // a host with the old file cannot; what is left stays in the queue
		return nil
	})
}

// withNextKey calls use with the current file, after adding a next key if it has none, and returns that key's id.
// It locks out other writers.
func (s *Store) withNextKey(ctx context.Context, what, path string, use func(keyFile) error) (id string, err error) {
	return changeFor(ctx, s, what, func(pgx.Tx) (string, error) {
		keys, err := ReadKeys(path)
		if err != nil {
			return "", err
		}
		if keys.file.Next == nil {
			keys.file.Next = new(newKey())
			if err := keys.file.replace(path); err != nil {
				return "", err
			}
		}
		return keys.file.Next.ID, use(keys.file)
	})
}

// replace keeps the old file's owner and mode, so that the host can still read what root has rotated.
// It refuses a link, since renaming over it would leave the file that it names without the new key.
// On a nil error the new file survives a power cut.
func (f keyFile) replace(path string) error { return f.writeLike(path, path) }

func (f keyFile) writeLike(path, like string) error {
	old, err := os.Lstat(like)
	if err != nil {
		return err
	}
	if !old.Mode().IsRegular() {
		return fmt.Errorf("%s is a link: work on a copy in a folder of its own, with --data, and then put that in its place", like)
	}
	return atomicfile.Write(path, atomicfile.Options{SyncFolder: true}, func(draft *os.File) error {
		return errors.Join(f.encode(draft), atomicfile.KeepOwner(draft, old), draft.Chmod(old.Mode()))
	})
}

// NoteRowsSigned rewrites the key file at path to say whether its database's rows have MACs.
func NoteRowsSigned(path string, signed bool) error {
	keys, err := ReadKeys(path)
	if err != nil || keys.file.SignsRows {
		return err
	}
	keys.file.SignsRows = signed
	return keys.file.replace(path)
}
