//go:build !linux

package githook

import "os"

// unread cannot be told from a pipe's writing end here, so only a signal or a failed write shows a cut.
func unread(*os.File) bool { return false }
