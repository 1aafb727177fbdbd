//go:build !unix

package githook

// watchConnection sees nothing here, where a hook does not inherit git's pipes to ssh.
func watchConnection() (lost func() bool) { return func() bool { return false } }
