package githook

import (
	"os"

	"golang.org/x/sys/unix"
)

// unread reports whether f is a pipe with bytes that its reader has not read.
func unread(f *os.File) bool {
	if info, err := f.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	n, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCINQ)
	return err == nil && n > 0
}
