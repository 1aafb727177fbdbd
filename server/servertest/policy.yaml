# The policy of a test that brings none. Each client's secret is servertest.Secret.
people:
  developer: {telegram: 1001}
  reviewer: {telegram: 1002}
  manager: {name: Engineering manager, telegram: 1003}
  translator: {telegram: 1004, language: ru}
  newcomer: {}

groups:
  team: [developer, reviewer]
  everyone: [reviewer, manager, translator]

clients:
  agent:
    secret_env: AGENT_SECRET
    owner: developer
    actions: [push, spend, deploy, refund, lenient]
  robot:
    secret_env: ROBOT_SECRET
    names_requester: true
    actions: [push, spend, deploy, refund, lenient]
  scripts:
    owner: newcomer
    actions: [push]

login:
  people: [team]
  actions: [push, spend]

actions:
  push: # the requester; for main, then the rest of the team
    slots:
      branch: {type: string, max_length: 256, required: true}
      command: {type: text, max_length: 16000, label: Command}
      force: {type: boolean}
    wordings:
      en: ["The agent wants to push {branch}."]
      ru: ["Агент хочет отправить {branch}."]
    max_ttl: 1h
    steps:
      - {name: developer, approvers: [requester]}
      - {name: team, approvers: [team], when: {branch: {matches: [main]}}}

  spend: # the requester; from 100 USD a day, then the manager
    slots:
      cost_usd: {type: number, min: 0, required: true}
    wordings:
      en: ["The agent asks to spend {cost_usd} USD."]
    steps:
      - {name: developer, approvers: [requester]}
      - {name: manager, approvers: [manager], when: {cost_usd: {at_least: 100, over: 24h}}}

  deploy: # any two of three
    wordings:
      en: ["Deploy the release?"]
      ru: ["Развернуть релиз?"]
    steps:
      - {name: two of three, approvers: [everyone], quorum: 2}

  refund: # whoever holds the link
    slots:
      amount: {type: string, max_length: 32, required: true}
    wordings:
      en: ["Refund {amount}?"]
    steps:
      - {name: approver, approvers: [anyone]}

  lenient: # the manager, and a wrong account does not end it
    wordings:
      en: ["Go ahead?"]
    wrong_account: ignore
    steps:
      - {name: manager, approvers: [manager]}
