// Package chaos runs three replicas of the real binary on one Postgres, breaks them while they work, redacts,
// revokes their keys and rolls the database back, and compares the stored result with what callers and approvers
// were told. Its tests need the build tag chaos; see docs/operations/faults.md.
package chaos
