package secret

import (
	"slices"
	"strings"
	"unicode"

	"assent/internal/wordlist"
)

// What is known about the names of secrets. Each list is words with spaces between, which costs nothing at start-up.
const (
	// endings end a secret's name even with nothing before them to mark a new word, as in PGPASSWORD.
	endings = "password passwd passphrase secret token apikey authkey accesskey secretkey pgpass sshpass storepass keypass requirepass"
	// lastWords are a secret's name only as a word of their own: DB_PASS, but not BYPASS or GIT_ASKPASS.
	lastWords = "pass pw pwd pat cookie authorization"
	// kindsOfKey tell a secret key from the key of a map.
	kindsOfKey = "api access secret private signing encryption master license auth account app application subscription"
	// qualifiers may follow a secret's name: DB_PASSWORD_PROD, SECRET_KEY_BASE.
	qualifiers = "prod production staging dev test old new base value confirm confirmation"
	// switches begin the name of a setting about secrets: --no-password, --ask-vault-pass.
	switches = "no ask with use show print skip reset generate prompt require has is allow"
	// keywords are values that are a setting or a type, and no secret.
	keywords = "true false yes no on off null nil none undefined required string str int bool"
)

// isName reports whether a variable, option, header or key of this name contains a secret.
func isName(name string) bool {
	words := wordsOf(name)
	for len(words) > 1 && among(words[len(words)-1], qualifiers) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || name == "PWD" || len(words) > 1 && among(words[0], switches) {
		return false
	}
	switch last := words[len(words)-1]; last {
	case "key":
		return len(words) > 1 && among(words[len(words)-2], kindsOfKey)
	case "auth":
		return name == "_auth" || name == "REDISCLI_AUTH"
	default:
		return among(last, lastWords) || slices.ContainsFunc(strings.Fields(endings), func(e string) bool { return strings.HasSuffix(last, e) })
	}
}

// mayBeName is true of names such as STRIPE_KEY and sig, whose value is a secret if it looks random.
func mayBeName(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && among(words[len(words)-1], "key sig signature auth") && (len(words) == 1 || name == strings.ToUpper(name) || words[0] == "x")
}

// wordsOf splits snake_case, kebab-case and camelCase into lower-case words, without digits.
func wordsOf(name string) (words []string) {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		from := 0
		for i := 1; i < len(part); i++ {
			if isLower(part[i-1]) && isUpper(part[i]) && !strings.EqualFold(part[i:], "word") {
				words, from = append(words, strings.ToLower(part[from:i])), i
			}
		}
		words = append(words, strings.ToLower(part[from:]))
	}
	return words
}

// A passwordOption is an option whose name does not say that it takes a secret.
type passwordOption struct {
	programs string
	verb     string // a word that must come between the program and the option
	options  string
	attached bool // the value must touch the option: mysql -p db asks for a password
	withUser bool // the value is user:password
}

var passwordOptions = []passwordOption{
	{programs: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump mariadb-admin 7z 7za", options: "-p", attached: true},
	{programs: "curl", options: "-u -U --user --proxy-user", withUser: true},
	{programs: "curl", options: "--oauth2-bearer -b"},
	{programs: "http https xh", options: "-a --auth", withUser: true},
	{programs: "sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh twine", options: "-p"},
	{programs: "docker podman nerdctl buildah skopeo helm oras az oc cf", verb: "login", options: "-p"},
	{programs: "redis-cli valkey-cli", options: "-a"},
	{programs: "sqlcmd bcp zip unzip", options: "-P"},
	{programs: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", options: "-w"},
	{programs: "openssl", options: "-k"},
	{programs: "gh", verb: "secret", options: "-b --body"},
	{programs: "aws", verb: "secretsmanager", options: "--secret-string --secret-binary"},
	{programs: "aws", verb: "put-parameter", options: "--value"},
	{programs: "az", verb: "keyvault", options: "--value"},
	{programs: "dotnet", verb: "nuget", options: "-k"},
}

// prompters take --password as a request for a prompt, so the word after it is a database's name.
const prompters = "psql pg_dump pg_restore createdb dropdb mysql mysqldump mysqladmin mariadb"

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isIdentifier(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) || c == '_' }

// skip returns the first index from i on whose byte is not of a kind.
func skip(text string, i int, kind func(byte) bool) int {
	for i < len(text) && kind(text[i]) {
		i++
	}
	return i
}

var among = wordlist.Among
