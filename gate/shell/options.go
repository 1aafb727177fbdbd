package shell

import "strings"

// An option is one flag, without its dashes. Bundled short flags are one option each.
type option struct {
	name  string
	long  bool
	value word
}

type options []option

// is matches a list of names, in which a long option may be abbreviated.
func (o option) is(names string) bool {
	for name := range strings.FieldsSeq(names) {
		if o.long && len(name) > 1 && strings.HasPrefix(name, o.name) || !o.long && name == o.name {
			return true
		}
	}
	return false
}

func (opts options) has(names string) bool { return len(opts.values(names)) > 0 }

func (opts options) values(names string) []word {
	var values []word
	for _, o := range opts {
		if o.is(names) {
			values = append(values, o.value)
		}
	}
	return values
}

// parseLeading parses options up to the first operand. Valued lists the options that take a value.
func parseLeading(args []word, valued string) (opts options, rest []word) {
	for len(args) > 0 && isOption(args[0]) {
		if args[0].Text == "--" {
			return opts, args[1:]
		}
		opts, args = opts.take(args, valued)
	}
	return opts, args
}

// parseAnywhere parses options as GNU programs do, before or after operands.
func parseAnywhere(args []word, valued string) (opts options, rest []word) {
	for len(args) > 0 {
		switch {
		case args[0].Text == "--":
			return opts, append(rest, args[1:]...)
		case isOption(args[0]):
			opts, args = opts.take(args, valued)
		default:
			rest, args = append(rest, args[0]), args[1:]
		}
	}
	return opts, rest
}

func operands(args []word) []word {
	_, rest := parseLeading(args, "")
	return rest
}

func isOption(w word) bool { return len(w.Text) > 1 && w.Text[0] == '-' }

func (opts options) take(args []word, valued string) (options, []word) {
	arg, rest := shift(args)
	if name, ok := strings.CutPrefix(arg.Text, "--"); ok {
		o := option{name: name, long: true, value: literal("")}
		if name, value, ok := arg.cut(); ok && len(name) > 2 {
			o.name, o.value = name[2:], value
		} else if len(o.name) > 1 && among(o.name, valued) {
			o.value, rest = shift(rest)
		}
		return append(opts, o), rest
	}
	for i := 1; i < min(len(arg.Text), len(arg.guess), 64) && arg.Text[i] == arg.guess[i]; i++ {
		o := option{name: arg.Text[i : i+1], value: literal("")}
		if among(o.name, valued) {
			if o.value = arg.from(i + 1); o.value.Text == "" {
				o.value, rest = shift(rest)
			}
			return append(opts, o), rest
		}
		opts = append(opts, o)
	}
	return opts, rest
}

// hidesOptions reports whether a non-literal word looks as if it contains options, as $FLAGS does. Any could, but
// asking about every `rm "$file"` would teach people to approve without reading.
func hidesOptions(args []word) bool {
	for _, w := range args {
		if w.Literal && w.Text == "--" {
			break
		}
		if w.Literal || !strings.Contains(w.guess, placeholder) && !strings.HasPrefix(w.Text, "$") {
			continue
		}
		name := strings.ToLower(w.Text)
		if _, _, valued := w.cut(); isOption(w) && !valued {
			return true
		}
		if strings.HasPrefix(name, "$") && !strings.ContainsAny(name, "/.") && (strings.Contains(name, "flag") ||
			strings.Contains(name, "opt") || strings.Contains(name, "args") || strings.Contains(name, "-r")) {
			return true
		}
	}
	return false
}

// Flags are a program's flags, parsed as GNU programs and git do.
type Flags struct{ opts options }

// ParseFlags separates flags from operands. Valued lists the flags that take a value, with spaces between.
func ParseFlags(args []Word, valued string) (Flags, []Word) {
	opts, rest := parseAnywhere(fromWords(args), valued)
	return Flags{opts}, toWords(rest)
}

// Has reports whether any of some flags is given. They are named without dashes, with spaces between.
func (o Flags) Has(names string) bool { return o.opts.has(names) }

// Values returns the values of those flags.
func (o Flags) Values(names string) []Word { return toWords(o.opts.values(names)) }
