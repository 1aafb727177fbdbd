//go:build unix

package githook

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// watchConnection returns a function that reports whether git has lost its connection since.
//
// Git connects before it runs pre-push, and dies of SIGPIPE without a word if ssh has exited by the
// time that the hook returns. The hook inherits git's pipes to ssh, so it can see them close. Any
// other inherited pipe that closes meanwhile costs one retry.
func watchConnection() (lost func() bool) {
	const firstAfterStderr, lastLikely = 3, 255
	var pipes []int
	for fd := firstAfterStderr; fd <= lastLikely; fd++ {
		if inheritedPipe(fd) && !closed(fd) {
			pipes = append(pipes, fd)
		}
	}
	return func() bool { return slices.ContainsFunc(pipes, closed) }
}

// inheritedPipe relies on Go to mark all that it opens itself as close-on-exec.
func inheritedPipe(fd int) bool {
	var stat unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0 && unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO
}

// closed reports whether a pipe's other end is gone. It reads nothing.
func closed(fd int) bool {
	pipe := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(pipe, 0); !errors.Is(err, unix.EINTR) {
			return pipe[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
		}
	}
}
