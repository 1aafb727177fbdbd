package meter

import (
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// checkedBytes is how many bytes before a bookmark must be unchanged for it to be valid.
const checkedBytes = 4096

// A bookmark is how far a file has been read.
type bookmark struct {
	// Offset follows the last whole line, and Checksum is a checksum of the bytes before it.
	Offset   int64  `json:"offset"`
	Checksum uint32 `json:"checksum"`
	// A file whose size and time are still these is not opened.
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	// File is the state at Offset.
	File FileState `json:"file,omitzero"`
}

// follow visits the lines after b, or all of them if the file was cut or replaced. A last line with
// no end is visited now, and again when the file has grown.
func (b bookmark) follow(ctx context.Context, path string, visit func(line []byte, file *FileState)) (bookmark, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return b, nil
	case err != nil:
		return b, err
	case !info.Mode().IsRegular(), info.Size() == b.Size && info.ModTime().UnixNano() == b.Modified: // opening a pipe would hang the hook
		return b, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return b, err
	}
	defer file.Close()
	if b.Offset > info.Size() || checksum(file, b.Offset) != b.Checksum {
		b.Offset, b.File = 0, FileState{Subagent: b.File.Subagent}
	}
	whole, err := eachLine(ctx, io.NewSectionReader(file, b.Offset, info.Size()-b.Offset), func(line []byte) { visit(line, &b.File) })
	return bookmark{b.Offset + whole, checksum(file, b.Offset+whole), info.Size(), info.ModTime().UnixNano(), b.File}, err
}

func checksum(file io.ReaderAt, offset int64) uint32 {
	text := make([]byte, checkedBytes)
	start := max(offset-checkedBytes, 0)
	n, _ := io.ReadFull(io.NewSectionReader(file, start, offset-start), text) // a failure changes the checksum
	return crc32.ChecksumIEEE(text[:n])
}

// eachLine takes lines of any length, and returns the size of those that were whole.
func eachLine(ctx context.Context, r io.Reader, visit func(line []byte)) (whole int64, err error) {
	lines := bufio.NewReaderSize(r, 32<<10)
	for ctx.Err() == nil {
		line, err := lines.ReadBytes('\n')
		visit(line)
		if errors.Is(err, io.EOF) {
			return whole, nil
		} else if err != nil {
			return whole, err
		}
		whole += int64(len(line))
	}
	return whole, ctx.Err()
}
