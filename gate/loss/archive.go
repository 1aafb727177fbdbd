package loss

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"

	"assent/gate/shell"
)

// extract judges the files that unpacking would replace. It reads tar, gzipped tar and zip.
func (l *inspector) extract(e shell.FileChange) {
	dir := e.Target
	switch {
	case dir.Host != "":
		l.writeRemote(dir, addition)
		return
	case e.Keeps || dir.Pattern || dir.Listing != nil || !isFolder(dir.Path) || l.isDisposable(dir.Path):
		return
	}
	var names []string
	err := errors.ErrUnsupported
	if len(e.Sources) == 1 && !e.Sources[0].Pattern {
		names, err = l.members(e.Sources[0].Path)
	}
	if err != nil {
		l.fillFolder(dir.Path)
	}
	for _, name := range names {
		l.writeThrough(dir.Path+path.Clean("/"+name), false, bulkOverwrite)
	}
}

func (l *inspector) members(archive string) (names []string, err error) {
	if info, err := os.Stat(archive); err != nil || !info.Mode().IsRegular() {
		return nil, errors.ErrUnsupported
	}
	if zipped, err := zip.OpenReader(archive); err == nil {
		defer zipped.Close()
		for _, file := range zipped.File {
			names = append(names, file.Name)
		}
		return names, nil
	}
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var stream io.Reader = file
	if unzipped, err := gzip.NewReader(file); err == nil {
		stream = unzipped
	} else if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	// A large archive is treated as unreadable, like one from a pipe, so that it cannot use up the time limit.
	const maxBytes = 200 << 20
	if stream != file {
		stream = io.LimitReader(stream, maxBytes)
	}
	for members := tar.NewReader(stream); l.ctx.Err() == nil; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return names, err
		}
		names = append(names, header.Name)
	}
	return names, l.ctx.Err()
}
