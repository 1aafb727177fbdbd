# Holds a pull request until named people approve its head commit.
# Copy this to .github/workflows/assent.yml, and follow Assent's docs/guides/ci.md.
name: Assent

on:
  # GitHub runs the default branch's copy of this file, so a pull request's edits to it do nothing.
  # The job has a secret, even for forks: never check out or run the pull request's code in it.
  pull_request_target:
    branches: [main]
    types: [opened, reopened, synchronize, edited] # edited covers a change of base branch

permissions: {}

# A new push withdraws the question about the commit before it.
concurrency:
  group: assent-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # GitHub counts a skipped job as passed. Give this one no `if`, `needs` or `continue-on-error`.
  approval:
    name: Assent approval
    runs-on: ubuntu-latest
    timeout-minutes: 75 # the build, and the action's ttl
    environment: assent
    steps:
      - name: Fetch Assent
        uses: actions/checkout@v5
        with:
          repository: your-org/assent # your own copy
          ref: "0000000000000000000000000000000000000000" # the full hash of a commit that you trust
          token: ${{ secrets.ASSENT_SOURCE_TOKEN || github.token }}
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false # other workflows can write to the cache

      - name: Build Assent
        run: go build -o "$RUNNER_TEMP/assent" ./cmd/assent

      - name: Ask
        shell: bash
        env: # the pull request's text comes in here, never in the script
          ASSENT_URL: ${{ vars.ASSENT_URL }}
          ASSENT_CLIENT_ID: github
          ASSENT_CLIENT_SECRET: ${{ secrets.ASSENT_CLIENT_SECRET }}
          REPOSITORY: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          BASE: ${{ github.event.pull_request.base.ref }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          TITLE: ${{ github.event.pull_request.title }}
          CHANGES: ${{ github.server_url }}/${{ github.repository }}/compare/${{ github.event.pull_request.base.sha }}...${{ github.event.pull_request.head.sha }}
        # With exec, the signal that cancels the job reaches ask, which closes the cards.
        run: |
          exec "$RUNNER_TEMP/assent" ask merge --no-qr \
            --binding "$COMMIT" --requester "git:$AUTHOR" \
            "repository=$REPOSITORY" "number=$NUMBER" "base=$BASE" \
            "commit=$COMMIT" "changes=$CHANGES" "title=$TITLE"
