package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"assent/internal/atomicfile"
)

// A savedValue is a value that a host keeps in its data folder, where it outlasts whatever happens to the
// database. Every process on that folder shares it. While the file cannot be written, as in a folder
// that is mounted read-only, the value lives in this process alone.
type savedValue[T any] struct {
	path string
	// keyFile's owner gets the file, so that the host can still write it after root has run a command.
	keyFile string
	// origin names the audit log. A value saved for another log is ignored.
	origin string
	log    *slog.Logger

	changesMu sync.Mutex
	changes   []func(T) T // not applied yet

	mu      sync.Mutex
	value   T
	text    []byte // the file when it was last read or written, which need not be decoded again
	unsaved bool
}

// A savedValueFile is a [savedValue] as it is stored.
type savedValueFile[T any] struct {
	Version int    `json:"version"`
	Origin  string `json:"log"`
	Value   T      `json:"value"`
}

const savedValueVersion = 1

func openSavedValue[T any](cfg Config, name, origin string) (*savedValue[T], error) {
	m := &savedValue[T]{path: filepath.Join(cfg.Data, name), keyFile: cfg.keyFile(), origin: origin, log: cfg.Log}
	return m, m.read()
}

// get returns the value, which must not be modified.
func (m *savedValue[T]) get() T {
	m.mu.Lock()
	defer m.mu.Unlock()
	_ = m.read() // the last value that could be read stays in use
	return m.value
}

// update replaces the value with what change makes of it, and returns once that is on the disk.
// Calls that arrive during a write share the next one.
func (m *savedValue[T]) update(change func(T) T) {
	m.changesMu.Lock()
	m.changes = append(m.changes, change)
	m.changesMu.Unlock()

	m.mu.Lock()
	defer m.mu.Unlock()
	m.changesMu.Lock()
	changes := m.changes
	m.changes = nil
	m.changesMu.Unlock()
	if len(changes) == 0 {
		return // another call has written this one's change
	}
	lock := flock.New(m.path+".lock", flock.SetPermissions(0o644))
	err := lock.Lock()
	defer lock.Close()
	_ = m.read()
	for _, change := range changes {
		m.value = change(m.value)
	}
	if err == nil {
		err = m.write()
	}
	if err != nil && !m.unsaved {
		m.log.Warn("cannot write to the data folder, so after a restart this host would not notice that its database went back in time", "error", err)
	}
	m.unsaved = err != nil
}

func (m *savedValue[T]) read() error {
	if m.unsaved {
		return nil
	}
	text, err := os.ReadFile(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || m.text != nil && bytes.Equal(text, m.text) {
		return err
	}
	var file savedValueFile[T]
	if json.Unmarshal(text, &file) != nil || file.Version != savedValueVersion {
		return errors.New(m.path + " is damaged, or from a newer release: delete it, and run assent restore --void in case the database went back in time")
	}
	if file.Origin == m.origin {
		m.value = file.Value
	}
	m.text = text
	return nil
}

func (m *savedValue[T]) write() error {
	keys, err := os.Stat(m.keyFile)
	if err != nil {
		return err
	}
	if m.text, err = json.Marshal(savedValueFile[T]{savedValueVersion, m.origin, m.value}); err != nil {
		return err
	}
	return atomicfile.Write(m.path, atomicfile.Options{}, func(draft *os.File) error {
		if os.Geteuid() == 0 {
			if err := atomicfile.KeepOwner(draft, keys); err != nil {
				return err
			}
		}
		_, err := draft.Write(m.text)
		return err
	})
}
