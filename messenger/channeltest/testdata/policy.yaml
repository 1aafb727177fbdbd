# The suite puts the channel under test in the place of CHANNELS.
people:
  developer: {telegram: 1001, slack: U0DEVELOPER, teams: 00000000-0000-4000-a000-000000001001}
  reviewer: {telegram: 1002, slack: U0REVIEWER, teams: 00000000-0000-4000-a000-000000001002}
  manager: {telegram: 1003, slack: U0MANAGER, teams: 00000000-0000-4000-a000-000000001003}
  newcomer: {}

clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [push, release, deploy]}

login: {people: [developer], actions: [push]}

actions:
  push:
    channels: [CHANNELS]
    slots:
      branch: {type: string, max_length: 256, required: true}
      command: {type: text, max_length: 16000}
    wordings: {en: ["Push {branch}?"]}
    grant: {for: 30m, scope: [branch]}
    steps:
      - {name: developer, approvers: [requester]}
      - {name: review, approvers: [reviewer], when: {branch: {matches: [main]}}}

  release:
    channels: [CHANNELS]
    wordings: {en: ["Release?"]}
    steps:
      - {name: team, approvers: [reviewer, manager], quorum: 2, post_to: {telegram: -1001234567890, slack: C0TEAM, teams: "19:team@thread.tacv2", only: true}}

  deploy:
    channels: [CHANNELS]
    wordings: {en: ["Deploy?"]}
    steps:
      - {name: both, approvers: [reviewer, manager], quorum: 2}
