.PHONY: help build test lint demo

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-6s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build ./assent
	go build -trimpath -o assent ./cmd/assent

test: ## Run every test; they start their own Postgres
	go test ./...

lint: ## Run golangci-lint v2 and go vet
	golangci-lint run ./...
	go vet ./...

demo: ## Start the guided demo
	go run ./cmd/assent demo
