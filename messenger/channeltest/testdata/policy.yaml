# The suite puts the channel under test in the place of CHANNELS.
people:
  developer: {telegram: 1001, slack: U0DEVELOPER, teams: 00000000-0000-4000-a000-000000001001}
  reviewer: {telegram: 1002, slack: U0REVIEWER, teams: 00000000-0000-4000-a000-000000001002}
  manager: {telegram: 1003, slack: U0MANAGER, teams: 00000000-0000-4000-a000-000000001003}
  newcomer: {}

clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [push, release, deploy, spend, shared-spend]}

login: {people: [developer], actions: [push]}

away: {max: 30d}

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
      - {name: team, approvers: [reviewer, manager], quorum: 2, post_to: &group {telegram: -1001234567890, slack: C0TEAM, teams: "19:team@thread.tacv2", only: true}}

  deploy:
    channels: [CHANNELS]
    wordings: {en: ["Deploy?"]}
    steps:
      - {name: both, approvers: [reviewer, manager], quorum: 2}

  spend:
    channels: [CHANNELS]
    slots: &cost
      cost_usd: {type: number, min: 0, required: true, label: Cost in USD, adjust: lower}
    wordings: {en: ["Spend {cost_usd} USD?"]}
    otherwise: confirm
    break_glass: {people: [reviewer]}
    steps:
      - {name: budget, approvers: [manager], when: {cost_usd: {at_least: 50, over: 24h}}, escalate: {after: 1h, to: [reviewer]}}

  shared-spend:
    channels: [CHANNELS]
    slots: *cost
    wordings: {en: ["Spend {cost_usd} USD?"]}
    steps:
      - {name: budget, approvers: [manager], post_to: *group}
