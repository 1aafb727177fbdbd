version: "2"

run:
  timeout: 15m
  build-tags: [agents, browser, chaos, oidc]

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

    # Imports run downward. Each rule allows all that its packages may import of this module.
    # Only cmd and tests may import anything.
    depguard:
      rules:
        host:
          list-mode: lax
          files: ["${base-path}/internal/host/**", "!$test"]
          allow: [assent/internal/atomicfile, assent/internal/edge, assent/internal/metrics, assent/internal/webhook, assent/internal/postgres, assent/server, assent/web, assent/messenger, assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: &upward
            - {pkg: assent/, desc: imports run downward; see .golangci.yml}
        demo:
          list-mode: lax
          files: ["${base-path}/internal/demo/**", "!$test"]
          allow: [assent/internal/demo, assent/internal/host$, assent/gate, assent/internal/telegramsim, assent/internal/webhook, assent/internal/postgres, assent/server, assent/web, assent/messenger, assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        hosttest:
          list-mode: lax
          files: ["${base-path}/internal/hosttest/**", "!$test"]
          allow: [assent/internal/host$, assent/internal/telegramsim, assent/internal/slacksim, assent/gate/login, assent/internal/webhook, assent/internal/postgres, assent/server, assent/web, assent/messenger, assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        gate:
          list-mode: lax
          files: ["${base-path}/gate/**", "!$test"]
          allow: [assent/gate, assent/approval/client, assent/approval/policy, assent/internal/atomicfile, assent/internal/secret, assent/internal/self, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        webhook:
          list-mode: lax
          files: ["${base-path}/internal/webhook/**", "!$test"]
          allow: [assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        server:
          list-mode: lax
          files: ["${base-path}/server/**", "!$test"]
          allow: [assent/internal/edge, assent/server, assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        web:
          list-mode: lax
          files: ["${base-path}/web/**", "!$test"]
          allow: [assent/internal/edge, assent/web, assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        messenger:
          list-mode: lax
          files: ["${base-path}/messenger/**", "!${base-path}/messenger/channeltest/**", "!$test"] # channeltest is test code
          allow: [assent/messenger, assent/approval, assent/audit, assent/migrations, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        approval:
          list-mode: lax
          files: ["${base-path}/approval/*.go", "!$test"]
          allow: [assent/approval/client, assent/approval/policy, assent/approval/identity, assent/approval/rowauth, assent/audit, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny:
            - {pkg: assent/, desc: imports run downward; see .golangci.yml}
            - {pkg: github.com/labstack/echo, desc: HTTP belongs in server and web}
            - {pkg: github.com/go-telegram/bot, desc: Telegram belongs in messenger/telegram}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs in messenger/slack}
            - {pkg: github.com/wneessen/go-mail, desc: SMTP belongs in messenger/email}
        policy:
          list-mode: lax
          files: ["${base-path}/approval/policy/**", "!$test"]
          allow: [assent/approval/policy/pattern, assent/approval/client, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny:
            - {pkg: assent/, desc: imports run downward; see .golangci.yml}
            - {pkg: github.com/labstack/echo, desc: HTTP belongs in server and web}
            - {pkg: github.com/go-telegram/bot, desc: Telegram belongs in messenger/telegram}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs in messenger/slack}
            - {pkg: github.com/wneessen/go-mail, desc: SMTP belongs in messenger/email}
            - {pkg: github.com/jackc/pgx, desc: this package needs no database}
        identity:
          list-mode: lax
          files: ["${base-path}/approval/identity/**", "!$test"]
          allow: [assent/approval/client, assent/approval/rowauth, assent/audit, assent/internal/atomicfile, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny:
            - {pkg: assent/, desc: imports run downward; see .golangci.yml}
            - {pkg: github.com/labstack/echo, desc: HTTP belongs in server and web}
            - {pkg: github.com/go-telegram/bot, desc: Telegram belongs in messenger/telegram}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs in messenger/slack}
            - {pkg: github.com/wneessen/go-mail, desc: SMTP belongs in messenger/email}
        client:
          list-mode: lax
          files: ["${base-path}/approval/client/**", "!$test"]
          allow: [assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny:
            - {pkg: assent/, desc: imports run downward; see .golangci.yml}
            - {pkg: github.com/labstack/echo, desc: HTTP belongs in server and web}
            - {pkg: github.com/go-telegram/bot, desc: Telegram belongs in messenger/telegram}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs in messenger/slack}
            - {pkg: github.com/wneessen/go-mail, desc: SMTP belongs in messenger/email}
            - {pkg: github.com/jackc/pgx, desc: this package needs no database}
        audit:
          list-mode: lax
          files: ["${base-path}/audit/**", "!$test"]
          allow: [assent/approval/policy, assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny:
            - {pkg: assent/, desc: imports run downward; see .golangci.yml}
            - {pkg: github.com/labstack/echo, desc: HTTP belongs in server and web}
            - {pkg: github.com/go-telegram/bot, desc: Telegram belongs in messenger/telegram}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs in messenger/slack}
            - {pkg: github.com/wneessen/go-mail, desc: SMTP belongs in messenger/email}
        standalone:
          list-mode: lax
          files: ["${base-path}/migrations/**", "${base-path}/internal/{telegramsim,slacksim}/**", "!$test"]
          allow: [assent/internal/qr, assent/internal/smallfile, assent/internal/visible]
          deny: *upward
        postgres:
          list-mode: lax
          files: ["${base-path}/internal/postgres/**", "!$test"]
          allow: [assent/internal/postgres$]
          deny: *upward
        callers:
          list-mode: lax
          files: ["${base-path}/internal/{ask,receipt}/**", "!$test"]
          allow: [assent/approval/client, assent/internal/qr, assent/internal/smallfile, assent/internal/self, assent/internal/visible]
          deny: *upward
        leaves:
          list-mode: lax
          files: ["${base-path}/approval/rowauth/**", "${base-path}/internal/{atomicfile,edge,period,qr,secret,self,smallfile,visible}/**", "!$test"]
          allow: [assent/internal/smallfile]
          deny: *upward
