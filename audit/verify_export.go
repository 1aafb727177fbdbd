package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	maxLine = 16 << 20
	// maxBlockLine is above what blockSize leaves need in the largest tree.
	maxBlockLine = 1 << 20
)

// VerifyExport checks what [Log.ExportJSONL] or [Log.ExportEvidence] wrote, given only
// [Log.PublicKey], in constant memory. It returns a [Fault] for the first thing that was altered.
// A byte order mark, CRLF line ends and blank lines make no difference.
func VerifyExport(r io.Reader, publicKey string, cfg VerifyConfig) (Report, error) {
	key, err := note.NewVerifier(strings.Trim(publicKey, "\uFEFF \t\r\n"))
	if err != nil {
		return Report{}, errors.New("the key cannot be read: give the one line that assent audit key prints")
	}
	v := &exportVerifier{lines: bufio.NewScanner(withoutBOM(r)), key: key, proofLines: sha256.New(), entries: entryCheck{check: cfg.Check}}
	v.lines.Buffer(make([]byte, 64<<10), maxLine)
	err = v.run(cfg)
	if errors.Is(v.lines.Err(), bufio.ErrTooLong) {
		return Report{}, fmt.Errorf("line %d is longer than %d MiB, which no line of an export is", v.number+1, maxLine>>20)
	} else if v.lines.Err() != nil {
		return Report{}, fmt.Errorf("read the export: %w", v.lines.Err())
	}
	return Report{
		Origin: key.Name(), Entries: v.count, TreeSize: v.signed.N, SavedSize: v.saved.N,
		Selection: v.header.Selection, Receipt: v.header.Receipt != "", Blanked: v.entries.blanks.total,
	}, err
}

type exportVerifier struct {
	lines  *bufio.Scanner
	line   []byte // nil at the end of the file
	number int

	key          note.Verifier
	header       headerLine
	signed       tlog.Tree
	proofLines   hash.Hash
	count        int64 // entries verified
	last         int64 // number in the log of the last of them
	loggedClaims loggedClaims
	entries      entryCheck
	replay       // of the entries before the first gap
}

func (v *exportVerifier) next() {
	for v.line = nil; v.line == nil && v.lines.Scan(); v.number++ {
		if line := bytes.TrimSpace(v.lines.Bytes()); len(line) > 0 {
			v.line = line
		}
	}
}

func (v *exportVerifier) at(kind string) bool {
	return bytes.HasPrefix(v.line, []byte(proofPrefix+`"`+kind+`"`))
}

// takeProof decodes a line of proof, adds it to what the end must sign, and moves on.
func (v *exportVerifier) takeProof(into any) error {
	if json.Unmarshal(v.line, into) != nil {
		return faultf("the proof on line %d was edited or cut short", v.number)
	}
	v.proofLines.Write(v.line)
	v.proofLines.Write([]byte{'\n'})
	v.next()
	return nil
}

func (v *exportVerifier) run(cfg VerifyConfig) (err error) {
	if err := v.readHeader(); err != nil {
		return err
	}
	// The last line signs the header, and with it the list of earlier keys.
	if v.saved, err = readSaved(cfg.Saved, withRevoked(v.key, v.header.RevokedKeys)); err != nil {
		return err
	}
	total := v.signed.N
	if v.header.Selection != "" {
		total = 0
	}
	for v.at("block") {
		if err := v.readBlock(); err != nil {
			return err
		}
		cfg.report(v.count, total)
	}
	if err := v.readEnd(); err != nil {
		return err
	}
	if v.header.Receipt != "" {
		if err := v.loggedClaims.check(v.header.Receipt); err != nil {
			return err
		}
	}
	return cmp.Or(v.entries.blanks.unaccounted(), v.checkReach(), v.entries.err)
}

// checkReach checks a saved checkpoint that is larger than the replayed part of the tree.
func (v *exportVerifier) checkReach() error {
	switch {
	case v.saved.N <= v.size || v.saved == v.signed:
		return nil
	case v.saved.N > v.signed.N:
		return shorterThan(v.saved, v.signed.N)
	case v.saved.N == v.signed.N:
		return faultf("the export and the saved checkpoint differ on the log's first %d entries", v.saved.N)
	}
	return errors.New("a partial export cannot show that the log extends an earlier checkpoint: check that against an export of the whole log")
}

func (v *exportVerifier) readHeader() (err error) {
	if v.next(); !v.at("header") {
		return errors.New("this does not begin as a JSON Lines export does: give the file as assent audit export wrote it (CSV contains no proof)")
	}
	if err := v.takeProof(&v.header); err != nil {
		return err
	}
	if v.header.Version != exportVersion {
		return fmt.Errorf("this release cannot read exports of version %d: use a newer one", v.header.Version)
	}
	if v.signed, err = openCheckpoint([]byte(v.header.Checkpoint), v.key); err == nil {
		return nil
	}
	// Whoever has a revoked key could name any successor, so that key's word for one is worth nothing.
	if slices.ContainsFunc(withRevoked(v.key, v.header.RevokedKeys)[1:], func(revoked note.Verifier) bool { return revoked.KeyHash() == v.key.KeyHash() }) {
		return fmt.Errorf("the export says that this key was revoked, and that the log's key is now %.200q: "+
			"check that with the host's operator, and give the new key. Your earlier checkpoints still count", v.header.Key)
	}
	return faultf("the export's checkpoint %v: it was edited, or the key is another host's", err)
}

func (v *exportVerifier) readBlock() error {
	var b blockLine
	line := v.number
	if len(v.line) > maxBlockLine {
		return faultf("the proof on line %d was edited: it is too long", line)
	}
	if err := v.takeProof(&b); err != nil {
		return err
	}
	if len(b.Positions) == 0 || len(b.Positions) > blockSize || b.Texts != nil && len(b.Texts) != len(b.Leaves) {
		return faultf("the proof on line %d was edited", line)
	}
	first, last := b.Positions[0]+1, b.Positions[len(b.Positions)-1]+1
	switch {
	case !b.proves(v.signed):
		return faultf("something in entries %d to %d was altered: their proof, on line %d, does not match the checkpoint", first, last, line)
	case first <= v.last:
		return faultf("%s added again or moved (line %d)", entriesWere(first, last), line)
	case b.After != v.count:
		return faultf("the export's entries between entry %d and entry %d were dropped or moved (line %d)", v.last, first, line)
	}
	if err := v.readEntries(b); err != nil {
		return err
	}
	return v.follow(b.inclusion)
}

// follow adds proven leaves to the replay for as long as there is no gap.
func (v *exportVerifier) follow(p inclusion) error {
	for i, position := range p.Positions {
		if position == v.size {
			v.add(p.Leaves[i])
			if err := v.checkSaved(); err != nil {
				return err
			}
		} else if v.header.Selection == "" {
			return faultf("%s dropped", entriesWere(v.size+1, position))
		}
		v.count, v.last = v.count+1, position+1
	}
	return nil
}

// readEntries compares the lines up to the next proof with proven leaves. A blanked line must name its leaf, and be
// the text that the block has for it.
func (v *exportVerifier) readEntries(b blockLine) error {
	p := b.inclusion
	if b.Texts != nil {
		p.Leaves = b.Texts
	}
	var got []tlog.Hash
	var lines []int
	for ; v.line != nil && !bytes.HasPrefix(v.line, []byte(proofPrefix)) && len(got) < 2*blockSize; v.next() {
		i := len(got)
		got, lines = append(got, tlog.RecordHash(v.line)), append(lines, v.number)
		if i >= len(p.Leaves) || got[i] != p.Leaves[i] {
			continue
		}
		if b.Texts != nil && leafOf(v.line) != b.Leaves[i] {
			return faultf("entry %d was edited or replaced (line %d)", p.Positions[i]+1, v.number)
		}
		if v.entries.add(v.line); v.header.Receipt != "" {
			if err := v.loggedClaims.add(v.line); err != nil {
				return fmt.Errorf("read line %d: %w", v.number, err)
			}
		}
	}
	return firstDifference(p, got, append(lines, v.number))
}

// firstDifference says what became of the first of p's leaves that is not where it should be.
// lines contains the line number of each of got, and then one more.
func firstDifference(p inclusion, got []tlog.Hash, lines []int) error {
	i := 0
	for i < len(got) && i < len(p.Leaves) && got[i] == p.Leaves[i] {
		i++
	}
	if i == len(p.Leaves) && i == len(got) {
		return nil
	} else if i == len(p.Leaves) {
		return faultf("line %d was added, or moved here, after entry %d", lines[i], p.Positions[i-1]+1)
	}
	wantedIsLater := slices.Contains(got[i:], p.Leaves[i])
	foundIsLater := i == len(got) || slices.Contains(p.Leaves[i:], got[i])
	switch entry := p.Positions[i] + 1; {
	case wantedIsLater && foundIsLater:
		return faultf("entry %d was moved: it belongs on line %d", entry, lines[i])
	case wantedIsLater:
		return faultf("line %d was added, or moved here, before entry %d", lines[i], entry)
	case foundIsLater:
		return faultf("entry %d was dropped: it belongs on line %d", entry, lines[i])
	default:
		return faultf("entry %d was edited or replaced (line %d)", entry, lines[i])
	}
}

func (v *exportVerifier) readEnd() error {
	switch {
	case v.line != nil && !v.at("end"):
		return faultf("line %d was added, or the proof that belongs before it was dropped", v.number)
	case v.header.Selection == "" && v.count < v.signed.N:
		return faultf("%s dropped", entriesWere(v.count+1, v.signed.N))
	case v.line == nil:
		return faultf("the export was cut short after entry %d: its last line is missing", v.last)
	}
	want := endText(v.key.Name(), v.proofLines)
	var end endLine
	if err := v.takeProof(&end); err != nil {
		return err
	}
	if opened, err := note.Open([]byte(end.Note), note.VerifierList(v.key)); err != nil || opened.Text != want {
		return faultf("this is not the export that the host signed: a line of proof was edited, or entries after entry %d were dropped", v.last)
	}
	if v.line != nil {
		return faultf("line %d was added after the end", v.number)
	}
	return nil
}
