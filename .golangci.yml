version: "2"

run:
  timeout: 15m
  build-tags: [agents, browser, chaos, mcp, oidc, sdk, service, teams]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [assent]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling] # Close, Flush, Remove and printing

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports run down this list of rules, and each allows all that its folder may import of this module.
    # Only cmd and tests may import anything.
    depguard:
      rules:
        server:
          list-mode: lax
          files: ["${base-path}/server/**", "!$test"]
          deny:
            - {pkg: assent/cmd, desc: imports run downward; see docs/architecture.md}
        gate:
          list-mode: lax
          files: ["${base-path}/gate/**", "!$test"]
          allow: [assent/gate, assent/approval/client, assent/approval/policy, assent/internal]
          deny:
            - &upward {pkg: assent/, desc: imports run downward; see docs/architecture.md}
            - &database {pkg: github.com/jackc/pgx, desc: this package needs no database}
        web:
          list-mode: lax
          files: ["${base-path}/web/**", "!$test"]
          allow: [assent/web, assent/approval, assent/audit, assent/internal]
          deny: [*upward]
        messenger:
          list-mode: lax
          files: ["${base-path}/messenger/**", "!$test"]
          allow: [assent/messenger, assent/approval, assent/audit, assent/internal]
          deny: [*upward]
        approval:
          list-mode: lax
          files: ["${base-path}/approval/**", "!$test"]
          allow: [assent/approval, assent/audit, assent/internal]
          deny:
            - *upward
            - {pkg: github.com/labstack/echo, desc: HTTP belongs in server and web}
        pure:
          list-mode: lax
          files: ["${base-path}/approval/{rules,policy}/**", "!$test"]
          allow: [assent/approval/policy, assent/approval/client, assent/audit/event, assent/internal]
          deny:
            - *upward
            - *database
            - {pkg: github.com/riverqueue, desc: this package needs no database}
            - {pkg: net/http, desc: this package needs no network}
        client:
          list-mode: lax
          files: ["${base-path}/approval/client/**", "!$test"]
          deny: [*upward, *database]
        audit:
          list-mode: lax
          files: ["${base-path}/audit/**", "!$test"]
          allow: [assent/audit, assent/internal]
          deny: [*upward]
        leaves:
          list-mode: lax
          files: ["${base-path}/{migrations,internal}/**", "!$test"]
          allow: [assent/internal]
          deny: [*upward]
