//go:build !unix

package postgres

import (
	"context"
	"errors"
)

var errUnsupported = errors.New("the private Postgres needs Linux or macOS: set DATABASE_URL to a Postgres 15 or later")

type programSource struct{}

// Start always fails on this system.
func Start(context.Context, Config) (*Cluster, error) { return nil, errUnsupported }

// Attach always fails on this system.
func Attach(context.Context, Config) (*Cluster, error) { return nil, errUnsupported }

// Hold always fails on this system.
func Hold(string) (release func() error, err error) { return nil, errUnsupported }
