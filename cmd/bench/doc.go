// Package bench holds the host's benchmark, and nothing else: real replicas as processes, real
// Postgres with fsync on, and the Telegram simulator, all on loopback. Run it with make bench.
package bench
