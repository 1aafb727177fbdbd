# Assent's policy: who is asked, about what, and in which order.
# As it stands, you approve your own agent's actions. `assent team add NAME...` brings in a team, and
# `assent team protect` then has it approve production changes. The comments show what else you can write.
#
#   assent policy check policy.yaml   finds faults, each with its line and the fix
#   assent policy explain             shows who would be asked what

people:
  # `assent enroll NAME` ties a messenger account to a person. Or pin one here: {telegram: 123456789}
  $PERSON: {}
#  teammate: {}
#  team-lead: {name: Team lead, language: ru}

#groups:
#  reviewers: [teammate, team-lead]
#  budget-holders: [team-lead]

# Who may read the whole audit log in the browser. Others see only what they asked or were asked.
auditors: [$PERSON]

# The programs that may ask. `assent client add ID` makes a secret for one; or give it `secret_env`,
# the name of an environment variable that holds its secret.
clients:
  cli:
    owner: $PERSON # the requester of everything that this client asks
    actions: [agent-tool-call, agent-command-start, agent-costly-run]

# A caller sends only values for the slots. The approver reads the first wording that has all its
# values, followed by every value that it leaves out.
actions:
  # When the gate asks for this one it says what it found, and the host words the question from that.
  agent-tool-call:
    slots:
      agent: {type: string, max_length: 64, default: An agent}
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
      target: {type: text, required: true, label: Command}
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
$CHANNELS
    steps:
      - {name: developer, approvers: [requester]}
#      # Then a second person, for whatever reaches a shared branch.
#      - name: review
#        approvers: [reviewers]
#        when:
#          action: {is: push the branch to the remote repository}
#          branch: {matches: [main, master, "release/*"]}

  agent-command-start:
    slots:
      agent: {type: string, max_length: 64, default: An agent}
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
$CHANNELS
    steps:
      - {name: developer, approvers: [requester]}

  agent-costly-run:
    slots:
      agent: {type: string, max_length: 64, default: An agent}
      run: {type: string, max_length: 64, required: true}
      input_mtok: {type: number, min: 0, required: true}
      cached_input_mtok: {type: number, min: 0, label: Cached input in M tokens}
      output_mtok: {type: number, min: 0, required: true}
      cost_usd: {type: number, min: 0, required: true, adjust: lower} # an approver can allow less
      project: {type: string, max_length: 64}
      model: {type: string, max_length: 128}
      purpose: {type: text, max_length: 1000, label: In the agent's words}
      spent_usd: {type: number, min: 0} # these come with a top-up, which the gate's meter asks for
      limit_usd: {type: number, min: 0}
      spent_today_usd: {type: number, min: 0}
      daily_limit_usd: {type: number, min: 0}
    wordings:
      en:
        - "{agent} has spent {spent_usd} USD in one conversation, over its limit of {limit_usd} USD, and asks for {cost_usd} USD more. Used so far: {input_mtok} M tokens in, {output_mtok} M out."
        - "{agent} has spent {spent_today_usd} USD today across conversations, over the daily limit of {daily_limit_usd} USD, and asks for {cost_usd} USD more. Used in this conversation: {input_mtok} M tokens in, {output_mtok} M out."
        - "{agent} asks to spend about {cost_usd} USD on {run}: {input_mtok} M tokens in, {output_mtok} M out."
      ru:
        - "{agent}: за один разговор потрачено {spent_usd} USD при лимите {limit_usd} USD, нужно ещё {cost_usd} USD. Израсходовано {input_mtok} млн токенов на входе, {output_mtok} млн на выходе."
        - "{agent}: за сегодня во всех разговорах потрачено {spent_today_usd} USD при дневном лимите {daily_limit_usd} USD, нужно ещё {cost_usd} USD. В этом разговоре израсходовано {input_mtok} млн токенов на входе, {output_mtok} млн на выходе."
        - "{agent} просит около {cost_usd} USD на {run}: {input_mtok} млн токенов на входе, {output_mtok} млн на выходе."
    ttl: 4h
    use_within: 8h # how long an approval can wait to be used
$CHANNELS
    steps:
      - {name: developer, approvers: [requester]}
#      # Then whoever holds the budget, once your runs add up to 100 USD in a day.
#      - name: manager
#        approvers: [budget-holders]
#        when: {cost_usd: {at_least: 100, over: 24h}}

# Who may give a machine a credential with `assent login`, and what that machine may then ask.
login:
  people: [$PERSON]
  actions: [agent-tool-call, agent-command-start, agent-costly-run]

# What the hooks of `assent gate install` hold back, on every machine.
gate:
  # The packs ask before anything is lost: files, git, databases, clusters, cloud, releases, system,
  # tools and general. `assent gate packs` lists their rules. All are on, and ask for agent-tool-call.
#  packs:
#    system: off # never ask
#    releases: {approvers: [reviewers]} # ask these people instead
  rules:
    - id: git-push
      detect: git-push
      ask: agent-tool-call
      slots: {action: push the branch to the remote repository}
    - id: opaque-command
      detect: opaque-command
      ask: agent-tool-call
      slots: {action: run a command that cannot be checked in advance}
    - id: gate-settings
      detect: gate-settings
      ask: agent-tool-call
      slots: {action: change the approval settings}
    - id: long-cycle
      slash_command: [cycle, cycle-chain]
      ask: agent-command-start
#    # A rule of your own needs only a pattern, whom to ask, and what it would do.
#    - id: ship
#      match: make ship
#      ask: agent-tool-call
#      consequence: {en: ship to production}
  budget:
    usd: 50 # what one conversation with an agent may spend unasked
    daily_usd: 200 # and what all of a person's conversations may, in one day
    top_up: 100 # what each further approval adds
    ask: agent-costly-run
#    # Tokens cost their model's list price. If you pay another, give it in USD for a million tokens.
#    prices:
#      "my-model-*": {input: 1, output: 4, cache_write: 1, cache_read: 0.1}
