//go:build unix

package server

import (
	"math"
	"syscall"
)

// openFileLimit returns how many files the process may have open. Go has already raised that as far as it is allowed to.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
