package rule_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/gate/rule"
	"assent/gate/shell"
)

// lastOf makes a subject of the last command of a script.
func lastOf(script, dir string) rule.Subject {
	getenv := func(name string) string {
		return map[string]string{"SHOP_URL": "postgres://shop:secret@env.example.com/shop"}[name]
	}
	commands := shell.Read(script, shell.Env{Dir: dir, Home: "/home/developer", Getenv: getenv})
	last := len(commands) - 1
	return rule.Subject{Command: commands[last], Earlier: commands[:last], Home: "/home/developer", Project: dir, Getenv: getenv}
}

func TestCardNamesTheDatabaseWithoutItsPassword(t *testing.T) {
	t.Parallel()
	anywhere := client.Rule{Match: []string{"*"}, Usage: client.Usage{Where: "database"}}
	for script, want := range map[string]string{
		"psql -h db.example.com -U shop orders":                               "db.example.com/orders",
		"PGHOST=db.example.com PGPASSWORD=secret dropdb shop":                 "db.example.com/shop",
		"psql postgres://shop:secret@db.example.com:5432/shop?sslmode=prefer": "db.example.com:5432/shop",
		"psql 'postgres://shop:se/c?r@et@db.example.com/shop'":                "db.example.com/shop",
		"psql 'postgres://db.example.com/shop?password=se@cret'":              "db.example.com/shop",
		"psql 'postgres:///shop?host=db.example.com'":                         "db.example.com/shop",
		"psql 'host=db.example.com password=se@cret dbname=shop'":             "db.example.com/shop",
		`psql "$SHOP_URL"`:                                              "env.example.com/shop",
		`psql "$OTHER_URL"`:                                             "$OTHER_URL",
		`psql "$(vault read -token=secret db)"`:                         "…",
		"mysql -pxhsecret -hdb.example.com shop":                        "db.example.com/shop",
		"mysql -p -D shop":                                              "shop",
		"mysql --password secret":                                       "",
		"mysql -p secret shop":                                          "",
		"redis-cli -a secret -h cache.example.com":                      "cache.example.com",
		"redis-cli -u redis://:secret@cache.example.com/2":              "cache.example.com/2",
		"mongosh db.example.com:27017/shop -u shop -p secret":           "db.example.com:27017/shop",
		"sqlite3 'file:shop.db?key=secret'":                             "file:shop.db",
		"flyway '-url=jdbc:sqlserver://db.example.com;password=secret'": "db.example.com",
		"DATABASE_URL=mysql://shop:secret@db.example.com/shop prisma":   "db.example.com/shop",
		"migrate -database 'mysql://shop:secret@tcp(db:3306)/shop'":     "tcp(db:3306)/shop",
	} {
		m, _ := rule.Matches(t.Context(), anywhere, lastOf(script, "/work/shop"))
		if got := m.Places[client.SlotDatabase]; got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestSQLIsFollowedThroughItsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "db"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"db/all.sql": "SELECT 1;\n\\ir drop.sql\n", "db/drop.sql": "\ufeff-- start over\r\nDROP TABLE orders;\r\n", "db/loop.sql": `\i db/loop.sql`,
		"db/rows.sql": strings.Repeat("INSERT INTO orders VALUES ('DROP TABLE orders');\n", 20_000), "db/utf16.sql": "\xff\xfeD\x00R\x00",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const passes, unknown = "passes", "unknown"
	for script, want := range map[string]string{
		"psql -f db/all.sql":                             "DROP TABLE orders",
		"psql -f db/rows.sql -f db/drop.sql":             "DROP TABLE orders",
		"shopsql --run 'SELECT 1; DROP TABLE orders'":    "DROP TABLE orders",
		"psql -c 'DROP TABLE a; SELECT 1; DROP TABLE b'": "DROP TABLE a; DROP TABLE b",
		"psql -f db/rows.sql":                            passes,
		"psql -f db/loop.sql":                            unknown,
		"psql -f db/utf16.sql":                           unknown,
		"psql -f db":                                     unknown,
		"cp other.sql db/rows.sql; psql -f db/rows.sql":  unknown,
	} {
		m, asks := rule.Matches(t.Context(), client.Rule{Match: []string{"psql|shopsql"}, SQL: "drop"}, lastOf(script, dir))
		got := strings.Join(m.Statements, "; ")
		if !asks {
			got = passes
		} else if !m.Definite {
			got = unknown
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
