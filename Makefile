.PHONY: help build test test-agents lint demo bench-hook

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build ./assent
	go build -trimpath -o assent ./cmd/assent

test: ## Run every test; they start their own Postgres
	go test ./...

test-agents: ## Run the real Claude Code, Codex and Gemini CLI through the gate, with no network
	internal/agenttest/run.sh $(ARGS)

lint: ## Run golangci-lint v2 and go vet
	golangci-lint run ./...
	go vet ./...

demo: ## Start the guided demo
	go run ./cmd/assent demo

BENCH_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assent-bench

bench-hook: ## Time an unguarded hook call against cc-safety-net; needs npm and GNU time
	npm install --silent --ignore-scripts --prefix "$(BENCH_CACHE)" cc-safety-net@2.4.5
	CC_SAFETY_NET="$(BENCH_CACHE)/node_modules/cc-safety-net/dist/bin/cc-safety-net.js" \
		go test -run '^$$' -bench '^BenchmarkHook$$' -benchtime 100x ./cmd/assent
