# The policy of servertest.WithTeam.
people:
  developer: {telegram: 1001}
  reviewer: {telegram: 1002}
  manager: {name: Engineering manager, telegram: 1003}
  deputy: {telegram: 1011}
  on-call: {telegram: 1012}
  security: {telegram: 1013}
  auditor: {}

auditors: [auditor]
away: {max: 30d}

clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, names_requester: true, actions: [run]}

actions:
  run: # under 50 USD a day, nobody; then the manager; from 1,000 USD at once, the reviewer too
    channels: [web, telegram]
    slots:
      cost_usd: {type: number, min: 0, required: true, label: Cost in USD, adjust: lower}
    wordings:
      en: ["Spend {cost_usd} USD?"]
    ttl: 2h
    grant: {for: 30m, scope: [cost_usd]}
    otherwise: confirm
    break_glass: {people: [on-call], notify: [security]}
    steps:
      - name: budget
        approvers: [manager]
        when: {cost_usd: {at_least: 50, over: 24h}}
        escalate: {after: 1h, to: [deputy]}
      - {name: review, approvers: [reviewer], when: {cost_usd: {at_least: 1000}}}
