package meter

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// A message is one reply of a model.
type message struct {
	model  string
	tokens Tokens
}

// messages holds each reply under a hash of its id.
type messages map[uint64]*message

// add keeps the largest counts, since a transcript repeats a reply for each of its blocks.
func (all messages) add(id uint64, m message) {
	if known, ok := all[id]; ok {
		known.tokens = known.tokens.plus(m.tokens.beyond(known.tokens))
	} else {
		all[id] = &m
	}
}

// A ledger is a file that says what has been counted for each message, so that one repeated much
// later, or in another file, counts once. An entry is a message's hash and the tokens that it added.
type ledger string

const entrySize = 8 * (1 + len(Tokens{}))

func (l ledger) holds(size int64) bool {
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
				m.tokens = m.tokens.beyond(tokensOf(page))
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
		if m.tokens == (Tokens{}) {
			continue
		}
		text = binary.LittleEndian.AppendUint64(text, id)
		for _, n := range m.tokens {
			text = binary.LittleEndian.AppendUint64(text, uint64(n))
		}
	}
	return text
}
