package witness

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"assent/approval/client"
)

const (
	// maxLag is how long after a checkpoint was first seen a replica may still lack it.
	maxLag = 10 * time.Minute
	// maxSkew is how far the clock of the machine that restores may be behind that of a replica.
	maxSkew = 5 * time.Minute
	// maxNote is far above the size of any checkpoint or key. maxSize keeps package tlog's arithmetic from overflowing.
	maxNote, maxSize = 4 << 10, 1 << 60
)

// A Checkpoint is a signed note, with the key that it was checked against.
type Checkpoint struct {
	Note string `json:"note"`
	Key  string `json:"key"`
	// SeenAt is when this machine first saw the tree.
	SeenAt time.Time `json:"seen_at"`
	// The rest is what the note says.
	Origin string    `json:"origin"`
	Size   int64     `json:"size"`
	Root   tlog.Hash `json:"root"`
}

func openCheckpoint(signed, key string, seenAt time.Time) (Checkpoint, error) {
	invalid := errors.New("the host's checkpoint is not valid, or is not signed by the key that came with it")
	verifier, err := note.NewVerifier(key)
	if err != nil || len(signed) > maxNote || len(key) > maxNote {
		return Checkpoint{}, invalid
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
	if err != nil {
		return Checkpoint{}, invalid
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) < 4 || lines[0] != verifier.Name() {
		return Checkpoint{}, invalid
	}
	size, sizeErr := strconv.ParseInt(lines[1], 10, 64)
	root, rootErr := tlog.ParseHash(lines[2])
	if sizeErr != nil || rootErr != nil || size < 0 || size > maxSize {
		return Checkpoint{}, invalid
	}
	return Checkpoint{signed, key, seenAt, lines[0], size, root}, nil
}

// compare returns what to remember after a reply, and what to tell. An error means that there is no verdict.
// The new checkpoint is kept even after an alarm, so that a second rewrite shows too: the finding has the old one.
func (m Memory) compare(reply client.Consistency, now time.Time) (next Memory, findings []Finding, err error) {
	kept := m.Kept
	shown, err := openCheckpoint(reply.Checkpoint, reply.Key, now)
	if err != nil {
		return Memory{}, nil, err
	}
	if shown.Size == kept.Size && shown.Root == kept.Root {
		shown.SeenAt = kept.SeenAt
	}
	restoredAt := shown.provenRestore(reply.Restore)
	next = Memory{Kept: shown, RestoresAfter: latest(m.RestoresAfter, restoredAt, reply.Time.Add(-maxSkew))}
	found := func(kind Kind) Finding { return Finding{Kind: kind, At: now, Kept: kept, Shown: shown} }
	switch {
	case kept.Note == "":
		return next, nil, nil
	case shown.Origin != kept.Origin:
		return next, []Finding{found(Replaced)}, nil
	}
	switch extends := shown.extends(kept, reply.Proof); {
	case restoredAt.After(m.RestoresAfter):
		restore := found(Restored)
		if restore.RestoredAt, restore.Restore = restoredAt, reply.Restore; extends {
			restore.Kind = RestoredWhole
		}
		findings = append(findings, restore)
	case extends:
	case shown.Size >= kept.Size:
		findings = append(findings, found(Rewritten))
	case now.Sub(kept.SeenAt).Abs() > maxLag:
		findings = append(findings, found(Shortened))
	default:
		return Memory{}, nil, fmt.Errorf("the host shows %d entries, and showed %d a moment ago; a replica may be behind", shown.Size, kept.Size)
	}
	if shown.Key != kept.Key {
		findings = append(findings, found(KeyChanged))
	}
	return next, findings, nil
}

func (c Checkpoint) extends(old Checkpoint, proof [][]byte) bool {
	return old.Size == 0 || tlog.CheckTree(toHashes(proof), c.Size, c.Root, old.Size, old.Root) == nil
}

// provenRestore returns the time of a restored entry that is in c's tree, and zero for anything else.
func (c Checkpoint) provenRestore(e *client.ProvenEntry) time.Time {
	var entry struct {
		Event string    `json:"event"`
		Time  time.Time `json:"time"`
	}
	if e == nil || json.Unmarshal([]byte(e.Text), &entry) != nil || entry.Event != "restored" ||
		tlog.CheckRecord(toHashes(e.Proof), c.Size, c.Root, e.Position, tlog.RecordHash([]byte(e.Text))) != nil {
		return time.Time{}
	}
	return entry.Time
}

func toHashes(proof [][]byte) []tlog.Hash {
	hashes := make([]tlog.Hash, len(proof))
	for i, hash := range proof {
		copy(hashes[i][:], hash)
	}
	return hashes
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func explainRefusal(err error) error {
	if p, ok := errors.AsType[*client.Problem](err); ok && p.Status == http.StatusNotFound {
		return errors.New("the host is older than this gate, or a proxy keeps /api/audit/consistency from it")
	}
	return err
}
