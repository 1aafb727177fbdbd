.PHONY: help build test test-agents lint demo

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
