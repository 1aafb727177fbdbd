//go:build !unix

package rootonly

import "io/fs"

// Owner returns -1, since files have no user ids on this system.
func Owner(fs.FileInfo) int { return -1 }
