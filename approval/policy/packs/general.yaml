summary: Programs that no other pack knows, when their subcommand is a verb such as delete
unless: [--help, -h, --dry-run]
rules:
  - id: delete
    match:
      - "* delete|destroy|drop|purge"
    consequence:
      en: delete something with a program that Assent does not know
      ru: удалить что-то программой, которую Assent не знает
    examples:
      ask: [shopctl destroy staging]
      pass: [shopctl list, shopctl destroy --help]
programs:
  echo|printf|grep|rg|man:
