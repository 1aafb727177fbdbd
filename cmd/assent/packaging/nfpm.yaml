# The .deb and the .rpm. dist.sh sets the variables.
name: assent
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The Assent project
description: |-
  Holds an AI agent's action until named people approve it
  Assent asks people in a messenger before a coding agent does something that
  cannot be undone, and keeps a record that can be verified.
contents:
  - {src: "${ARCHIVE}/assent", dst: /usr/bin/assent, expand: true, file_info: {mode: 0755}}
  - {src: server/service/assent.service, dst: /usr/lib/systemd/system/assent.service, file_info: {mode: 0644}}
  - {src: cmd/assent/completion/assent.bash, dst: /usr/share/bash-completion/completions/assent, file_info: {mode: 0644}}
  - {src: cmd/assent/completion/assent.fish, dst: /usr/share/fish/vendor_completions.d/assent.fish, file_info: {mode: 0644}}
  - {src: cmd/assent/completion/assent.zsh, dst: /usr/share/zsh/vendor-completions/_assent, packager: deb, file_info: {mode: 0644}}
  - {src: cmd/assent/completion/assent.zsh, dst: /usr/share/zsh/site-functions/_assent, packager: rpm, file_info: {mode: 0644}}
  - {src: "${STAGE}/assent.1.gz", dst: /usr/share/man/man1/assent.1.gz, expand: true, file_info: {mode: 0644}}
  - {dst: /usr/share/doc/assent, type: dir, file_info: {mode: 0755}}
  - {src: "${ARCHIVE}/*.md", dst: /usr/share/doc/assent/, expand: true}
  - {src: "${ARCHIVE}/docs", dst: /usr/share/doc/assent/docs, type: tree, expand: true}
scripts:
  postinstall: cmd/assent/packaging/after-install.sh
  preremove: cmd/assent/packaging/before-remove.sh
  postremove: cmd/assent/packaging/after-remove.sh
overrides:
  deb:
    recommends: [git, postgresql]
  rpm:
    recommends: [git, postgresql-server]
