people:
  developer: {name: Developer, telegram: 1001}
  manager: {name: Manager, telegram: 1002}

auditors: [manager]

clients:
  agent:
    secret_env: DEMO_SECRET
    owner: developer
    actions: [agent-tool-call, agent-command-start, agent-costly-run, hurry]

actions:
  agent-tool-call:
    slots:
      agent: {type: enum, values: [Claude Code, Codex, Gemini CLI, git], default: Claude Code}
      action:
        type: enum
        required: true
        values:
          - push the branch to the remote repository
          - merge a pull request
          - delete files and folders recursively
          - run a command that cannot be checked in advance
          - change the approval settings
        labels:
          ru:
            push the branch to the remote repository: отправить ветку в удалённый репозиторий
            merge a pull request: влить пул-реквест
            delete files and folders recursively: рекурсивно удалить файлы и папки
            run a command that cannot be checked in advance: выполнить команду, которую нельзя проверить заранее
            change the approval settings: изменить настройки согласования
      tool: {type: string, max_length: 64, required: true}
      target: {type: text, max_length: 16000, required: true, label: Command}
      project: {type: string, max_length: 64}
      remote: {type: string, max_length: 256}
      branch: {type: string, max_length: 256}
      force: {type: boolean}
      commits: {type: text, max_length: 3000}
    wordings:
      en:
        - "{agent} in {project} wants to {action}."
        - "{agent} wants to {action}."
      ru:
        - "{agent} в проекте {project} хочет {action}."
        - "{agent} хочет {action}."
    ttl: 30m # for all the steps together
    max_ttl: 1h
    steps:
      - {name: developer, approvers: [requester]}

  agent-command-start:
    slots:
      agent: {type: enum, values: [Claude Code, Codex, Gemini CLI], default: Claude Code}
      command: {type: string, max_length: 64, required: true}
      arguments: {type: text, max_length: 4000}
      project: {type: string, max_length: 64}
      started_by: {type: enum, values: [person, agent], required: true}
    wordings:
      en:
        - "{agent} in {project} wants to start the long cycle {command}."
        - "{agent} wants to start the long cycle {command}."
      ru:
        - "{agent} в проекте {project} хочет запустить длинный цикл {command}."
        - "{agent} хочет запустить длинный цикл {command}."
    steps:
      - {name: developer, approvers: [requester]}

  agent-costly-run:
    slots:
      agent: {type: enum, values: [Claude Code, Codex, Gemini CLI], default: Claude Code}
      run: {type: string, max_length: 64, required: true}
      input_mtok: {type: number, min: 0, required: true}
      output_mtok: {type: number, min: 0, required: true}
      cost_usd: {type: number, min: 0, required: true}
      project: {type: string, max_length: 64}
      purpose: {type: text, max_length: 1000, label: In the agent's words}
    wordings:
      en:
        - "{agent} asks to spend about {cost_usd} USD on {run}: {input_mtok} M tokens in, {output_mtok} M out."
      ru:
        - "{agent} просит около {cost_usd} USD на {run}: {input_mtok} млн токенов на входе, {output_mtok} млн на выходе."
    ttl: 4h
    channels: [telegram, web] # so that the manager can also answer in the inbox
    use_within: 8h # how long an approval can wait to be used
    steps:
      - {name: developer, approvers: [requester]}
      - {name: manager, approvers: [manager], when: {cost_usd: {at_least: 100}}}

  hurry: # lets a demo show an expiry without a long wait
    wordings: {en: ["The agent wants an answer within three seconds."]}
    ttl: 3s
    steps:
      - {name: developer, approvers: [requester]}
