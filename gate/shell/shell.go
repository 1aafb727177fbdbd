// Package shell works out what a script would run, without running any of it.
//
// It follows quoting, variables, functions, wrappers and nested shells, and reads the project's scripts and short
// inline programs. A word is "literal" if its text is known before the script runs. For any other word the reader
// keeps a "guess": the known parts, with a placeholder for each unknown one. A command that cannot be worked out at
// all is "opaque". docs/shell.md lists what the reader cannot see.
package shell

// Env is where a script starts.
type Env struct {
	Dir, Home string
	// Getenv, which may be nil, places written files and finds git's settings. The agent's shell
	// may have other values, so a word that depends on it is never literal.
	Getenv func(string) string
}

// A Word is one argument.
type Word struct {
	// Text is the argument if Literal, and otherwise its source with what is known expanded.
	Text    string
	Literal bool
}

// Texts returns the text of each word, literal or not.
func Texts(words []Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.Text
	}
	return all
}

// A Command is one program that a script may run, or one redirection.
type Command struct {
	// Args starts with the program's base name. A wrapper such as sudo and what it runs are two
	// commands. A redirection, and text that could not be read at all, have no Args.
	Args []Word
	// Dir is where it runs, or "" if that is unknown.
	Dir string
	// Env has the VAR=value that the script gives it, and a bare VAR where the value is unknown.
	Env []string
	// Stdin is what it reads, if the script says. StdinFile is the file, if that is one on the disk.
	Stdin     *Word
	StdinFile string
	// Host is the other machine that it runs on, as the script names that, or "".
	Host string
	// Container is the container that it runs in, by its name or its image, or "".
	Container string
	// Inside those scripts only a definite finding needs approval.
	Via []string
	// Push is set for a git push that is not a dry run.
	Push *GitPush
	// Deletes marks a recursive delete of Operands, which is one word that is not literal when
	// another program supplies them.
	Deletes  bool
	Operands []Word
	// Opaque tells a person why the command cannot be read in advance.
	Opaque string
	// Writes lists the absolute paths that it may create, change, move or remove. Globs stay patterns, an unknown part
	// is "*", and an unknown start is "/*".
	Writes []string
	// Effects says how it changes files, so that what it would destroy can be worked out.
	Effects []FileChange
	// Git is set for git, with aliases expanded.
	Git *Git
	// Late is set if it may also run after commands that are listed later, as in a loop or a trap.
	Late bool

	secrets []secretVariable // the variables with secret values that have been expanded before it
}

// A Git is one run of git.
type Git struct {
	// Dir is where it runs, after any -C.
	Dir Target
	// Relocated has the repository and the work tree, where options or variables name them.
	Relocated []Target
	// Settings has the NAME=value of each -c.
	Settings []Word
	Sub      string
	Args     []Word
}

// A GitPush is a git push, with aliases expanded.
type GitPush struct {
	Git  []Word   // git's own options, before the subcommand
	Args []Word   // what follows "push"
	Env  []string // the literal VAR=value that the script gives it
	// Plain guarantees that exactly these words run at most once, in Dir, on this machine, as this user, with no
	// change to the environment but Env.
	Plain bool
	// After names an earlier or concurrent command that may change what is pushed.
	After string
}
