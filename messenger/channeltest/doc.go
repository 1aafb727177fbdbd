// Package channeltest is the one suite that every chat channel passes: a whole host, with the real
// adapter, against a strict simulator of its messenger. A new channel joins by adding a driver, as
// docs/guides/channels.md shows. The package has only tests.
package channeltest
