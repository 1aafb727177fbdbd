//go:build !linux

package githook

import "os"

// unread is always false on this system, so only a signal or a failed write reveals a disconnect.
func unread(*os.File) bool { return false }
