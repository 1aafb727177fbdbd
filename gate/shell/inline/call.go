package inline

import (
	"slices"
	"strings"
)

// A knownFunctions lists library functions that have one kind of effect. Each name is RECEIVER.NAME, where the receiver ""
// means none and "*" means any.
type knownFunctions struct {
	languages Language
	kind      Kind
	names     string
}

var functions = []knownFunctions{
	{Python, RemoveTree, "*.rmtree *.remove_tree"},
	{Python, Remove, "os.remove os.unlink .remove .unlink"},
	{Python, Shell, "os.system os.popen .system .popen *.getoutput *.getstatusoutput"},
	{Python, Program, "subprocess.run subprocess.call .run .call *.check_call *.check_output *.Popen"},
	{Python | Ruby | PHP, open, ".open File.open .fopen"},
	{JavaScript | Ruby | PHP, Overwrite, "*.writeFile *.writeFileSync Deno.writeTextFile Bun.write File.write .file_put_contents"},
	{JavaScript, Append, "*.appendFile *.appendFileSync"},
	{Python, Chdir, "*.chdir"},
	{JavaScript, Remove, "*.rmSync *.rm *.rmdirSync *.rmdir *.unlinkSync *.unlink Deno.remove Deno.removeSync"},
	{JavaScript, RemoveTree, "*.rimraf *.rimrafSync rimraf.sync *.removeSync *.emptyDirSync *.emptyDir fs.remove fse.remove fs-extra.remove"},
	{JavaScript, Shell, "*.execSync .exec child_process.exec cp.exec shell.exec shelljs.exec *.execaCommand *.execaCommandSync *.$"},
	{JavaScript, Program, "*.spawn *.spawnSync *.execFile *.execFileSync *.execa *.execaSync"},
	{JavaScript, Chdir, "*.chdir"},
	{Ruby, RemoveTree, "*.rm_rf *.rm_r *.rmtree *.remove_dir *.remove_entry *.remove_entry_secure"},
	{Ruby, Remove, "FileUtils.rm *.rm_f FileUtils.remove *.remove_file File.delete File.unlink"},
	{Ruby, Program, ".system .exec .spawn Kernel.system Kernel.exec Process.spawn IO.popen *.capture2 *.capture2e *.capture3 *.popen3"},
	{Ruby, Chdir, "Dir.chdir FileUtils.cd"},
	{Perl, RemoveTree, "*.rmtree *.remove_tree"},
	{Perl, Remove, ".unlink"},
	{Perl, Program, ".system .exec"},
	{Perl | PHP, Chdir, ".chdir"},
	{PHP, Remove, ".unlink"},
	{PHP, Shell, ".system .exec .shell_exec .passthru .popen"},
	{Python | JavaScript | Ruby | Perl | PHP, Hidden, ".eval"},
	{Python, Hidden, ".exec"},
}

// decoders are the functions that download or decode data.
const decoders = "b64decode b32decode b85decode decodebytes fromhex unhexlify decompress urlopen requests atob decode64 decode_base64 base64_decode"

// receiver gives what the name at i is a member of: "" for nothing, and "?" for something that has no name.
func (r *reader) receiver(i int) string {
	isMember := among(r.at(i-1), ":: ->") || r.at(i-1) == "." && r.language&(Perl|PHP) == 0
	switch text := r.at(i - 2); {
	case !isMember:
		return ""
	case text == ")":
		return r.moduleBefore(i - 2)
	case r.modules[text] != "":
		return r.modules[text]
	case text == "":
		return "?"
	default:
		return text
	}
}

// moduleBefore gives the module in require("fs") or __import__("os"), whose closing bracket is at i.
func (r *reader) moduleBefore(i int) string {
	if among(r.at(i-3), "require __import__ import") && r.at(i) == ")" {
		return strings.TrimPrefix(r.tokens[i-1].text, "node:")
	}
	return "?"
}

func (r *reader) call(i int) {
	called := r.at(i)
	if original := r.modules[called]; original != "" {
		called = original
	}
	if among(r.at(i-1), "def function sub") || r.at(i+1) != "(" && r.language&(Ruby|Perl) == 0 && called != "$" {
		return
	}
	if path, ok := r.pathBefore(i); ok {
		r.change(pathMethod(called), path.texts)
		return
	}
	exact, loose := r.receiver(i)+"."+called, "*."+called
	for _, f := range functions {
		if f.languages&r.language != 0 && strings.Contains(f.names, called) && (among(exact, f.names) || among(loose, f.names)) {
			r.apply(f.kind, r.arguments(i+1))
			return
		}
	}
}

func (r *reader) isPathMethod(i int) bool {
	return r.language&(Python|Ruby) != 0 && r.at(i-1) == "." && pathMethod(r.at(i)) != 0
}

func pathMethod(name string) Kind {
	switch name {
	case "unlink":
		return Remove
	case "rmtree":
		return RemoveTree
	case "write_text", "write_bytes":
		return Overwrite
	}
	return 0
}

// pathBefore gives the path in Path("a").unlink() and in p.unlink().
func (r *reader) pathBefore(i int) (value, bool) {
	if !r.isPathMethod(i) {
		return value{}, false
	}
	start := i - 2
	for depth := 0; start > 0; start-- {
		r.spend(1)
		switch r.at(start) {
		case ")":
			depth++
		case "(":
			depth--
		}
		if depth == 0 && r.at(start-1) != "." && r.at(start) != "." && (r.at(start) != "(" || r.tokens[start-1].kind != name) {
			break
		}
	}
	before := *r
	before.tokens = r.tokens[:i-1]
	path, _ := before.expression(max(start, 0))
	return path, path.isKnown()
}

func (r *reader) apply(kind Kind, args arguments) {
	if kind == Hidden {
		if slices.ContainsFunc(args.tokens, func(t token) bool { return t.kind == name && among(t.text, decoders) || t.text == "base64" }) {
			r.effects = append(r.effects, SideEffect{Kind: Hidden})
		}
		return
	}
	if len(args.values) == 0 {
		return
	}
	first := args.values[0]
	switch kind {
	case Remove, RemoveTree:
		if args.isTrue("recursive") {
			kind = RemoveTree
		}
		r.change(kind, first.texts)
		for _, more := range args.values[1:] {
			if r.language&(Ruby|Perl) != 0 {
				r.change(kind, more.texts)
			}
		}
	case Overwrite, Append:
		r.change(kind, first.texts)
	case open:
		mode := args.named["mode"]
		if len(args.values) > 1 {
			mode = args.values[1]
		}
		if slices.ContainsFunc(mode.texts, func(m string) bool { return strings.HasPrefix(m, "w") }) {
			r.change(Overwrite, first.texts)
		} else if slices.ContainsFunc(mode.texts, func(m string) bool { return strings.HasPrefix(m, "a") }) {
			r.change(Append, first.texts)
		}
	case Chdir:
		r.effects = append(r.effects, SideEffect{Kind: Chdir, Args: []string{first.one()}})
	default:
		r.shellOut(kind, args)
	}
}

func (r *reader) change(kind Kind, paths []string) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return p == "" || strings.Contains(p, unknown) })
	if len(paths) > 0 {
		r.effects = append(r.effects, SideEffect{Kind: kind, Args: paths})
	}
}

func (r *reader) shellOut(kind Kind, args arguments) {
	first, dir := args.values[0], args.named["cwd"]
	if dir.texts == nil {
		dir = args.named["chdir"]
	}
	var argv []string
	for i, v := range args.values {
		if i == 0 || r.language&(Ruby|Perl) != 0 || r.language == JavaScript && i == 1 && v.list {
			argv = append(argv, v.words()...)
		}
	}
	effect := SideEffect{Kind: Program, Args: argv}
	if dir.texts != nil {
		effect.Dir = dir.one()
	}
	if kind == Program && (first.list || len(argv) > 1) && !args.isTrue("shell") {
		r.effects = append(r.effects, effect)
		return
	}
	for _, script := range first.texts {
		if !first.list {
			effect.Kind, effect.Args = Shell, []string{strings.Join(append([]string{script}, argv[1:]...), " ")}
			r.effects = append(r.effects, effect)
		}
	}
}
