.PHONY: help build dist test test-agents test-service test-browser test-oidc test-sdk test-sdk-claude lint lint-js lint-sdk demo bench-hook bench-audit bench chaos

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-22s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build ./assent
	go build -trimpath -o assent ./cmd/assent

VERSION ?= $(shell git describe --tags --always --dirty)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist: ## Build archives, packages and checksums in dist/; TARGETS=linux/amd64 builds one
	cmd/assent/dist.sh "$(VERSION)" $(TARGETS)

test: ## Run every test; they start their own Postgres
	go test ./...

test-agents: ## Run the real coding agents through the gate, with no network
	gate/agenttest/run.sh $(ARGS)

test-service: ## Install the service and the .deb under a real systemd, with no network; needs debootstrap, and root or sudo
	cmd/assent/testdata/service/run.sh $(ARGS)

BROWSER_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-browser/axe-$(AXE_VERSION)
AXE_VERSION = 4.14.1
AXE = $(BROWSER_CACHE)/node_modules/axe-core/axe.min.js

test-browser: ## Drive the pages in headless Chromium (on PATH, or CHROMIUM), and check them with axe-core; needs npm
	test -f "$(AXE)" || npm install --silent --ignore-scripts --prefix "$(BROWSER_CACHE)" axe-core@$(AXE_VERSION)
	AXE="$(AXE)" go test -tags browser -count 1 $(ARGS) ./web/browsertest

OIDC_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-oidc/provider-$(OIDC_VERSION)
OIDC_VERSION = 8.8.1
OIDC_PROVIDER = $(OIDC_CACHE)/node_modules/oidc-provider/lib/index.js

test-oidc: ## Sign in through oidc-provider, a real OpenID Connect server, on loopback; needs npm
	test -f "$(OIDC_PROVIDER)" || npm install --silent --ignore-scripts --prefix "$(OIDC_CACHE)" oidc-provider@$(OIDC_VERSION)
	OIDC_PROVIDER="$(OIDC_PROVIDER)" go test -tags oidc -count 1 -run RealProvider $(ARGS) ./web

.PHONY: test-teams test-teams-playground
TEAMS_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-teams
CARDS_VERSION = 3.0.6
MANIFEST_VERSION = 1.1.2
PLAYGROUND_VERSION = 0.2.28
CARDS = $(TEAMS_CACHE)/cards-$(CARDS_VERSION)-manifest-$(MANIFEST_VERSION)
PLAYGROUND = $(TEAMS_CACHE)/playground-$(PLAYGROUND_VERSION)

test-teams: ## Check the Teams cards and manifest with Microsoft's packages; needs npm
	test -f "$(CARDS)/package.json" || npm install --silent --ignore-scripts --prefix "$(CARDS)" adaptivecards@$(CARDS_VERSION) @microsoft/app-manifest@$(MANIFEST_VERSION)
	TEAMS_PACKAGES="$(CARDS)" go test -tags teams -count 1 -run MicrosoftAccepts $(ARGS) ./messenger/teams

test-teams-playground: ## Approve in Microsoft's playground, with no network; needs npm, Chromium, and root or sudo
	test -f "$(PLAYGROUND)/package.json" || npm install --silent --ignore-scripts --prefix "$(PLAYGROUND)" @microsoft/m365agentsplayground@$(PLAYGROUND_VERSION)
	TEAMS_PACKAGES="$(PLAYGROUND)" messenger/teams/playground.sh $(ARGS)

test-sdk: ## Install the Python and TypeScript clients, and test them against a real host; needs micromamba
	sdk/check.sh test $(ARGS)

test-sdk-claude: ## Test the adapter for the Claude Agent SDK with the real Claude Code, with no network; needs root or sudo
	sdk/check.sh claude $(ARGS)

lint-sdk: ## Check the clients with ruff, mypy, eslint and tsc; needs micromamba
	sdk/check.sh lint

lint: lint-js lint-sdk ## Run every linter; needs golangci-lint v2 and micromamba
	golangci-lint run ./...
	go vet ./...

JS_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-js/biome-$(BIOME_VERSION)-typescript-$(TYPESCRIPT_VERSION)-node-$(NODE_TYPES_VERSION)
BIOME_VERSION = 2.6.12
TYPESCRIPT_VERSION = 7.1.2
NODE_TYPES_VERSION = 22.20.8
CHECK_JS = "$(JS_TOOLS)/node_modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --target es2024 --module es2022 --moduleDetection force

lint-js: ## Lint the JavaScript with Biome, and check its types; needs npm
	test -d "$(JS_TOOLS)" || npm install --silent --ignore-scripts --prefix "$(JS_TOOLS)" @biomejs/biome@$(BIOME_VERSION) typescript@$(TYPESCRIPT_VERSION) @types/node@$(NODE_TYPES_VERSION)
	"$(JS_TOOLS)/node_modules/.bin/biome" lint --error-on-warnings gate/agent/*/*.js web/static/*.js web/testdata/*.mjs messenger/teams/testdata/*.mjs cmd/assent/demo/static/*.js cmd/assent/testdata/mcp/*.mjs
	$(CHECK_JS) --lib es2024,dom web/static/web.js cmd/assent/demo/static/demo.js
	$(CHECK_JS) --lib es2024,webworker web/static/worker.js
	$(CHECK_JS) --lib es2024 --typeRoots "$(JS_TOOLS)/node_modules/@types" --types node --skipLibCheck gate/agent/*/*.js

demo: ## Start the guided demo
	go run ./cmd/assent demo

BENCH_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-bench

bench-hook: ## Time an unguarded hook call against cc-safety-net; needs npm and GNU time
	npm install --silent --ignore-scripts --prefix "$(BENCH_CACHE)" cc-safety-net@2.4.5
	CC_SAFETY_NET="$(BENCH_CACHE)/node_modules/cc-safety-net/dist/bin/cc-safety-net.js" \
		go test -run '^$$' -bench '^BenchmarkHook$$' -benchtime 100x ./cmd/assent

bench-audit: ## Time the audit log at 100,000 and 1,000,000 entries; takes minutes and 2 GB of disk
	go test -timeout 30m -run '^$$' -bench '^BenchmarkSearch$$' -benchtime 20x ./audit

bench: ## Time the host against a floor of plain writes; Linux, minutes, 4 GB of disk, 16,000 open files
	go test -timeout 30m -run '^$$' -bench . -benchtime 1x ./cmd/bench $(ARGS)

chaos: ## Run three replicas through kills and outages, then check the promises; Linux
	go test -tags chaos -count 1 -timeout 40m -v ./cmd/chaos $(ARGS)

.PHONY: test-mcp bench-mcp
MCP_SDK_VERSION = 1.32.3
MCP_CLIENT_VERSION = 2.6.0
MCP_SERVERS_VERSION = 2026.8.31
MCP_CONFORMANCE_VERSION = 0.1.16
MCP_PACKAGES ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-mcp/sdk-$(MCP_SDK_VERSION)-client-$(MCP_CLIENT_VERSION)-servers-$(MCP_SERVERS_VERSION)-conformance-$(MCP_CONFORMANCE_VERSION)
INSTALL_MCP = test -f "$(MCP_PACKAGES)/package.json" || npm install --silent --ignore-scripts --prefix "$(MCP_PACKAGES)" \
	$(addprefix @modelcontextprotocol/,sdk@$(MCP_SDK_VERSION) client@$(MCP_CLIENT_VERSION) conformance@$(MCP_CONFORMANCE_VERSION) \
	server-filesystem@$(MCP_SERVERS_VERSION) server-everything@$(MCP_SERVERS_VERSION))

# The conformance suite needs Node 22. With an older one, micromamba fetches that.
MCP_NODE_VERSION = 22.22.3
MCP_NODE = $(dir $(MCP_PACKAGES))node-$(MCP_NODE_VERSION)

test-mcp: ## Run the MCP proxy with the official TypeScript clients, servers and conformance suite; needs npm, and Node 22 or micromamba
	$(INSTALL_MCP)
	PATH="$(MCP_NODE)/bin:$$PATH" node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' || \
		micromamba create -y -q -p "$(MCP_NODE)" -c conda-forge nodejs=$(MCP_NODE_VERSION)
	PATH="$(MCP_NODE)/bin:$$PATH" MCP_PACKAGES="$(MCP_PACKAGES)" go test -tags mcp -count 1 -run '^TestOfficial' $(ARGS) ./cmd/assent

bench-mcp: ## Time a call that needs no approval, directly and through the MCP proxy; needs npm
	$(INSTALL_MCP)
	MCP_PACKAGES="$(MCP_PACKAGES)" go test -tags mcp -run '^$$' -bench '^BenchmarkProxy$$' -benchtime 2000x $(ARGS) ./cmd/assent
