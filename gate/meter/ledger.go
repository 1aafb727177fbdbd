package meter

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// messages records what each reply used, under a hash of its id.
type messages map[uint64]*Charge

// add keeps the largest counts, since a transcript repeats a reply for each of its blocks. The last
// repeat knows best how the reply was served.
func (all messages) add(id uint64, m Charge) {
	if known, ok := all[id]; ok {
		m.Tokens = known.Tokens.plus(m.Tokens.beyond(known.Tokens))
	}
	all[id] = &m
}

// A ledger is a file that says what has been counted for each message, so that one repeated much
// later, or in another file, counts once. An entry is a message's hash and the tokens that it added.
type ledger string

const entrySize = 8 * (1 + len(Tokens{}))

func (l ledger) covers(size int64) bool {
	info, err := os.Stat(string(l))
	return size == 0 || err == nil && size > 0 && size <= info.Size() && size%int64(entrySize) == 0
}

// enter reduces found to what the ledger's first size bytes lack, and writes that after them, over
// anything that a crash left there. It returns the new size.
func (l ledger) enter(size int64, found messages) (int64, error) {
	if len(found) == 0 {
		return size, nil
	}
	file, err := os.OpenFile(string(l), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	if err := deduct(file, size, found); err != nil {
		return 0, errors.Join(err, file.Close())
	}
	n, err := file.WriteAt(entries(found), size)
	return size + int64(n), errors.Join(err, file.Close())
}

func deduct(r io.Reader, size int64, found messages) error {
	buffer := make([]byte, 1024*entrySize)
	for ; size > 0; size -= int64(len(buffer)) {
		page := buffer[:min(size, int64(len(buffer)))]
		if _, err := io.ReadFull(r, page); err != nil {
			return err
		}
		for ; len(page) > 0; page = page[entrySize:] {
			if m, ok := found[binary.LittleEndian.Uint64(page)]; ok {
				m.Tokens = m.Tokens.beyond(tokensOf(page))
			}
		}
	}
	return nil
}

func tokensOf(entry []byte) (t Tokens) {
	for kind := range t {
		t[kind] = int64(binary.LittleEndian.Uint64(entry[8*(1+kind):]))
	}
	return t
}

func entries(found messages) (text []byte) {
	for id, m := range found {
		if m.Tokens == (Tokens{}) {
			continue
		}
		text = binary.LittleEndian.AppendUint64(text, id)
		for _, n := range m.Tokens {
			text = binary.LittleEndian.AppendUint64(text, uint64(n))
		}
	}
	return text
}
