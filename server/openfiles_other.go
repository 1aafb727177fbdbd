//go:build !unix

package server

import "math"

// openFileLimit is no limit, since Windows sets none on a process's sockets.
func openFileLimit() int { return math.MaxInt32 }
