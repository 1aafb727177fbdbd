package shell_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate/shell"
)

// project writes files into a new folder, and returns a call's start there.
func project(t *testing.T, files map[string]string) shell.Env {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return shell.Env{Dir: dir, Home: "/home/dev"}
}

func words(c shell.Command) string {
	var texts []string
	for _, arg := range c.Args {
		texts = append(texts, arg.Text)
	}
	return strings.Join(texts, " ")
}

// reached lists the runs of the made-up program "act", each as its arguments and, unless it runs where the call starts, "@folder".
func reached(script string, env shell.Env) string {
	var runs []string
	for _, c := range shell.Read(script, env) {
		if run, ok := strings.CutPrefix(words(c), "act "); ok {
			if c.Dir != env.Dir {
				run += " @" + strings.TrimPrefix(c.Dir, env.Dir+"/")
			}
			runs = append(runs, run)
		}
	}
	return strings.Join(runs, "; ")
}

func wantReached(t *testing.T, env shell.Env, cases map[string]string) {
	t.Helper()
	for script, want := range cases {
		if got := reached(script, env); got != want {
			t.Errorf("%q reaches %q, want %q", script, got, want)
		}
	}
}

func TestPackageScripts(t *testing.T) {
	t.Parallel()
	wantReached(t, project(t, map[string]string{
		"package.json": "\uFEFF" + `{"workspaces": ["apps/*", "!apps/old"], "scripts": {"//": ["a comment"],
			"preship": "act pre", "ship": "act ship", "postship": "act post", "test": "act test", "loop": "npm run loop",
			"db:a": "act a", "db:b": "act b", "db:b:c": "act c", "postinstall": "act installed", "postversion": "act tagged", "add": "act add"}}`,
		"apps/api/package.json":   `{"name": "@shop/api", "scripts": {"up": "act api"}}`,
		"apps/web/package.json":   `{"name": "web", "scripts": {"up": "act web"}}`,
		"apps/old/package.json":   `{"name": "old", "scripts": {"up": "act old"}}`,
		"p/pnpm-workspace.yaml":   "packages:\n  - 'libs/**'\n",
		"p/libs/a/b/package.json": `{"name": "b", "scripts": {"go": "act b"}}`,
		"broken/package.json":     `{"scripts": {"test": "act`,
	}), map[string]string{
		"npm run ship":                          "pre; ship; post",
		"npm run ship --silent -- -f 'a b'":     "pre; ship -f a b; post",
		"npm run ship --ignore-scripts":         "ship",
		"yarn test -u; pnpm t; npm t; bun test": "test -u; test; test",
		"bun run db:a; bun db:b":                "a; b",
		"cd src && npm test":                    "test",
		"npm ship; npm run; npm run loop; npm run test --help; yarn add x": "",
		"npm ci; npm i zod; yarn; npm i --ignore-scripts":                  "installed; installed",
		"npm version patch; npm version; yarn --version":                   "tagged",
		"npm --prefix apps/api run up":                                     "api @apps/api",
		"npm run up -w apps/web":                                           "web @apps/web",
		"npm run up --workspace=@shop/api":                                 "api @apps/api",
		"npm run up -ws":                                                   "api @apps/api; web @apps/web",
		"pnpm --filter '@shop/*' run up":                                   "api @apps/api",
		"pnpm -r --filter '!web' run up":                                   "api @apps/api",
		"pnpm -F web exec act x":                                           "x @apps/web",
		"pnpm -C p -r go":                                                  "b @p/libs/a/b",
		"pnpm run '/^db:.$/'":                                              "a; b",
		"yarn workspace web run up":                                        "web @apps/web",
		"yarn workspaces foreach -A run up":                                "api @apps/api; web @apps/web",
		"turbo run up --filter=web":                                        "web @apps/web",
		"run-s test 'db:*'":                                                "test; a; b",
		"npm-run-all -p 'db:** -- x'":                                      "a x; b x; c x",
		"concurrently -n a,b 'npm:db:b*' 'act z'":                          "b; c; z",
		"yarn act x; pnpm act y; npm run act z":                            "x; y",
		"cd broken; npm test":                                              "",
		"cd $x; npm test":                                                  "",
		"ssh box npm test":                                                 "",
		`echo '{"scripts": {"test": "act new"}}' > package.json; npm test`: "new",
	})
}

func TestMakeCommandLine(t *testing.T) {
	t.Parallel()
	wantReached(t, project(t, map[string]string{
		"Makefile": "-include .env\r\nENV ?= dev\r\nfirst:\r\n\tact first $(ENV)\r\nsub:\r\n\t$(MAKE) -C infra down\r\n" +
			"lines:\r\n\tcd infra\r\n\tact here\r\nkey:\r\n\tact $(STRIPE)\r\n",
		".env":           "STRIPE=abc\n",
		"infra/Makefile": "ENV = test\ndown:\n\tact down $(ENV)\n",
		"other.mk":       "x:\n\tact other\nloop = $(loop)$(loop)\ny:\n\tact $(loop)\n",
	}), map[string]string{
		"make":                      "first dev",
		"make -j 4 first ENV=prod":  "first prod",
		"make -j first":             "first dev",
		"ENV=qa make":               "first qa",
		"make ENV=$x":               "first $x",
		"make sub":                  "down test @infra",
		"make sub ENV=prod":         "down prod @infra",
		"make --directory=infra":    "down test @infra",
		"make lines":                "here",
		"make key":                  "${STRIPE}",
		"make -f other.mk":          "other",
		"make -f other.mk y; act z": "z",
		"make -n; make sub --dry-run; make -kn; make missing; make -f none": "",
	})
}

func TestJustRecipes(t *testing.T) {
	t.Parallel()
	wantReached(t, project(t, map[string]string{
		"justfile": `set positional-arguments
import 'more.just'
mod db
env := env("STAGE", "dev") # a comment
bucket := if env == "prod" { "live" } else { "www-" + env }
alias s := ship

# The default.
[group('a')]
build:
    @act build

ship target=(bucket / "x") *flags: build (note "a b") && (note "done")
    -act ship {{target}} \
      {{ flags }}

note text:
    act note "$1"

[working-directory: 'web']
script:
    #!/usr/bin/env bash
    x=1
    act script $x

python:
    #!/usr/bin/env python3
    import os
    os.system("act python")

[windows]
build:
    act windows
`,
		"more.just":   "extra: build\n\tact extra\n",
		"db/mod.just": "reset:\n  act reset\n",
	}), map[string]string{
		"just":                          "build",
		"cd db; just build extra":       "build; extra",
		"just s":                        "build; note a b; ship www-dev/x; note done",
		"just env=prod ship":            "build; note a b; ship live/x; note done",
		"just --set env qa ship":        "build; note a b; ship www-qa/x; note done",
		"just ship t -a -b":             "build; note a b; ship t -a -b; note done",
		"just script":                   "script 1 @web",
		"just python":                   "python",
		"just db reset; just db::reset": "reset @db; reset @db",
		"just -f db/mod.just":           "reset @db",
		"just -n; just --list; just --show ship; just build missing": "",
	})
}

func TestShellScripts(t *testing.T) {
	t.Parallel()
	wantReached(t, project(t, map[string]string{
		"a.sh":                "\uFEFF#!/bin/sh\r\nact a \"$@\"\r\n",
		"bin/up":              "#!/usr/bin/env bash\ncd \"$(dirname \"$0\")\"\nact up",
		"bin/root":            "ROOT=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\"\n. \"$ROOT/lib.sh\"\nhelper root",
		"lib.sh":              "helper() { act helper \"$1\"; }\nNAME=value",
		"token.sh":            "API_TOKEN=k3Jd82hsKq0; act $API_TOKEN",
		"self.sh":             "act self; ./self.sh",
		"tool.py":             "#!/usr/bin/env python3\nact (1)",
		"binary":              "\x00\nact binary",
		"node_modules/.bin/x": "act installed",
	}), map[string]string{
		"./a.sh 1; bash -e a.sh 2; . ./a.sh 3": "a 1; a 2; a 3",
		"sh -s 1 < a.sh; cat a.sh | sh -s 2":   "a 1; a 2",
		"sudo bin/up; act after":               "up @bin; after",
		"bash bin/root":                        "helper root",
		`source lib.sh; helper "$NAME"`:        "helper $NAME",
		"./token.sh":                           "$API_TOKEN",
		"./self.sh":                            "self; self",
		"echo act new > a.sh; ./a.sh":          "new",
		"bash -n a.sh; a.sh; ./tool.py; ./binary; ./bin; node_modules/.bin/x; ssh box ./a.sh": "",
	})
}

func TestViaNamesTheScriptsThatLeadToACommand(t *testing.T) {
	t.Parallel()
	env := project(t, map[string]string{
		"package.json": `{"scripts": {"ship": "make all"}}`,
		"Makefile":     "all: cut\ncut:\n\t./bin/cut.sh\n",
		"bin/cut.sh":   `python3 -c 'import os; os.system("act")'`,
		"lib.sh":       "f() { act; }",
	})
	for script, want := range map[string]string{
		"yarn ship":   "yarn run ship > make all > make cut > bin/cut.sh > python3 -c",
		". lib.sh; f": "lib.sh",
		"npx act":     "",
	} {
		commands := shell.Read(script, env)
		i := slices.IndexFunc(commands, func(c shell.Command) bool { return words(c) == "act" })
		if i < 0 || strings.Join(commands[i].Via, " > ") != want {
			t.Errorf("%q gives %+v, want it to act by way of %q", script, commands, want)
		}
	}
}

func TestAScriptThatCannotBeReadHidesNothingElse(t *testing.T) {
	t.Parallel()
	many := strings.Repeat
	for name, text := range map[string]string{
		"unclosed": "echo 'a",
		"long":     many("#", 1<<20+1),
		"deep":     many("eval ", 100) + "ls",
		"braces":   "echo " + many("{a,b}", 40),
		"calls":    many("./bad.sh; ", 1000),
		"computed": `eval "$x"; $y`,
	} {
		env := project(t, map[string]string{"bad.sh": text, "good.sh": "act inside"})
		script := "act before; ./good.sh; ./bad.sh; . ./bad.sh; act after"
		if got := reached(script, env); got != "before; inside; after" {
			t.Errorf("%s: it reaches %q", name, got)
		}
		if slices.ContainsFunc(shell.Read(script, env), func(c shell.Command) bool { return c.Opaque != "" && len(c.Via) == 0 }) {
			t.Errorf("%s: the call is opaque", name)
		}
	}
}

func TestMaskingDoesNotDependOnScriptFiles(t *testing.T) {
	t.Parallel()
	file := project(t, map[string]string{"a.sh": `rm -rf "$2"`}).Dir + "/a.sh"
	if got, want := shell.Mask(file+" --password k3Jd82hsKq0"), file+" --password ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
