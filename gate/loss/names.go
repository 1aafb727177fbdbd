package loss

import (
	"path"
	"strings"
)

// Each list is one string of words, so it costs nothing at start-up. A word may begin or end with the wildcard "*".
const (
	// Only a tool ever fills a folder with one of these names.
	toolFolders = `node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .hypothesis .ipynb_checkpoints
		*.egg-info .eggs .next .nuxt .svelte-kit .turbo .parcel-cache .angular .astro .vite .docusaurus .sass-cache
		.nyc_output htmlcov .gradle .dart_tool bower_components CMakeFiles DerivedData .stack-work .zig-cache .jekyll-cache`
	// These are build output, caches or logs if git ignores them, and could be anything if not.
	outputFolders = `dist build out output target coverage bin obj vendor deps _build _site site-packages venv .venv venv-* .venv-*
		env virtualenv tmp temp .tmp .temp cache .cache caches *-cache *_cache logs log .output .build .serverless .aws-sam
		cdk.out .terraform .expo .swc .webpack .rollup.cache .pnpm-store .npm .nx .metals .bloop .bundle Pods Carthage
		storybook-static test-results playwright-report test-output test-reports .coverage generated __generated__ .generated
		dist-* *-dist build-* *-build cmake-build-* bazel-* zig-out elm-stuff jspm_packages .cxx .externalNativeBuild
		wheelhouse .direnv .vitest .jest .open-next .wrangler .contentlayer .pyre .pytype TestResults .yarn-cache artifacts`
	// These are build output if git ignores them. They are too often source code to be allowed when they are missing.
	sometimesOutput = `lib libs es esm cjs umd types typings gen public static site pkg release debug Release Debug reports classes`

	// Nobody keeps work in files with these names.
	scratchFiles = `*.log *.log.* *.pyc *.pyo *.o *.obj *.class *.tmp *.temp *.swp *.swo *.orig *.rej *.bak *~ *.pid *.tsbuildinfo *.gcda
		*.gcno *.prof *.pprof *.coverprofile *.cache .DS_Store Thumbs.db .eslintcache .stylelintcache .coverage .coverage.*
		coverage.out cover.out coverage.xml lcov.info nohup.out a.out npm-debug.log* CMakeCache.txt`
	// These are build output if git ignores them.
	outputFiles = `*.a *.so *.so.* *.dylib *.dll *.exe *.lib *.pdb *.d *.jar *.war *.whl *.egg *.gem *.tgz *.wasm *.map *.min.js *.min.css
		*.out *.test *.lock *-lock.json *-lock.yaml *.sock *.aux *.toc *.beam *.hi *.elc *.pb.go *.d.ts *.generated.* *_gen.go *.tfplan
		tfplan coverage.* junit.xml tags TAGS compile_commands.json .pnp.cjs`

	// Nobody can rebuild these: secrets, keys, databases and the state of infrastructure.
	preciousFiles = `.env .env.* *.env .envrc .dev.vars *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.gpg id_rsa* id_ed25519* id_ecdsa*
		*.db *.sqlite *.sqlite3 *.duckdb *.rdb *.mdb *.dump *.db-wal *.sqlite-wal *.tfstate *.tfstate.backup *.tfvars credentials
		credentials.json secrets.json secrets.yml secrets.yaml service-account* kubeconfig .npmrc .pypirc .netrc`
	sampleFiles     = `*.example *.sample *.template *.dist *.pub`
	preciousFolders = `data .data db database uploads storage media backup backups secrets .secrets keys certs pgdata *-data *_data volumes`

	// These run or grant access at the next login or in the next shell, in whichever home they are.
	startupNames = `.ssh .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout
		.kshrc .cshrc .tcshrc .login .xprofile .xinitrc .xsession .pam_environment LaunchAgents LaunchDaemons *_profile.ps1 profile.ps1`
	startupFolders = `/.config/fish/config.fish/ /.config/fish/conf.d/ /.config/autostart/ /.config/systemd/ /.config/environment.d/
		/.bashrc.d/ /Programs/Startup/`
	systemFolders = `/etc /private/etc /boot /sys /proc /dev /var/spool/cron /usr/lib/systemd /lib/systemd /System /C:/Windows C:/Windows`
	// Writing to these devices stores nothing.
	streams = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/std* /dev/tty /dev/console /dev/fd/* /dev/pts/* /dev/tcp/*
		/dev/udp/* /proc/self/fd/* /proc/1/fd/*`

	// Folders of the home in which each entry is a cache.
	homeCaches = `.cache .npm .pnpm-store .yarn/cache .bun/install .gradle/caches .m2/repository .cargo/registry go/pkg Library/Caches
		Library/Developer/Xcode/DerivedData`
)

// matchesAny reports whether name matches a word of list. A word may begin or end with the wildcard "*".
func matchesAny(name, list string) bool {
	for word := range strings.FieldsSeq(list) {
		end, anyStart := strings.CutPrefix(word, "*")
		start, anyEnd := strings.CutSuffix(end, "*")
		switch {
		case anyStart && anyEnd && strings.Contains(name, start),
			anyStart && !anyEnd && strings.HasSuffix(name, end),
			anyEnd && !anyStart && strings.HasPrefix(name, start),
			name == word:
			return true
		}
	}
	return false
}

// upTo returns the prefix of a relative path that ends at its first element that matches list, or "".
func upTo(rel, list string) string {
	end := 0
	for name := range strings.SplitSeq(rel, "/") {
		if end += len(name) + 1; matchesAny(name, list) {
			return rel[:end-1]
		}
	}
	return ""
}

func isPrecious(file string) bool {
	name := strings.ToLower(path.Base(file))
	return matchesAny(name, preciousFiles) && !matchesAny(name, sampleFiles)
}

// isScratch reports whether a file's path within the project is enough to show that it is disposable.
func isScratch(rel string) bool {
	return matchesAny(path.Base(rel), scratchFiles) && !isPrecious(rel) || upTo(path.Dir(rel), toolFolders) != ""
}

// isUsualOutput reports whether a path is in, or is, something with a usual name for build output.
func isUsualOutput(rel string) bool {
	return upTo(rel, toolFolders) != "" || upTo(rel, outputFolders) != "" || matchesAny(path.Base(rel), outputFiles) || isScratch(rel)
}

func isStartup(p string) bool {
	for folder := range strings.FieldsSeq(startupFolders) {
		if strings.Contains(p+"/", folder) {
			return true
		}
	}
	return upTo(strings.ToLower(p), strings.ToLower(startupNames)) != ""
}

func isStream(p string) bool { return matchesAny(path.Clean(p), streams) }

func isSystem(p string) bool {
	for folder := range strings.FieldsSeq(systemFolders) {
		if within(folder, p) {
			return true
		}
	}
	return false
}
