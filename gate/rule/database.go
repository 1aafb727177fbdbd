package rule

import (
	"cmp"
	"context"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy/pattern"
	"assent/gate/shell"
	"assent/gate/sql"
)

// A databaseAddress never has a user or a password. Either part is "" if it is left to the default.
type databaseAddress struct{ host, name string }

func databaseTarget(ctx context.Context, c *invocation) target {
	if c.program() == "" {
		return target{}
	}
	call, known := asDatabaseCall(c.Subject)
	if !known {
		a := c.frameworkAddress()
		return target{a.places(), c.Command.Host == "" && a.isLocal() && (c.inTestEnvironment() || isTestName(c.Command.Container))}
	}
	a := call.address()
	return target{a.places(), c.Command.Host == "" && call.isThrowaway(a, statementsOf(ctx, c.Subject))}
}

func (a databaseAddress) places() client.Slots {
	if a == (databaseAddress{}) {
		return nil
	}
	if a.host == "" {
		return client.Slots{client.SlotDatabase: a.name}
	}
	return client.Slots{client.SlotDatabase: strings.TrimSuffix(a.host+"/"+a.name, "/")}
}

func (a databaseAddress) isLocal() bool {
	host := a.host
	if port := strings.LastIndexByte(host, ':'); port > strings.LastIndexByte(host, ']') && host != "::1" {
		host = host[:port]
	}
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return host == "" || host == "localhost" || strings.HasPrefix(host, "/") || err == nil && ip.IsLoopback()
}

// address returns the database that the variables name, unless the arguments override them.
func (d databaseCall) address() (a databaseAddress) {
	if d.local {
		for _, w := range d.given(d.databases, databaseOperand) {
			a.name, _, _ = strings.Cut(w.Text, "?") // the options of a URI may have a key
		}
		return a
	}
	a = a.with(d.variableText(d.hostVariable), hostOperand).with(d.variableText(d.databaseVariable), databaseOperand)
	for _, w := range d.given(d.hosts, hostOperand) {
		a = a.with(d.expanded(w), hostOperand)
	}
	if names := d.given(d.databases, databaseOperand); len(names) > 0 && !d.mayBePassword(names[0]) {
		a = a.with(d.expanded(names[0]), databaseOperand)
	}
	return a
}

// mayBePassword is true of the word after MySQL's -p. That is the database's name, but people put
// their password there by mistake.
func (d databaseCall) mayBePassword(w shell.Word) bool {
	i := slices.Index(d.typed, w)
	return i > 0 && (d.typed[i-1].Text == "-p" || d.typed[i-1].Text == "--password")
}

// frameworkAddress looks where migration tools and frameworks are commonly told their database.
func (c *invocation) frameworkAddress() (a databaseAddress) {
	a = a.with(c.variableText("DATABASE_URL"), hostOperand)
	for _, w := range c.Command.Args[1:] {
		if text := c.expanded(w); strings.Contains(text, "://") && !strings.Contains(text, "file://") {
			a = a.with(text, hostOperand)
		}
	}
	return a
}

// variableText returns a variable's value, or $NAME if the script computes it.
func (c *invocation) variableText(name string) string {
	if name == "" {
		return ""
	}
	if w, assigned := c.assigned(name); assigned && !w.Literal {
		return "$" + name
	}
	if _, assigned := c.assigned(name); !assigned && c.Command.Container != "" {
		return ""
	}
	value, _ := c.variable(name)
	return value
}

// expanded returns a word's text, or the value of the variable that is all of it.
func (c *invocation) expanded(w shell.Word) string {
	if name, ok := strings.CutPrefix(w.Text, "$"); ok && !w.Literal {
		return cmp.Or(c.variableText(strings.Trim(name, "{}")), w.Text)
	}
	return w.Text
}

// with applies a URL, settings such as "host=a dbname=b", or else a plain host or name.
func (a databaseAddress) with(text string, role operandRole) databaseAddress {
	_, url, isURL := strings.Cut(text, "://")
	switch {
	case text == "":
		return a
	case isURL || strings.Contains(text, "@") && !strings.Contains(text, "="):
		return a.withURL(cmp.Or(url, text))
	case strings.Contains(text, "$(") || strings.Contains(text, ":-"): // the command or the default may show a password
		a.host = "…"
	case strings.Contains(text, "="):
		return a.withSettings(text)
	case role == hostOperand:
		a.host = text
	case strings.Contains(text, "/"): // as mongosh takes host:port/name
		a.host, a.name, _ = strings.Cut(text, "/")
	case strings.HasPrefix(text, "$") && a.host == "": // it may be a URL
		a.host, a.name = text, ""
	default:
		a.name = text
	}
	return a
}

// withURL reads what follows the scheme. Passwords often contain unescaped characters, so the host begins after the
// last @ that is not in the options.
func (a databaseAddress) withURL(url string) databaseAddress {
	options := ""
	if i := strings.IndexAny(url, "?;"); i >= 0 && !strings.Contains(before(url[i:], "="), "@") {
		url, options = url[:i], url[i+1:]
	}
	host, name, _ := strings.Cut(before(url[strings.LastIndexByte(url, '@')+1:], "?"), "/")
	if _, port, _ := strings.Cut(before(host, ","), ":"); strings.Trim(port, "0123456789)") != "" && !strings.HasPrefix(host, "[") {
		host = before(host, ":") // that is no port
	}
	return databaseAddress{cmp.Or(host, a.host), cmp.Or(name, a.name)}.withSettings(options)
}

func (a databaseAddress) withSettings(text string) databaseAddress {
	for setting := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" ;&", c) }) {
		switch key, value, _ := strings.Cut(setting, "="); strings.ToLower(key) {
		case "host", "hostaddr", "server", "service":
			a.host = strings.Trim(value, `'"`)
		case "dbname", "database", "databasename":
			a.name = strings.Trim(value, `'"`)
		}
	}
	return a
}

func before(text, separator string) string {
	text, _, _ = strings.Cut(text, separator)
	return text
}

// isThrowaway is true of a database in memory or in a temporary file, and of one for tests in a
// container, as long as the statements stay there.
func (d databaseCall) isThrowaway(a databaseAddress, statements []sql.Statement) bool {
	contained := !slices.ContainsFunc(statements, func(s sql.Statement) bool { return s.Effect == sql.Connect || s.Effect == sql.Unknown && s.Text != "" })
	switch {
	case !contained || !a.isLocal():
		return false
	case d.program() == "wrangler":
		return d.has("--local") && !d.has("--remote")
	case d.local && (a.name == "" || a.name == ":memory:" || a.name == "file::memory:"):
		return true
	case d.Command.Container == "":
		return d.local && filepath.IsAbs(a.name) && !strings.ContainsAny(a.name, "$*") && isTemporaryFile(a.name, d.Subject)
	}
	const beyondOneDatabase = pattern.Choice("*database*|*.*")
	return isTestName(d.Command.Container) || isTestName(a.name) && !slices.ContainsFunc(statements, func(s sql.Statement) bool {
		return s.Effect == sql.Admin || s.Effect == sql.Access || beyondOneDatabase.Matches(s.Text)
	})
}

// isTestName is true of shop_test and test-db-1, and not of latest or contest.
func isTestName(name string) bool {
	return !strings.Contains(name, "$") && slices.ContainsFunc(nameWords(name), pattern.Choice("test|tests|testing|testdb").Matches)
}

// inTestEnvironment reports whether a framework is told to use its database for tests.
func (c *invocation) inTestEnvironment() bool {
	const test = pattern.Choice("test|testing")
	if w, given := c.value("--env", "--environment"); given {
		return w.Literal && test.Matches(w.Text)
	}
	name := map[string]string{"rails": "RAILS_ENV", "rake": "RAILS_ENV", "mix": "MIX_ENV", "knex": "NODE_ENV", "sequelize": "NODE_ENV", "sequelize-cli": "NODE_ENV"}[c.program()]
	w, _ := c.assigned(name)
	for _, arg := range c.operands() {
		if value, ok := strings.CutPrefix(arg.Text, name+"="); ok {
			w.Text = value
		}
	}
	return name != "" && test.Matches(w.Text) && !slices.ContainsFunc(c.operands(), func(w shell.Word) bool { return strings.HasSuffix(w.Text, ":all") })
}
