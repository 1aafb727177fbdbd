//go:build !unix

package service

import (
	"errors"
	"io/fs"
)

const withoutWaiting = 0

func setUser(Account) error { return errors.ErrUnsupported }

func names(fs.FileInfo) int { return 1 }

func groupOf(fs.FileInfo) int { return -1 }
