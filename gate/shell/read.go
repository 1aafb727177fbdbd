package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"assent/internal/wordlist"
)

// Read lists the commands that a bash, zsh or POSIX script may run, in order. It never fails: a
// script that does not parse, or is past a limit, is one opaque command.
func Read(script string, env Env) []Command {
	return read(env, func(r *reader) { r.script(script) })
}

// A reader steps through a script as a shell would, taking every branch.
type reader struct {
	env        Env
	scope      *scope
	frame      frame
	found      []listedCommand
	files      map[string]word   // what the script has written to each path
	config     map[string]word   // git aliases that the script has stored
	aliasCache map[string]string // the results of alias look-ups
	changes    map[int]string    // the summary of each command in found that may change a push; "" for one that cannot
	offline    bool              // no file is opened, and git is not asked about aliases
	secrets    []secretVariable  // see [Command.Unexpand]
	lookups    int
	work       int

	loaded     map[string]string       // the files read from the disk; "" for one that could not be
	sourced    map[*syntax.Stmt]string // for a function's body, the sourced file that defined it
	scriptWork int                     // the work spent in scripts, which is not part of work
	folders    int                     // listed in search of a workspace's packages
}

// A frame describes how the current command is run. The construct that changes it restores it when it ends.
type frame struct {
	src           string
	depth         int
	stdin         *word          // nil for a terminal or an ordinary file
	indirect      bool           // it may run many times, or as someone else
	remote        bool           // it runs on another machine or in a container
	guessing      bool           // it is part of text that is only partly known
	host          string         // see [Command.Host]
	container     string         // see [Command.Container]
	tempContainer *tempContainer // set if that container is created for the command
	via           []string       // see [Command.Via]
	makeVars      []word         // the assignments on the command line of an enclosing make
	unrolled      int            // enclosing loops that are being read once per item
	calls         []string       // functions and aliases being expanded
}

type listedCommand struct {
	Command
	expanded bool // an alias, whose meaning is the next command
	overlaps int  // commands before this index may be running by the time it starts
}

// A limitError is the panic value that stops the reader when a script exceeds a limit.
type limitError struct{ error }

func read(env Env, start func(*reader)) (commands []Command) {
	defer func() {
		if p := recover(); p != nil {
			why, ok := p.(limitError)
			if !ok {
				why.error = errors.New("reading it failed")
			}
			commands = []Command{{Opaque: "the script cannot be read: " + why.Error()}}
		}
	}()
	if env.Getenv == nil {
		env.Getenv = func(string) string { return "" }
	}
	env.Dir, env.Home = filepath.ToSlash(env.Dir), filepath.ToSlash(env.Home)
	r := &reader{
		env: env, scope: newScope(env), files: map[string]word{}, config: map[string]word{}, aliasCache: map[string]string{},
		changes: map[int]string{}, loaded: map[string]string{}, sourced: map[*syntax.Stmt]string{},
	}
	start(r)
	return r.commands()
}

func (r *reader) commands() []Command {
	first := 0
	for first < len(r.found) && r.found[first].leavesGitAlone() {
		first++
	}
	commands := make([]Command, len(r.found))
	for i, f := range r.found {
		if f.Push != nil {
			f.Push.After = r.interferingCommand(i, first)
		}
		f.Dir = filepath.FromSlash(f.Dir)
		for j, p := range f.Writes {
			f.Writes[j] = filepath.FromSlash(p)
		}
		commands[i] = f.Command
	}
	return commands
}

func (r *reader) spend(work int) {
	if r.work += work; r.work > maxWork {
		panic(limitError{errTooMuch})
	}
}

// enter starts a nested construct. The function that it returns restores the frame.
func (r *reader) enter() (leave func()) {
	outer := r.frame
	if r.frame.depth++; r.frame.depth > maxDepth {
		panic(limitError{errTooDeep})
	}
	return func() { r.frame = outer }
}

// script reads text in the current scope, as eval does.
func (r *reader) script(text string) {
	defer r.enter()()
	file, err := parse(text)
	if err != nil {
		r.opaque("the script cannot be read: " + err.Error())
		return
	}
	r.spend(len(text) / 64)
	r.frame.src = text
	r.stmts(file.Stmts)
}

// code reads a word as a script. A word with unknown parts is opaque, since they may contain anything. Its known parts
// are read too, so that rules about them still apply.
func (r *reader) code(w word) {
	if globOnly := w.guess == w.Text; !w.Literal && !globOnly {
		if r.isSetup(w) {
			return
		}
		r.opaque("it runs text that is only known once it has started")
		if _, err := parse(w.Text); err != nil || strings.Trim(w.guess, placeholder+" \n") == "" || r.frame.guessing {
			return
		}
		defer r.enter()()
		r.frame.indirect, r.frame.guessing = true, true
	}
	r.script(w.Text)
}

func (r *reader) source(n syntax.Node) string {
	from, to := span(n, r.frame.src)
	return r.frame.src[from:to]
}

// add records a command. The pointer is valid until the next call.
func (r *reader) add(args []word) *Command {
	r.spend(1 + len(args))
	r.found = append(r.found, listedCommand{Command: r.newCommand(args)})
	return &r.found[len(r.found)-1].Command
}

func (r *reader) opaque(why string) { r.add(nil).Opaque = why }

// markConcurrent records that the commands from index from on may run concurrently with all those before index to.
func (r *reader) markConcurrent(from, to int) {
	r.spend((len(r.found) - from) / 64)
	for i := from; i < len(r.found); i++ {
		r.found[i].overlaps = max(r.found[i].overlaps, to)
	}
}

var among = wordlist.Among

// newCommand describes a program that starts at this point of the script.
func (r *reader) newCommand(args []word) Command {
	c := Command{Args: toWords(args), Dir: r.scope.dir.known(), Env: r.exported(), Host: r.frame.host, Container: r.frame.container, Via: r.frame.via, secrets: r.secrets}
	switch stdin := r.frame.stdin; {
	case stdin == nil:
	case stdin.file != "":
		c.StdinFile = filepath.FromSlash(stdin.file)
	default:
		c.Stdin = &stdin.Word
	}
	return c
}

// exported gives [Command.Env].
func (r *reader) exported() (env []string) {
	r.spend(len(r.scope.vars) / 16)
	for name, v := range r.scope.vars {
		switch {
		case name == "" || !v.exported && (r.frame.remote || r.env.Getenv(name) == ""): // an inherited variable stays exported
		case len(v.items) == 1 && v.items[0].Literal:
			env = append(env, name+"="+v.items[0].Text)
		default:
			env = append(env, name)
		}
	}
	slices.Sort(env)
	return env
}
