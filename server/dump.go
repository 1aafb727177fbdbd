package server

import (
	"context"
	"errors"
	"fmt"
	"os"

	"assent/internal/atomicfile"
	"assent/internal/postgres"
)

// Backup writes one snapshot of the database to a new file that only its owner can read, whether or
// not the host is running. The file appears whole or not at all, and contains nothing from the key file.
// It migrates nothing, so a new release can back up before its first start.
func Backup(ctx context.Context, cfg Config, path string) (err error) {
	taken := fmt.Errorf("%s exists, and a backup replaces nothing: name a new file", path)
	if exists(path) { // fails early; the exclusive write is what prevents an overwrite
		return taken
	}
	s := &Store{}
	defer func() { err = errors.Join(postgres.ExplainDenied(err, s.url), s.Close()) }()
	if err := s.connect(ctx, cfg.withDefaults(), toCommand); err != nil {
		return err
	}
	if err := requireHost(ctx, s.DB); err != nil {
		return err
	}
	err = atomicfile.Write(path, atomicfile.Options{Exclusive: true}, func(draft *os.File) error { return postgres.Dump(ctx, s.url, draft) })
	if errors.Is(err, os.ErrExist) {
		return taken
	}
	if err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	return nil
}
