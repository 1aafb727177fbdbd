package shell

import (
	"errors"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Read lists the commands that a bash, zsh or POSIX script may run, in order. It never fails: a
// script that does not parse, or is past a limit, is one opaque command.
func Read(script string, env Env) []Command {
	return read(env, func(r *reader) { r.script(script) })
}

// A reader steps through a script as a shell would, taking every branch.
type reader struct {
	env     Env
	sc      *scope
	at      setting
	found   []found
	files   map[string]word   // what the script has written to each path
	config  map[string]word   // git aliases that the script has stored
	asked   map[string]string // git's answers about aliases
	changes map[int]string    // the summary of each command in found that may change a push; "" for one that cannot
	offline bool              // no file is opened, and git is not asked about aliases
	secrets []assignment      // see [Command.Unexpand]
	lookups int
	work    int

	loaded     map[string]string       // the files read from the disk; "" for one that could not be
	sourced    map[*syntax.Stmt]string // for a function's body, the sourced file that defined it
	scriptWork int                     // the work spent in scripts, which is not part of work
	folders    int                     // listed in search of a workspace's packages
}

// A setting is how the current command comes to run. It lasts until the construct that set it ends.
type setting struct {
	src          string
	depth        int
	stdin        *word    // nil for a terminal or an ordinary file
	indirect     bool     // it may run many times, or as someone else
	remote       bool     // it runs on another machine or in a container
	guessing     bool     // it is part of text that is only partly known
	host         string   // see [Command.Host]
	surroundings          // what else a command takes from the constructs around it
	via          []string // see [Command.Via]
	makeVars     []word   // the assignments on the command line of an enclosing make
	unrolled     int      // enclosing loops that are being read once per item
	calls        []string // functions and aliases being expanded
}

type found struct {
	Command
	expanded bool // an alias, whose meaning is the next command
	overlaps int  // commands before this index may be running by the time it starts
}

// A limit unwinds the reader when a script asks too much of it.
type limit struct{ error }

func read(env Env, start func(*reader)) (commands []Command) {
	defer func() {
		if p := recover(); p != nil {
			why, ok := p.(limit)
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
	r := &reader{env: env, sc: newScope(env), files: map[string]word{}, config: map[string]word{}, asked: map[string]string{}}
	start(r)
	return r.commands()
}

func (r *reader) commands() []Command {
	r.changes = map[int]string{}
	first := 0
	for first < len(r.found) && r.found[first].harmless() {
		first++
	}
	commands := make([]Command, len(r.found))
	for i, f := range r.found {
		if f.Push != nil {
			f.Push.After = r.disturbance(i, first)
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
		panic(limit{errTooMuch})
	}
}

// enter goes one level down, until the function that it returns restores the setting.
func (r *reader) enter() (leave func()) {
	outer := r.at
	if r.at.depth++; r.at.depth > maxDepth {
		panic(limit{errTooDeep})
	}
	return func() { r.at = outer }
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
	r.at.src = text
	r.stmts(file.Stmts)
}

// code reads a word as a script. One with unknown parts is opaque, since they may hold anything,
// but its known parts are read too, so that rules about them still apply.
func (r *reader) code(w word) {
	if globOnly := w.guess == w.Text; !w.Literal && !globOnly {
		if r.isSetup(w) {
			return
		}
		r.opaque("it runs text that is only known once it has started")
		if _, err := parse(w.Text); err != nil || strings.Trim(w.guess, hole+" \n") == "" || r.at.guessing {
			return
		}
		defer r.enter()()
		r.at.indirect, r.at.guessing = true, true
	}
	r.script(w.Text)
}

func (r *reader) source(n syntax.Node) string {
	from, to := span(n, r.at.src)
	return r.at.src[from:to]
}

// add records a command. The pointer is good until the next one is added.
func (r *reader) add(args []word) *Command {
	r.spend(1 + len(args))
	r.found = append(r.found, found{Command: r.newCommand(args)})
	return &r.found[len(r.found)-1].Command
}

func (r *reader) opaque(why string) { r.add(nil).Opaque = why }

// overlap notes that the commands found since from run alongside all those before index to.
func (r *reader) overlap(from, to int) {
	r.spend((len(r.found) - from) / 64)
	for i := from; i < len(r.found); i++ {
		r.found[i].overlaps = max(r.found[i].overlaps, to)
	}
}

// among reports whether name is in a list separated by spaces. Such lists cost nothing at start-up.
func among(name, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == name {
			return true
		}
	}
	return false
}
