summary: Programs that no other pack knows, when their subcommand is a verb such as delete
unless:
  - --help|--version|--dry-run|--dryrun|--noop|--what-if|--whatif|--simulate
  - -h !-h=*
  - ... help
  - cache|caches
  - purge|delete cache|caches $
  - list|ls|get|show|describe|search|find|grep|query|explain|man|doc|docs|info|test|lint|check|completion|new|generate|add|create
  - "!delete*|destroy*|drop*|purge*|wipe*|erase|nuke|terminate*|teardown|truncate list|ls|get|show|describe|search"

# Everyday programs. Their arguments are text, files or another command, or what they delete can be had back.
programs:
  # The shell's own
  alias|bind|builtin|cd|command|compgen|complete|declare|echo|eval|exec|export|false|getopts|hash|help|history|let|local|popd|print|printf|pushd|read|readonly|return|set|shift|source|test|trap|true|type|typeset|unalias|unset|wait|.|[:
  # Shells, and programs that run another command, which is judged on its own
  sh|bash|zsh|dash|ksh|ash|fish|nu|cmd|pwsh|powershell|wsl|sudo|doas|pkexec|run0|su|runuser|sg|gosu|su-exec|chroot|env|genv|cross-env|dotenv|dotenvx|env-cmd|envchain|envdir|direnv|ssh|sshpass|mosh|ssh-agent|aws-vault|chamber|nix-shell|devbox|tmux|screen|script|expect:
  nohup|setsid|noglob|nocorrect|busybox|toybox|unbuffer|chronic|winpty|timeout|gtimeout|nice|ionice|time|gtime|stdbuf|gstdbuf|caffeinate|taskset|chrt|flock|strace|ltrace|xvfb-run|fakeroot|proxychains*|torsocks|unshare|setpriv|systemd-run|valgrind|entr|watch|watchexec|nodemon|concurrently|xargs|gxargs|parallel|retry:
  npx|bunx|pnpx|pnx|uvx|shx|corepack|firejail|catchsegv|eatmydata|nsenter|sandbox-exec|setuidgid|hyperfine|gdb|lldb|dlv|perf|run-s|run-p|npm-run-all:
  # Text and files
  cat|bat|tac|head|tail|less|more|grep|egrep|fgrep|zgrep|rg|ag|ack|ast-grep|semgrep|sed|gsed|sd|awk|gawk|jq|yq|cut|tr|sort|uniq|wc|diff|cmp|comm|paste|tee|column|nl|fold|fmt|rev|seq|yes|expr|strings|xxd|od|base64|md5sum|sha*sum|fzf|pandoc|say|cowsay|figlet|logger|notify-send:
  ls|ll|dir|eza|exa|tree|find|fd|fdfind|locate|stat|file|du|df|cp|mv|ln|rm|rmdir|mkdir|touch|chmod|chown|install|mktemp|trash|basename|dirname|realpath|readlink|tar|zip|unzip|gzip|gunzip|7z|rsync|scp|open|xdg-open|ffmpeg|magick|convert:
  curl|wget: {valued: -X --request --method}
  man|info|tldr|apropos|whatis|which|whereis|where|ps|pgrep|pkill|kill|killall|lsof|journalctl|dig|nslookup|host|ping|sleep|date|id|write-*|select-string|findstr|get-*:
  # The usual names of a script's own functions that print
  log|log_*|debug|warn|error|fail|die|usage|step|msg:
  # Editors and agents
  vi|vim|nvim|view|nano|emacs*|ed|hx|micro|code|codium|cursor|subl|zed|idea|claude|codex|gemini|aider|copilot|llm|ollama|assent:
  # Version control, which has a pack of its own
  git|git-*|tig|lazygit|pre-commit|lefthook|husky:
  # Package and version managers
  npm|pnpm|yarn|bun|deno|pip|pip3|pipx|uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|mamba|micromamba|gem|bundle|composer|cargo|rustup|go|dotnet|nuget|pod|swift|mix|cabal|stack|opam|luarocks|cpan*|vcpkg|conan|flutter|dart:
  apt|apt-get|apt-cache|aptitude|dpkg|dnf|yum|rpm|zypper|apk|pacman|yay|brew|port|pkg|snap|flatpak|nix|nix-env|choco|scoop|winget|nvm|fnm|volta|asdf|mise|pyenv|rbenv|rvm|sdk|tfenv:
  # Interpreters, build tools, test runners and linters
  python*|py|pypy*|node|tsx|ts-node|ruby|perl|php|java|lua|rscript|make|gmake|just|task|cmake|ctest|ninja|meson|bazel*|gradle*|mvn*|sbt|ant|nx|turbo|lerna|gcc|g++|cc|clang*|rustc|javac|tsc|vite|webpack|esbuild|next|ng|xcodebuild|xcrun|storybook:
  pytest|py.test|tox|nox|coverage|jest|vitest|mocha|ava|karma|playwright|cypress|rspec|cucumber|phpunit|pest|bats|ginkgo|gotestsum|eslint|prettier|biome|stylelint|ruff|black|isort|mypy|pyright|pylint|flake8|rubocop|gofmt|golangci-lint|shellcheck:
  # Local, throw-away clusters and processes
  kind|k3d|minikube|ctlptl|pm2:

rules:
  - id: delete
    match:
      - "* delete|destroy|drop|purge|wipe|erase|nuke|terminate|teardown|truncate|decommission|deprovision"
      - "* * delete|destroy|drop|purge|wipe|erase|nuke|terminate|teardown|truncate|decommission|deprovision"
      - "* * * delete|destroy|drop|purge|wipe|erase|nuke|terminate|teardown|truncate|decommission|deprovision"
      - "* delete-*|destroy-*|drop-*|purge-*|wipe-*|terminate-*|*:delete|*:destroy|*:drop|*:purge|*:wipe"
      - "* * delete-*|destroy-*|drop-*|purge-*|wipe-*|terminate-*|*:delete|*:destroy|*:drop|*:purge|*:wipe"
      # rm and remove mostly undo an install or a setting, so they count only for things that hold data.
      - "* volume|volumes|db|database|databases|bucket|buckets|cluster|clusters|secret|secrets|snapshot|snapshots|backup|backups rm|remove|del"
    switches: -y --yes --force --verbose --quiet --debug
    # A file's name is no subcommand.
    unless:
      - ... delete-*.*|destroy-*.*|drop-*.*|purge-*.*|wipe-*.*|terminate-*.*
    consequence:
      en: delete something with a program that Assent does not know
      ru: удалить что-то программой, которую Assent не знает
    examples:
      ask:
        - shopctl destroy staging
        - shopctl --region eu tenants delete acme
        - shopctl -h db.example.com drop orders
        - ./bin/shopctl storage buckets purge media
        - shopctl delete-tenant acme
        - shopctl apps:destroy shop
        - shopctl volume rm data
        - sudo shopctl wipe --yes
        - shopctl destroy --dry-run=false
      pass:
        - shopctl list
        - shopctl $VERB
        - shopctl destroy --help
        - shopctl destroy -h
        - shopctl help destroy
        - shopctl destroy --dry-run
        - sudo shopctl destroy --dry-run
        - shopctl search delete
        - shopctl cache purge
        - shopctl remove left-pad
        - shopctl format delete-user.ts
        - echo delete
        - grep -rn delete src
        - pytest -k delete
        - vim drop
        - pip cache purge
        - mkdir drop
        - kind delete cluster
        - git stash list drop
