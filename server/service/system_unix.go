//go:build unix

package service

import (
	"errors"
	"io/fs"
	"syscall"
)

// withoutWaiting makes opening a pipe return at once.
const withoutWaiting = syscall.O_NONBLOCK

func setUser(a Account) error {
	return errors.Join(syscall.Setgroups([]int{a.gid}), syscall.Setgid(a.gid), syscall.Setuid(a.uid))
}

// names counts a file's hard links.
func names(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

func groupOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Gid) }
