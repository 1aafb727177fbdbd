# Paste this at https://api.slack.com/apps, under Create New App, From a manifest. See docs/operations/slack.md.
display_information:
  name: Assent
  description: Holds an AI agent's action until the right people approve it.
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Assent
    always_online: true
  slash_commands:
    - command: /assent
      description: See what waits for you, or open a link
      usage_hint: pending | grants | away 3d | back | breakglass | web | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write # cards and toasts
      - commands # /assent
      - im:history # notes, which are direct messages to the app
      - im:write # the first direct card
      - users:read # on Enterprise Grid, telling the organisation's members from outsiders
settings:
  event_subscriptions:
    bot_events:
      - message.im
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
