people:
  developer: {telegram: 1001}
  manager: {telegram: 1003}

clients:
  agent:
    secret_env: AGENT_SECRET
    owner: developer
    actions: [agent-tool-call, agent-command-start, refund]

actions:
  agent-tool-call:
    slots:
      agent: {type: enum, values: [Claude Code, git], default: Claude Code}
      action: {type: string, max_length: 64, required: true}
      tool: {type: string, max_length: 64, required: true}
      target: {type: text, max_length: 2000, required: true, label: Command}
      project: {type: string, max_length: 64}
      remote: {type: string, max_length: 256}
      branch: {type: string, max_length: 256}
      force: {type: boolean}
      commits: {type: text, max_length: 3000}
    wordings: {en: ["{agent} wants to {action}."]}
    steps:
      - {name: developer, approvers: [requester]}
      - {name: manager, approvers: [manager], when: {action: {in: [push]}, branch: {matches: [main]}}}
  agent-command-start:
    slots:
      command: {type: string, max_length: 64, required: true}
      arguments: {type: text, max_length: 4000}
      started_by: {type: enum, values: [person, agent], required: true}
    wordings: {en: ["Start {command}?"]}
    steps: [{name: developer, approvers: [requester]}]
  refund:
    slots:
      amount: {type: number, required: true}
    wordings: {en: ["Refund {amount}?"]}
    steps: [{name: manager, approvers: [manager]}]

gate:
  rules:
    - {id: git-push, detect: git-push, ask: agent-tool-call, slots: {action: push}}
    - {id: delete, detect: recursive-delete, ask: agent-tool-call, slots: {action: delete}}
    - {id: long-cycle, slash_command: [cycle], ask: agent-command-start}
    - {id: refunds, tool: mcp__shop__refund, ask: refund, slots: {amount: "{input.amount}"}}
    - {id: deploy, command: [make, deploy], ask: agent-tool-call, slots: {action: deploy}}
    - {id: no-destroy, command: [terraform, destroy], deny: Use the release pipeline.}
