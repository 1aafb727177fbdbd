package shell

import (
	"path"
	"slices"
	"strings"
)

// The options that take a value.
const (
	rsyncValued = "e f rsh filter exclude include exclude-from include-from files-from chmod chown port"
	scpValued   = "P i o F J"
	copyValued  = "t S m o g target-directory suffix mode owner group"
)

// paths returns the absolute paths of files, leaving out those on another machine.
func (r *reader) paths(files ...word) []string {
	var paths []string
	for _, file := range files {
		if file.Text != "" && file.Text != "-" && !file.pipe && !r.frame.remote {
			paths = append(paths, r.locate(file))
		}
	}
	return paths
}

// A writer is a program that changes files named in its arguments.
type writer struct {
	names   string
	valued  string     // options that take a value, besides outputs
	outputs string     // options that name a file or folder to write
	when    string     // options without which its operands are only read
	script  string     // options that stand in for a first operand that is no file
	skip    int        // operands that are no file; -1 for all
	does    ChangeKind // what it does to its operands; 0 if that loses nothing, or is worked out elsewhere
}

var writers = []writer{
	{names: "rm grm rmdir trash trash-put rimraf del-cli mkfifo code subl"},
	{names: "unlink", does: Delete},
	{names: "shred gshred srm wipe", valued: "n s iterations size random-source", does: Shred},
	{names: "tee sponge", does: Overwrite},
	{names: "vi vim nvim ex ed nano pico emacs hx micro sudoedit", does: Append},
	{names: "mkdir", valued: "m mode", does: Make},
	{names: "touch", valued: "d r t date reference", does: Make},
	{names: "truncate gtruncate", valued: "s r size reference", does: Truncate},
	{names: "chmod chattr chflags setfacl"}, // a mode such as -w looks like an option, so modes are dropped by shape
	{names: "chown chgrp", skip: 1, script: "reference"},
	{names: "sed gsed", valued: "e f expression file", when: "i I in-place", script: "e f expression file", skip: 1, does: Edit},
	{names: "perl ruby", valued: "e E M I", when: "i", script: "e E", skip: 1, does: Edit},
	{names: "awk gawk", valued: "i f v F", when: "i", script: "f", skip: 1, does: Edit},
	{names: "yq", when: "i inplace in-place", skip: 1, does: Edit},
	{names: "sd", skip: 2, does: Edit},
	{names: "prettier", when: "w write"},
	{names: "gzip gunzip bzip2 xz zstd dos2unix unix2dos"},
	{names: "patch", valued: "i p input strip", outputs: "o d output directory"},
	{names: "curl", valued: "H d X u A e F T w x", outputs: "o D c output dump-header cookie-jar output-dir", skip: -1},
	{names: "wget", outputs: "O o P output-document output-file directory-prefix", skip: -1},
	{names: "sort", valued: "k t", outputs: "o output", skip: -1},
	{names: "unzip", outputs: "d", skip: -1},
}

func written(name string, args []word) []word {
	switch name {
	case "cp", "mv", "ln", "install", "rsync", "scp", "ditto":
		return copied(name, args)
	case "dd":
		for _, arg := range args {
			if key, file, _ := arg.cut(); key == "of" {
				return []word{file}
			}
		}
	case "tar":
		return tarWrites(args)
	}
	w, ok := writerOf(name)
	if !ok {
		return nil
	}
	opts, files := w.files(name, args)
	return append(files, opts.values(w.outputs)...)
}

func writerOf(name string) (writer, bool) {
	if i := slices.IndexFunc(writers, func(w writer) bool { return among(name, w.names) }); i >= 0 {
		return writers[i], true
	}
	return writer{}, false
}

// files gives the operands that the program changes.
func (w writer) files(name string, args []word) (options, []word) {
	opts, files := parseAnywhere(args, w.valued+" "+w.outputs)
	switch {
	case w.skip < 0, w.when != "" && !opts.has(w.when):
		files = nil
	case name == "chmod" && len(files) > 1 && strings.Trim(files[0].Text, "01234567ugoarwxXst+-=,") == "":
		files = files[1:]
	case !opts.has(w.script):
		files = files[min(w.skip, len(files)):]
	}
	return opts, files
}

// copied lists what a copy may write. If the last operand may or may not be a folder, both cases are listed. So is the
// source of a move or a link, since a link is a second name through which to change it.
func copied(name string, args []word) []word {
	valued := copyValued
	switch name {
	case "rsync":
		valued = rsyncValued
	case "scp":
		valued = scpValued
	}
	opts, sources := parseAnywhere(args, valued)
	if name == "install" && opts.has("d directory") {
		return sources
	}
	var files []word
	target := literal(".")
	if dirs := opts.values("t target-directory"); len(dirs) > 0 && dirs[0].Text != "" {
		target = dirs[0]
	} else if n := len(sources) - 1; n > 0 {
		target, sources = sources[n], sources[:n]
		if n == 1 && !strings.HasSuffix(target.Text, "/") && !among(path.Base(target.Text), ". ..") {
			files = append(files, target)
		}
	}
	for _, source := range sources {
		base := path.Base(source.guess)
		if base == "." || name == "rsync" && strings.HasSuffix(source.guess, "/") {
			base = "*"
		}
		files = append(files, concat(target, literal("/"+base)))
	}
	if among(name, "mv ln") {
		files = append(files, sources...)
	}
	return files
}

func tarOptions(args []word) (options, []word) {
	if len(args) > 0 && !isOption(args[0]) {
		args = slices.Concat([]word{concat(literal("-"), args[0])}, args[1:])
	}
	return parseAnywhere(args, "f C file directory exclude")
}

func tarWrites(args []word) []word {
	opts, _ := tarOptions(args)
	if opts.has("x extract") {
		return opts.values("C directory")
	}
	if opts.has("c r u create append update") {
		return opts.values("f file")
	}
	return nil
}
