// Package audit is the append-only record of everything that the host decides.
package audit

import "assent/audit/event"

// version is the format of the entries that this release writes.
const version = 1

// An Entry is one event in the log.
type Entry = event.Entry

// System is the actor of what the host does by itself, or at its operator's command.
const System = event.System
