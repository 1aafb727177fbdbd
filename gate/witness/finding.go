package witness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"assent/approval/client"
)

// A Kind is what a witness found.
type Kind string

// These are alarms.
const (
	Rewritten Kind = "rewritten"
	Shortened Kind = "shortened"
	Replaced  Kind = "replaced"  // by a log of another origin
	Forgotten Kind = "forgotten" // the witness's own file is damaged
)

// These are notices.
const (
	Restored      Kind = "restored"
	RestoredWhole Kind = "restored-whole" // every entry that the witness had seen is still there
	KeyChanged    Kind = "key-changed"
)

// The files in a finding's folder.
const (
	KeptFile  = "kept.txt" // this and the next are as assent audit checkpoint prints them
	ShownFile = "shown.txt"

	openFile, acknowledgedFile = "finding.json", "acknowledged.json"
)

// maxOpen limits the open findings of one kind about one host, which could otherwise fill the disk by alternating two logs.
const maxOpen = 10

// A Finding is something about a host's log that a person must hear of. It stays open until [Witness.Acknowledge].
type Finding struct {
	Kind Kind      `json:"kind"`
	URL  string    `json:"url"`
	At   time.Time `json:"at"`
	// Kept is the checkpoint that the witness had, and Shown the one that the host then gave it.
	Kept  Checkpoint `json:"kept,omitzero"`
	Shown Checkpoint `json:"shown,omitzero"`
	// RestoredAt and Restore are the host's declaration of a restore.
	RestoredAt time.Time           `json:"restored_at,omitzero"`
	Restore    *client.ProvenEntry `json:"restore,omitempty"`
	// Dir contains the evidence.
	Dir string `json:"-"`
}

// Alarm reports whether nothing that the host declared accounts for f.
func (f Finding) Alarm() bool {
	return !slices.Contains([]Kind{Restored, RestoredWhole, KeyChanged}, f.Kind)
}

// Headline says what happened, in few enough words for a status line.
func (f Finding) Headline() string {
	switch f.Kind {
	case Rewritten:
		return "the audit log was rewritten"
	case Shortened:
		return fmt.Sprintf("the audit log was shortened from %d entries to %d", f.Kept.Size, f.Shown.Size)
	case Replaced:
		return "the audit log was replaced by another"
	case Restored, RestoredWhole:
		return fmt.Sprintf("the audit log was restored at %s, after this machine had seen %d entries", Minute(f.RestoredAt), f.Kept.Size)
	case KeyChanged:
		return "the audit log's key changed"
	}
	return "this machine's record of the audit log is damaged"
}

// String is the headline, and a line of detail.
func (f Finding) String() string {
	var detail string
	seen := fmt.Sprintf("the %d entries that %s showed at %s", f.Kept.Size, f.URL, Minute(f.Kept.SeenAt))
	switch f.Kind {
	case Rewritten, Shortened:
		detail = fmt.Sprintf("At %s it no longer began with %s, and the host declared no restore.", Minute(f.At), seen)
	case Replaced:
		detail = fmt.Sprintf("At %s, %s had the log %s, in place of %s with %d entries.", Minute(f.At), f.URL, f.Shown.Origin, f.Kept.Origin, f.Kept.Size)
	case Restored:
		detail = "Some of " + seen + " are gone. A host also declares a restore by itself, if its database is rolled back under it."
	case RestoredWhole:
		detail = "It still has " + seen + ". Later ones may be gone."
	case KeyChanged:
		detail = fmt.Sprintf("Since %s, %s signs with %s", Minute(f.At), f.URL, f.Shown.Key)
	default:
		detail = "A change to the log from before the damage may have gone unnoticed."
	}
	return f.Headline() + "\n" + detail
}

// Minute writes a time for a message.
func Minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Findings returns the open findings, alarms first and then oldest first. They are about any host, so that
// logging in at another address hides none. It takes no lock, and does not call a host.
func (w Witness) Findings() (findings []Finding, err error) {
	entries, err := os.ReadDir(w.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the witness's findings: %w", err)
	}
	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) {
		f := Finding{Dir: filepath.Join(w.Dir, entry.Name())}
		text, err := os.ReadFile(filepath.Join(f.Dir, openFile))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || json.Unmarshal(text, &f) != nil {
			f.Kind = Forgotten
		}
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		switch {
		case a.Alarm() == b.Alarm():
			return a.At.Compare(b.At)
		case a.Alarm():
			return -1
		}
		return 1
	})
	return findings, nil
}

// record saves a finding, which opens with the last file that is written. The caller has the lock.
func (w Witness) record(url string, f Finding) error {
	open, err := w.Findings()
	if err != nil || len(slices.DeleteFunc(open, func(o Finding) bool { return o.Kind != f.Kind || o.URL != url })) >= maxOpen {
		return err
	}
	f.URL, f.Dir = url, filepath.Join(w.Dir, string(f.Kind)+"-"+shortHash(url, f.Kept.Note, f.Shown.Note))
	err = os.MkdirAll(f.Dir, 0o700)
	if err == nil && f.Kept.Note != "" {
		err = errors.Join(save(filepath.Join(f.Dir, KeptFile), f.Kept.Note), save(filepath.Join(f.Dir, ShownFile), f.Shown.Note))
	}
	if err == nil {
		err = saveJSON(filepath.Join(f.Dir, openFile), f)
	}
	if err != nil {
		return fmt.Errorf("save the finding that %s: %w", f.Headline(), err)
	}
	return nil
}

// Acknowledge closes the open findings, and returns them. Their evidence stays. Only a person's command may call it.
func (w Witness) Acknowledge(ctx context.Context) ([]Finding, error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	findings, err := w.Findings()
	for i, f := range findings {
		if err := os.Rename(filepath.Join(f.Dir, openFile), filepath.Join(f.Dir, acknowledgedFile)); err != nil {
			return findings[:i], fmt.Errorf("acknowledge a finding: %w", err)
		}
	}
	return findings, err
}
