# The suite puts the channel under test in the place of CHANNELS.
people:
  developer: {telegram: 1001, slack: U0DEVELOPER}
  reviewer: {telegram: 1002, slack: U0REVIEWER}
  manager: {telegram: 1003, slack: U0MANAGER}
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
      - {name: team, approvers: [reviewer, manager], quorum: 2, post_to: {telegram: -1001234567890, slack: C0TEAM, only: true}}

  deploy:
    channels: [CHANNELS]
    wordings: {en: ["Deploy?"]}
    steps:
      - {name: both, approvers: [reviewer, manager], quorum: 2}
