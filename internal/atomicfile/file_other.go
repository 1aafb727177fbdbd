//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// KeepOwner does nothing: on Windows a file takes its rights from its folder.
func KeepOwner(*os.File, fs.FileInfo) error { return nil }

// SyncFolder does nothing: Windows cannot sync a folder.
func SyncFolder(string) error { return nil }
