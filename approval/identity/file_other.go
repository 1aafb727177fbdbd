//go:build !unix

package identity

import "io/fs"

// On Windows a file takes its rights from its folder, and a folder cannot be synced.

func keepOwner(string, fs.FileInfo) error { return nil }

func syncDir(string) error { return nil }
