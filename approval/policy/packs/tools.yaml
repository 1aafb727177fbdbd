summary: Tools of MCP servers that delete, merge, push, publish, pay, cancel, send or grant access
unless:
  # A tool that reads, with or without a product's name in front: get_merge_status, slack_list_deleted.
  - get|list|search|read|fetch|find|describe|show|view|retrieve|lookup|count|check|is|can|preview|validate|explain|estimate|simulate|download|watch|wait
  - "!delete|remove|destroy|drop|purge|wipe|clear|truncate|cancel|send|publish|share|revoke|grant|pay|refund|merge|push|deploy get|list|search|read|fetch|find|describe|retrieve"
  - ... dry run
  - ... dryrun|docs|documentation|help
  # A browser's page, an editor or a debugger: browser_drop, remove_breakpoint.
  - browser|playwright|puppeteer
  - ... drag|breakpoint|breakpoints|cookie|cookies|console|highlight|highlights|selection
rules:
  - id: sql-drop
    mcp:
      - ... sql|query|queries|execute|exec|run|statement|statements|transaction|migration|migrate|ddl|dml|cypher|eval
    sql: drop
    consequence:
      en: drop a table or another part of a database
      ru: удалить таблицу или другую часть базы данных
    examples:
      ask:
        - 'mcp__postgres__execute_sql {"sql": "DROP TABLE orders"}'
        - 'mcp__supabase__apply_migration {"name": "tidy", "query": "alter table orders drop column note"}'
      pass:
        - 'mcp__postgres__query {"sql": "SELECT * FROM deleted_orders -- DROP TABLE orders"}'
        - 'mcp__brave__web_search {"query": "drop table postgres"}'
        - 'mcp__context7__query-docs {"query": "drop table orders"}'
  - id: sql-delete
    mcp:
      - ... sql|query|queries|execute|exec|run|statement|statements|transaction|migration|migrate|ddl|dml|cypher|eval
    sql: delete-all|delete-many
    consequence:
      en: delete rows from a database
      ru: удалить строки из базы данных
    examples:
      ask:
        - 'mcp__sqlite__write_query {"query": "DELETE FROM users"}'
        - 'mcp_mysql_mysql_query {"sql": "truncate table sessions"}'
  - id: sql-update
    mcp:
      - ... sql|query|queries|execute|exec|run|statement|statements|transaction|migration|migrate|ddl|dml|cypher|eval
    sql: update-all|update-many
    consequence:
      en: overwrite rows in a database
      ru: перезаписать строки в базе данных
    examples:
      ask:
        - 'mcp__neon__run_sql {"params": {"sql": "UPDATE users SET admin = true"}}'
  - id: sql-access
    mcp:
      - ... sql|query|queries|execute|exec|run|statement|statements|transaction|migration|migrate|ddl|dml|cypher|eval
    sql: access|admin
    consequence:
      en: change a database's access rights or settings
      ru: изменить права доступа или настройки базы данных
    examples:
      ask:
        - 'mcp__postgres__execute_sql {"sql": "GRANT ALL ON orders TO public"}'
  - id: delete
    mcp:
      - ... delete|del|destroy|drop|purge|wipe|erase|nuke|truncate|terminate|teardown|remove|rm|rmdir|unlink|uninstall|prune|expunge|flushall|flushdb
      - ... empty trash|bucket|bin
      - ... clear|flush|reset database|db|table|collection|queue|index|branch|data|all|sheet|values
    unless:
      - ... remove label|labels|reaction|reactions|assignee|assignees|reviewer|reviewers|watcher|tag|tags|background|import|imports|unused|filter|sub
      - ... label|labels|reaction|reactions remove
      - ... delete lines|line|text|symbol|pending|draft
      - ... terminate process|session|terminal
      - force terminate $
      - drop down
      - ... select drop
    consequence:
      en: delete something through a connected service
      ru: удалить что-то через подключённый сервис
    examples:
      ask:
        - mcp__github__delete_repository
        - mcp__cloudflare__r2_bucket_delete
        - mcp__dns__deleteDNSRecord
        - mcp__mongodb__drop-collection
        - mcp__algolia__delete_search_index
        - mcp__plugin_tools_jira__DeleteIssue
        - mcp_cloud_run_delete_service
        - MCP:remove_member
        - mcp__supabase__reset_branch
      pass:
        - mcp__github__list_deleted_branches
        - mcp__delete__list_items
        - mcp__s3__get_delete_markers
        - mcp__playwright__browser_drop
        - mcp__ui__drag_and_drop
        - mcp__github__remove_label
        - mcp__debugger__remove_breakpoint
        - 'mcp__linear__create_issue {"title": "Drop the old table"}'
  - id: delete-by-input
    mcp: "*"
    input:
      method|http_method|httpmethod|action|operation|op|verb|*.method|*.action|*.operation: delete|delete_*|delete-*|destroy|drop|drop_*|purge|truncate
    unless:
      - ... review|keyboard|key|press|edit|editor
    consequence:
      en: delete something through a connected service
      ru: удалить что-то через подключённый сервис
    examples:
      ask:
        - 'mcp__http__request {"method": "DELETE", "url": "https://api.example.com/customers/17"}'
        - 'mcp__ops__manage_bucket {"action": "delete", "name": "media"}'
      pass:
        - 'mcp__http__request {"method": "GET", "url": "https://api.example.com/delete"}'
  - id: merge
    mcp:
      - ... merge $
      - ... merge !request|requests|cells|conflict|conflicts|base|status|pdf|pdfs
      - ... accept merge request
      - ... automerge
    consequence:
      en: merge changes through a connected service
      ru: выполнить слияние через подключённый сервис
    examples:
      ask: [mcp__github__merge_pull_request, mcp__gitlab__merge_merge_request, mcp__gitlab__accept_merge_request, mcp__bitbucket__mergePullRequest]
      pass: [mcp__gitlab__create_merge_request, mcp__gitlab__get_merge_request_diffs, mcp__github__list_pull_requests, mcp__sheets__merge_cells]
  - id: pay
    mcp:
      - ... pay|refund|payout|purchase|buy|withdraw
      - charge
      - ... create|make|send|capture|confirm|issue|submit|initiate|execute|process ... payment|charge|transfer|refunds|payouts|subscription
      - ... transfer|send funds|money|token|tokens
      - ... place|submit ... order|trade
      - ... finalize invoice
    unless:
      - ... payment link|method
    consequence:
      en: pay or refund money
      ru: заплатить или вернуть деньги
    examples:
      ask: [mcp__stripe__create_refund, mcp__paypal__pay_order, mcp__stripe__create_payment_intent, mcp__bank__transferFunds, mcp__broker__place_stock_order]
      pass: [mcp__stripe__list_payment_intents, mcp__stripe__retrieve_refund, mcp__stripe__create_payment_link, mcp__stripe__create_customer]
  - id: cancel
    mcp:
      - ... cancel|void|deactivate|suspend|ban
    unless:
      - ... cancel query|search|task|download|timer|crawl
    consequence:
      en: cancel something through a connected service
      ru: отменить что-то через подключённый сервис
    examples:
      ask: [mcp__stripe__cancel_subscription, mcp__shop__orders_cancel, mcp__okta__deactivate_user]
      pass: [mcp__shop__list_cancelled_orders, mcp__bigquery__cancel_query]
  - id: send
    mcp:
      - ... send|resend|broadcast|sendmail
      - ... post ... message|tweet|status|update
      - ... reply|forward ... email|mail|message|thread|tweet|all
      - ... create tweet
      - ... conversations add message
    unless:
      - ... send keys|key|keystrokes|input|signal|command|request $
    consequence:
      en: send a message
      ru: отправить сообщение
    examples:
      ask: [mcp__gmail__send_email, mcp__slack__slack_post_message, mcp__slack__chat_postMessage, mcp__slack__slack_reply_to_thread, mcp__twilio__SendSMS, mcp__app__send_push_notification]
      pass: [mcp__gmail__draft_email, mcp__gmail__search_emails, mcp__tmux__send_keys, mcp__github__add_issue_comment, mcp__notion__API-post-search]
  - id: push
    mcp:
      - ... push
      - ... create or update file
    unless:
      - ... stash|list|array
    consequence:
      en: push changes to a remote repository
      ru: отправить изменения в удалённый репозиторий
    examples:
      ask: [mcp__github__push_files, mcp__git__git_push, mcp__github__create_or_update_file]
      pass: [mcp__git__git_stash_push, mcp__github__create_branch]
  - id: publish
    mcp:
      - ... publish|unpublish|deploy|redeploy|rollback
      - ... create release|deployment
      - ... run|trigger|dispatch workflow|pipeline
      - ... kubectl|terraform|helm apply|scale|upgrade|drain
    unless:
      - ... status|logs|log|history|info|transaction
    consequence:
      en: publish or deploy through a connected service
      ru: опубликовать или развернуть что-то через подключённый сервис
    examples:
      ask: [mcp__vercel__deploy_to_vercel, mcp__cms__publishEntry, mcp__github__create_release, mcp__github__run_workflow, mcp__kubernetes__kubectl_apply]
      pass: [mcp__vercel__list_deployments, mcp__netlify__deploy_status, mcp__github__get_latest_release]
  - id: access
    mcp:
      - ... grant|revoke|share|invite
      - ... add collaborator|collaborators|permission|permissions
      - ... transfer repo|repository|ownership
      - ... rotate|set|put ... secret
    consequence:
      en: change who has access to something
      ru: изменить доступ к чему-либо
    examples:
      ask: [mcp__drive__share_file, mcp__github__add_collaborator, mcp__vault__revokeToken]
      pass: [mcp__drive__list_shared_files]
  # This rule matches no words. The MCP proxy applies it, from the server's own list of tools, if no rule above matches.
  - id: destructive-hint
    consequence:
      en: use a tool that its server marks as destructive
      ru: вызвать инструмент, который его сервер помечает как разрушительный
