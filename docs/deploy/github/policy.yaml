# What the workflow beside this file needs. Merge it into your policy.
people:
  developer: {git: [developer-login]} # GitHub logins; any other author is refused
  reviewer: {git: [reviewer-login]}

groups:
  team: [developer, reviewer]

clients:
  github:
    names_requester: true # the pull request's author, who then cannot approve it
    actions: [merge]

actions:
  merge:
    slots:
      repository: {type: string, max_length: 256, required: true}
      number: {type: number, min: 1, required: true}
      base: {type: string, max_length: 256, required: true}
      commit: {type: string, max_length: 64, required: true, label: Commit}
      changes: {type: string, max_length: 512, required: true, label: Changes}
      title: {type: text, max_length: 1024, label: Title by the author}
    wordings:
      en: ["Merge pull request {number} of {repository} into {base}?"]
    ttl: 1h
    wrong_account: ignore # the link is in the job's log, and its readers must not be able to decline
    steps:
      - {name: review, approvers: [team]}
