// Package sql reads what a database client is given, and says which statements destroy data or change
// who has access. Besides SQL it reads the JavaScript of MongoDB's shell and the commands of Redis.
//
// It knows no schema and opens no file, so it cannot see what a trigger, a foreign key or a stored routine does,
// unless the same text defines the routine.
package sql

import (
	"slices"
	"strings"

	"assent/internal/wordlist"
)

// An Effect is what a statement does. Reading, inserting and creating have none.
type Effect string

// The effects, by the names that rules use.
const (
	// Drop removes or replaces a database, a table, a column or another object.
	Drop Effect = "drop"
	// DeleteAll and UpdateAll reach every row of a table.
	DeleteAll Effect = "delete-all"
	UpdateAll Effect = "update-all"
	// DeleteMany and UpdateMany reach the rows that fit a condition, which could be any number.
	DeleteMany Effect = "delete-many"
	UpdateMany Effect = "update-many"
	// Edit deletes or updates rows that it names one by one, by their keys.
	Edit Effect = "edit"
	// Access grants or revokes privileges, or changes a user.
	Access Effect = "access"
	// Admin stops or reconfigures the server, or breaks its replication.
	Admin Effect = "admin"
	// Unknown is a statement that is computed, or that runs another program.
	Unknown Effect = "unknown"

	// Include runs the statements of a file.
	Include Effect = "include"
	// Connect may direct the statements that follow to another database.
	Connect Effect = "connect"
)

// A Statement is one that has an effect.
type Statement struct {
	Effect Effect
	// Text is its source, less any password that it sets.
	Text string
	// File is what an Include names.
	File string
}

// maxNesting limits parentheses, and code within strings. Anything deeper is Unknown.
const maxNesting = 100

// Read returns the statements of a script that have an effect, in order. A shell variable may stand in
// the text for a name or a value. Where it stands for a whole statement, that is Unknown.
func Read(script string, d Dialect) []Statement {
	script = strings.TrimPrefix(script, "\ufeff")
	switch d {
	case Mongo:
		return readMongo(script)
	case Redis:
		return readRedis(script)
	case Any:
		found := Read(script, Postgres)
		seen := make(map[Statement]bool, len(found))
		for _, s := range found {
			seen[s] = true
		}
		return append(found, slices.DeleteFunc(Read(script, MySQL), func(s Statement) bool { return seen[s] })...)
	}
	r := reader{syntax: d.syntax(), routines: map[string][]Statement{}, temporary: map[string]bool{}, budget: 4*len(script) + 1<<16}
	r.script(script)
	return r.found
}

var among = wordlist.Among
