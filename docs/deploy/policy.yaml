# The policy that docker-compose.yml mounts until POLICY_DIR names a folder with your own.
# Check an edit with `assent policy check`.

people: # give each an account with `assent enroll PERSON`
  developer: {name: Developer}
  manager: {name: Manager}

clients: # give each a secret with `assent client add`
  agent:
    owner: developer
    actions: [deploy]

actions:
  deploy:
    slots:
      service: {type: string, max_length: 64, required: true}
      environment: {type: enum, values: [staging, production], required: true}
    wordings:
      en: ["Deploy {service} to {environment}?"]
    ttl: 30m
    steps:
      - name: developer
        approvers: [requester]
      - name: manager
        approvers: [manager]
        when:
          environment: {in: [production]}
