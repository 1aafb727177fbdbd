package rule

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"assent/gate/shell"
	"assent/internal/wordlist"
)

// A Read lists the files whose content a command or a tool may show, copy or send.
type Read struct {
	// Paths may be relative, or patterns. Some may not be files at all.
	Paths []shell.Word
	// Below is set if it descends into folders. It reports whether it gets to a file, by its path from the folder.
	Below func(file string) bool
	// Code is text in another language, which may name a file anywhere in it.
	Code []string
}

const (
	// nameOnly programs use no file's content. What a wrapper or a shell runs is a command of its own.
	nameOnly = "ls tree du df stat file wc test [ [[ cd pushd echo printf realpath readlink dirname basename mkdir rmdir rm touch chmod chown " +
		"fd lsof which export assent sudo doas env time timeout nice nohup command exec xargs watch sh bash zsh"
	interpreters = "python node deno bun ruby perl php psql pg_dump pg_dumpall docker podman"
	grepValued   = "e f m A B C d D regexp file max-count after-context before-context context directories devices include exclude exclude-dir"
	rgValued     = "e f g t T m A B C j M r E d regexp file glob iglob type type-not max-count max-depth after-context before-context context threads replace"
)

// CommandReads takes every argument of a program that it does not know for a file that is read.
func CommandReads(c shell.Command) (read Read) {
	if c.Host != "" || c.Container != "" {
		return read
	}
	if len(c.Args) > 0 {
		read = programReads(c.Args[0].Text, c.Args[1:])
	}
	for _, variable := range c.Env {
		if socketFolder, ok := strings.CutPrefix(variable, "PGHOST="); ok && read.Code != nil {
			read.Paths = append(read.Paths, shell.Word{Text: socketFolder, Literal: true})
		}
	}
	if c.StdinFile != "" {
		read.Paths = append(read.Paths, shell.Word{Text: c.StdinFile, Literal: true})
	}
	if read.Code != nil && c.Stdin != nil {
		read.Code = append(read.Code, c.Stdin.Text)
	}
	return read
}

func programReads(name string, args []shell.Word) Read {
	switch is := func(names string) bool { return wordlist.Among(name, names) }; {
	case is(nameOnly):
		return Read{}
	case is("grep egrep fgrep ggrep rgrep"):
		return grepReads(name, args)
	case is("rg ag ack"):
		return ripgrepReads(name, args)
	case is("find"):
		return findReads(args)
	case is("tar gtar bsdtar"):
		return tarReads(args)
	case is("cp scp rsync ditto"):
		flags, files := shell.ParseFlags(args, "t e target-directory exclude include")
		if !flags.Has("t target-directory") && len(files) > 0 {
			files = files[:len(files)-1]
		}
		return descending(files, name == "ditto" || flags.Has("r R a recursive archive"), search{excluded: shell.Texts(flags.Values("exclude"))})
	case is("zip diff 7z 7zz"):
		flags, files := shell.ParseFlags(args, "x exclude")
		return descending(files, is("7z 7zz") || flags.Has("r recursive recurse-paths"), search{excluded: shell.Texts(flags.Values("x exclude"))})
	}
	var read Read
	for _, arg := range args {
		if i := strings.IndexAny(arg.Text, "=@"); i >= 0 { // --file=F, if=F, -d @F
			read.Paths = append(read.Paths, shell.Word{Text: strings.TrimPrefix(arg.Text[i+1:], "@"), Literal: arg.Literal})
		}
		if !strings.HasPrefix(arg.Text, "-") {
			read.Paths = append(read.Paths, arg)
		}
	}
	if wordlist.Among(strings.TrimRight(name, "0123456789."), interpreters) {
		read.Code = shell.Texts(args)
	}
	return read
}

// A search is the filters of a program that descends into folders.
type search struct {
	skipsHidden bool
	// maxDepth, if not 0, is how many names the path of a file may have.
	maxDepth int
	// only, if not empty, has patterns of which a file must match one. excluded also applies to folders.
	only, excluded []string
}

func (s search) reaches(file string) bool {
	names := strings.Split(file, "/")
	if s.maxDepth > 0 && len(names) > s.maxDepth {
		return false
	}
	matches := func(name string) func(string) bool {
		return func(pattern string) bool {
			pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
			return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, file) || strings.HasPrefix(file, pattern+"/")
		}
	}
	skipped := func(name string) bool {
		return s.skipsHidden && name[0] == '.' || slices.ContainsFunc(s.excluded, matches(name))
	}
	return !slices.ContainsFunc(names, skipped) && (len(s.only) == 0 || slices.ContainsFunc(s.only, matches(path.Base(file))))
}

// withGlobs adds patterns in the form of ripgrep's --glob, where a leading ! excludes.
func (s search) withGlobs(globs []string) search {
	for _, glob := range globs {
		if excluded, ok := strings.CutPrefix(glob, "!"); ok {
			s.excluded = append(s.excluded, excluded)
		} else if glob != "" {
			s.only = append(s.only, glob)
		}
	}
	return s
}

// withTypes takes a type of file, such as json, for its extension.
func (s search) withTypes(types []string) search {
	for _, name := range types {
		s.only = append(s.only, "*."+name)
	}
	return s
}

// descending starts in the working folder if no file is named.
func descending(files []shell.Word, recursive bool, s search) Read {
	if !recursive {
		return Read{Paths: files}
	}
	if len(files) == 0 {
		files = []shell.Word{{Text: ".", Literal: true}}
	}
	return Read{Paths: files, Below: s.reaches}
}

// searched returns the files of a grep, which begin after its pattern unless a flag gives that.
func searched(flags shell.Flags, operands []shell.Word) []shell.Word {
	if flags.Has("e f regexp") || len(flags.Values("file")) > 0 || len(operands) == 0 {
		return operands
	}
	return operands[1:]
}

func grepReads(name string, args []shell.Word) Read {
	flags, operands := shell.ParseFlags(args, grepValued)
	if flags.Has("l L c q files-with-matches files-without-match count quiet") && !flags.Has("file") {
		return Read{}
	}
	recursive := name == "rgrep" || flags.Has("r R recursive dereference-recursive") || slices.Contains(shell.Texts(flags.Values("d directories")), "recurse")
	return descending(searched(flags, operands), recursive, search{only: shell.Texts(flags.Values("include")), excluded: shell.Texts(flags.Values("exclude-dir"))})
}

func ripgrepReads(name string, args []shell.Word) Read {
	flags, operands := shell.ParseFlags(args, rgValued)
	if flags.Has("l c q files-with-matches files-without-match count quiet") && !flags.Has("file") {
		return Read{}
	}
	hidden := name == "ack" || flags.Has(". hidden") || len(flags.Values("u unrestricted")) > 1
	s := search{skipsHidden: !hidden}.withGlobs(shell.Texts(flags.Values("g glob iglob"))).withTypes(shell.Texts(flags.Values("t type")))
	for _, depth := range flags.Values("d max-depth") {
		s.maxDepth, _ = strconv.Atoi(depth.Text)
	}
	return descending(searched(flags, operands), true, s)
}

// findReads counts a find that hands its files to a program that reads them.
func findReads(args []shell.Word) Read {
	words := shell.Texts(args)
	runs := slices.IndexFunc(words, func(word string) bool { return wordlist.Among(word, "-exec -execdir") })
	if runs < 0 || runs+1 == len(words) || len(programReads(path.Base(words[runs+1]), args[runs+2:]).Paths) == 0 {
		return Read{}
	}
	var s search
	for i := 1; i < runs-1; i++ {
		if words[i] == "-maxdepth" {
			s.maxDepth, _ = strconv.Atoi(words[i+1])
		}
		if wordlist.Among(words[i], "-name -iname") && !wordlist.Among(words[i-1], "! -not") && !slices.Contains(words[i:runs], "-prune") {
			s.only = append(s.only, words[i+1])
		}
	}
	tests := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") && !wordlist.Among(word, "-H -L -P") })
	return descending(args[:tests], true, s)
}

func tarReads(args []shell.Word) Read {
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") { // tar czf
		args = slices.Concat([]shell.Word{{Text: "-" + args[0].Text, Literal: args[0].Literal}}, args[1:])
	}
	flags, files := shell.ParseFlags(args, "f C file directory exclude")
	if !flags.Has("c r u create append update") || len(files) == 0 {
		return Read{}
	}
	for _, dir := range flags.Values("C directory") {
		for i, file := range files {
			if !path.IsAbs(file.Text) {
				files[i] = shell.Word{Text: dir.Text + "/" + file.Text, Literal: dir.Literal && file.Literal}
			}
		}
	}
	return descending(files, true, search{excluded: shell.Texts(flags.Values("exclude"))})
}

// ToolReads returns what an agent's own file tool, or a file server's MCP tool, reads. It goes by the tool's name.
func ToolReads(tool string, input json.RawMessage) Read {
	words := nameWords(tool)
	named := func(names string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return wordlist.Among(word, names) })
	}
	searches := named("grep rg") || named("search") && named("content")
	if !searches && !named("read view") {
		return Read{}
	}
	var files []shell.Word
	for _, file := range inputValues(input, "path|paths|file|file_path|filePath|absolute_path|dir_path|target_file") {
		files = append(files, shell.Word{Text: file, Literal: true})
	}
	if !searches {
		if named("many") { // Gemini CLI's read_many_files takes patterns and folders
			for _, file := range inputValues(input, "include") {
				files = append(files, shell.Word{Text: file, Literal: true})
			}
		}
		return descending(files, named("many") && len(files) > 0, search{})
	}
	if mode := inputValues(input, "output_mode"); slices.Contains(mode, "files_with_matches") || slices.Contains(mode, "count") {
		return Read{}
	}
	return descending(files, true, search{}.withGlobs(inputValues(input, "glob|include|include_pattern")).withTypes(inputValues(input, "type")))
}
