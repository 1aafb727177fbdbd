package gate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"assent/internal/atomicfile"
)

// readJSON treats a file that cannot be read as missing.
func readJSON[T any](path string) (value T, ok bool) {
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &value) != nil {
		return *new(T), false
	}
	return value, true
}

// writeJSON replaces a private file, so that a reader sees the old content or the new.
func writeJSON[T any](path string, value T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Options{NoSync: true}, func(draft *os.File) error {
		return json.NewEncoder(draft).Encode(value)
	})
}

// hash gives different lists different hashes, even if their items join into the same text.
func hash(items ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", items)))
}

// removeOlder deletes the entries of dir that have not changed for a while. What it fails to delete is left for next time.
func removeOlder(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
