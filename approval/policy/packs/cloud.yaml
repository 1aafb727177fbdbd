summary: Clouds, hosting, storage, secrets, backups, queues, DNS, payments, and HTTP requests that delete
unless: [--help, -h !-h=*, help, --dry-run, --dryrun]
programs:
  aws:
    valued: --profile --region --endpoint-url --endpoint --output --query --color --ca-bundle --cli-read-timeout --cli-connect-timeout
    switches: --dry-run --dryrun --delete --recursive --no-cli-pager --debug --no-verify-ssl --no-paginate --no-sign-request
    where: aws
    unless: ["* help $", "* * help $", --generate-cli-skeleton]
  gcloud:
    valued: --project --configuration --account --format --filter --zone --region
    switches: -q --quiet
    where: gcloud
    unless: [config, components, topic, auth, emulators, beta emulators, logging read, ... help $]
  gsutil:
    valued: -h -o -u -i -x
    switches: -m -q -r -R -d -n -f -c -C -e -a
    style: bundled
    where: gcloud
  bq:
    valued: --project_id --location --format --dataset_id
    where: gcloud
    unless: [--dry_run]
  az:
    valued: -n --name -g --resource-group --subscription -o --output --query
    where: azure
    unless: [extension, config, cache, alias, bicep, find, --what-if]
  rclone:
    valued: --config
    switches: -n --dry-run -v -P -q
    style: bundled
    unless: [-n]
  s3cmd|restic|borg|borgmatic:
    unless: [-n]
  vercel|vc|vercel@*:
    valued: -t --token -S --scope --cwd -A --local-config -e --env -b --build-env -m --meta --target
    switches: --prod --production -y --yes --prebuilt -f --force
  heroku|fly|flyctl:
    valued: -a --app
  wrangler|wrangler@*:
    valued: -e --env -c --config
    unless: [--local]
  supabase:
    unless: [--local]
  curl|curlie|wget|wget2|http|https|xh|xhs|invoke-restmethod|invoke-webrequest|irm|iwr:
    where: url
  # These act on a local stand-in for a cloud.
  awslocal|localstack|azlocal:
rules:
  - id: storage-sync
    match:
      - aws s3 sync --delete
      - gsutil rsync -d
      - gcloud ... storage rsync --delete-unmatched-destination-objects
      - azcopy sync --delete-destination
      - az storage blob sync
      - rclone sync|bisync
      - s3cmd sync --delete-removed
      - s5cmd|b2 sync --delete
      - mc|mcli mirror --remove
    unless: [rsync -n, --delete-destination=false]
    consequence:
      en: sync files, and delete those that only the destination has
      ru: синхронизировать файлы и удалить те, что есть только в месте назначения
    examples:
      ask: [aws s3 sync dist s3://www --delete, gsutil -m rsync -rd dist gs://www, "rclone sync dist remote:www"]
      pass: [aws s3 sync dist s3://www, gsutil rsync -dn dist gs://www, "rclone copy dist remote:www"]
  - id: storage-delete
    match:
      - aws s3 rm|rb
      - aws s3 mv s3://*
      - aws s3api delete-bucket|delete-object|delete-objects
      - gsutil rm|rb|del|delete|remove
      - gsutil mv gs://*
      - gcloud ... storage rm
      - gcloud ... storage mv gs://*
      - gcloud ... storage buckets delete
      - az storage remove
      - az storage ... delete|delete-batch
      - azcopy remove|rm
      - rclone delete|deletefile|purge|cleanup|dedupe|move|moveto
      - s3cmd|s4cmd|s5cmd|mc|mcli|ossutil rm|del|rb|mv
      - b2 rm|delete-*
      - b2 bucket|file delete
      - wrangler|wrangler@* r2 object|bucket delete
      - supabase storage rm
      - hdfs|hadoop dfs|fs -rm|-rmr|-expunge
    consequence:
      en: delete files from cloud storage
      ru: удалить файлы из облачного хранилища
    examples:
      ask: [aws s3 rm s3://backups --recursive, gsutil rm gs://backups/a, "rclone purge remote:old"]
      pass: [aws s3 ls s3://backups, aws s3 rm s3://backups/a --dryrun, "rclone -n purge remote:old"]
  - id: storage-expiry
    match:
      - aws s3api put-bucket-lifecycle*
      - aws s3api put-bucket-versioning --versioning-configuration=*Suspended*
      - aws logs put-retention-policy
      - aws ecr put-lifecycle-policy
      - gsutil lifecycle set
      - gsutil versioning set off
      - gsutil retention lock|clear
      - s3cmd expire|setlifecycle
      - mc|mcli ilm ... add|import
    consequence:
      en: change how long stored data is kept
      ru: изменить срок хранения данных
    examples:
      ask: [gsutil lifecycle set rules.json gs://backups]
      pass: [gsutil lifecycle get gs://backups]
  - id: backup-delete
    match:
      - restic|rustic forget|prune
      - restic|rustic key remove
      - restic rewrite --forget
      - borg|borgmatic delete|prune|compact|recreate|rdelete|repo-delete
      - velero delete
      - velero backup|schedule|restore|backup-location delete
      - kopia snapshot delete|expire
      - duplicity remove-*|cleanup --force
      - duplicacy prune
      - pgbackrest ... expire|stanza-delete
      - wal-g|barman delete
      - tarsnap -d|--nuke
      - aws backup delete-*
      - aws * delete-*snapshot|delete-*backup
      - gcloud ... backups|snapshots delete
      - heroku pg:backups:delete
    consequence:
      en: delete backups
      ru: удалить резервные копии
    examples:
      ask: [restic forget --keep-last 1, velero backup delete nightly]
      pass: [restic snapshots, borg prune -n --keep-daily 7 repo]
  - id: backup-restore
    match:
      - gcloud ... sql backups restore
      - gitlab-backup restore
      - gitlab-rake gitlab:backup:restore
      - aws rds backtrack-db-cluster
      - heroku pg:backups:restore|pg:copy|pg:push|pg:promote
      - wrangler|wrangler@* d1 time-travel restore
      - doctl compute droplet-action restore|rebuild
      - hcloud server rebuild
      - linode-cli|linode linodes rebuild|backup-restore
      - convex import --replace|--replace-all
    consequence:
      en: replace live data with a backup or a copy
      ru: заменить рабочие данные резервной или другой копией
    examples:
      ask: ["heroku pg:backups:restore b101 DATABASE_URL"]
      pass: ["heroku pg:backups:capture"]

  - id: access
    match:
      - aws iam attach-*|detach-*|put-*|add-*|set-*|update-*|deactivate-*|create-access-key|create-login-profile|create-policy-version|create-user|create-service-specific-credential
      - aws * authorize-*|revoke-*|add-permission|add-*-permission|create-grant|put-*-acl|put-*public-access-block|modify-snapshot-attribute|modify-image-attribute|modify-*-snapshot-attribute
      - aws * put-bucket-policy|put-key-policy|put-resource-policy|set-repository-policy|create-account-assignment|create-access-entry|associate-access-policy|attach-policy|detach-policy
      - aws s3|s3api --acl=public-*|authenticated-read
      - gcloud ... add-iam-policy-binding|remove-iam-policy-binding|set-iam-policy
      - gcloud ... service-accounts keys create
      - gcloud ... firewall-rules create|update
      - gcloud ... users set-password
      - gsutil iam|acl|defacl ch|set
      - bq add-iam-policy-binding|remove-iam-policy-binding|set-iam-policy
      - az role assignment|definition create|update
      - az ad ... create-for-rbac|reset|grant|admin-consent
      - az ad ... member|owner|permission add
      - az keyvault set-policy
      - az ... nsg rule create|update
      - az ... firewall-rule create|update
      - az vm open-port
      - az storage container set-permission
      - s3cmd setacl|setpolicy|delpolicy
      - mc|mcli anonymous|policy set|set-json
      - mc|mcli admin user|policy|group add|attach|set|rm|remove
      - vault|bao policy write|delete
      - vault|bao token create
      - op vault|group ... grant|revoke
      - heroku access:add|access:update|access:remove|members:add|members:set|members:remove|apps:transfer
      - vercel|vc|vercel@* teams invite
      - fly|flyctl orgs invite|remove
      - kafka-acls|kafka-acls.sh --add|--remove
      - rabbitmqctl set_permissions|set_user_tags|clear_permissions|change_password|delete_user
    consequence:
      en: grant or change access to cloud resources
      ru: выдать или изменить доступ к облачным ресурсам
    examples:
      ask: [aws iam create-access-key --user-name ci, az role assignment create --role Owner --assignee ci]
      pass: [aws iam list-users, gcloud projects get-iam-policy shop]
  - id: secret-delete
    match:
      - aws secretsmanager|kms delete-*|schedule-key-deletion|disable-key
      - aws ssm delete-parameter*
      - gcloud ... secrets|kms ... delete|destroy|disable
      - az keyvault ... delete|purge
      - vault|bao delete
      - vault|bao kv delete|destroy
      - vault|bao kv metadata delete
      - vault|bao secrets|auth|audit disable
      - vault|bao token|lease revoke
      - vault|bao namespace delete
      - op|bw|bws|doppler|infisical|chamber|berglas delete
      - op|bws|doppler|infisical !run|read|inject|export ... delete|rm|remove
      - doppler configs tokens revoke
      - vercel|vc|vercel@* env|secrets rm|remove
      - netlify|ntl|netlify-cli env:unset|env:delete|env:remove
      - fly|flyctl|supabase secrets unset
      - heroku config:unset|config:remove
      - railway variable|variables delete|rm
      - wrangler|wrangler@* secret delete
      - firebase|firebase-tools functions:secrets:destroy|functions:secrets:prune|functions:config:unset
    consequence:
      en: delete or revoke secrets, keys or settings that a service needs
      ru: удалить или отозвать секреты, ключи или настройки, нужные сервису
    examples:
      ask: [vault kv destroy -versions=1 secret/db, "heroku config:unset KEY"]
      pass: [vault kv get secret/db, op item list]
  - id: secret-change
    match:
      - aws secretsmanager put-secret-value|update-secret|rotate-secret
      - aws ssm put-parameter --overwrite
      - gcloud ... secrets versions add
      - az keyvault secret set
      - az ... keys renew|regenerate
      - az webapp|functionapp config appsettings set
      - vault|bao kv put|patch|rollback
      - vault|bao write !auth/*login*|transit/encrypt/*|transit/decrypt/*
      - vault|bao operator seal|rekey|rotate|step-down
      - op item edit
      - doppler|infisical secrets set|upload
      - chamber write|import
      - vercel|vc|vercel@* env add|update ... production
      - netlify|ntl|netlify-cli env:set|env:import|env:clone
      - fly|flyctl|supabase secrets set|import
      - heroku config:set|config:add|pg:credentials:rotate
      - railway variable|variables set
      - railway variables --set
      - wrangler|wrangler@* secret put|bulk
      - firebase|firebase-tools functions:secrets:set|functions:config:set
    consequence:
      en: overwrite secrets or settings of a live service
      ru: перезаписать секреты или настройки работающего сервиса
    examples:
      ask: [vault kv put secret/db password=x, fly secrets set KEY=1]
      pass: [fly secrets list, aws ssm get-parameter --name /db]
  - id: queue-delete
    match:
      - aws sqs purge-queue|delete-*
      - gcloud ... pubsub subscriptions seek
      - gcloud ... tasks queues purge
      - kafka-topics|kafka-topics.sh|kafka-consumer-groups|kafka-consumer-groups.sh --delete|--delete-offsets
      - kafka-consumer-groups|kafka-consumer-groups.sh --reset-offsets --execute
      - kafka-configs|kafka-configs.sh --alter
      - kafka-delete-records|kafka-delete-records.sh|kafka-streams-application-reset|kafka-streams-application-reset.sh --*
      - kafka-storage|kafka-storage.sh format
      - rpk topic|group|acl delete|trim-prefix|trim|seek
      - kafkactl|kaf|confluent ... delete|reset
      - rabbitmqctl purge_queue|delete_queue|delete_vhost|reset|force_reset|forget_cluster_node|stop_app|clear_policy
      - rabbitmqadmin delete|purge
      - rabbitmqadmin * delete|purge
      - nats stream|str|s|consumer|con|c|kv|object|obj rm|del|delete|purge|rmm
      - pulsar-admin * delete*|clear-backlog|truncate|unsubscribe
      - celery purge
      - rq empty
      - temporal workflow terminate|delete|cancel|reset
      - temporal ... delete
    consequence:
      en: delete a queue, or discard the messages or jobs in it
      ru: удалить очередь или сбросить её сообщения и задания
    examples:
      ask: [rabbitmqctl purge_queue orders, kafka-topics.sh --delete --topic orders]
      pass: [rabbitmqctl list_queues, kafka-topics.sh --list]
  - id: dns
    match:
      - aws route53 change-resource-record-sets|delete-*
      - aws route53domains transfer-*|update-domain-nameservers|disable-*
      - gcloud ... dns ... delete|update|import|execute
      - az network dns|private-dns ... delete|remove-record|update
      - cli53 delete|rrdelete|rrpurge|import
      - dnscontrol push
      - octodns-sync --doit
      - flarectl dns|d|zone|z delete|update|create-or-update
      - doctl compute domain ... delete|rm|update
      - vercel|vc|vercel@* dns|domains|alias rm|remove|move
      - heroku domains:remove|domains:clear
      - nsupdate
    consequence:
      en: change or delete DNS records
      ru: изменить или удалить записи DNS
    examples:
      ask: [dnscontrol push, cli53 rrdelete example.com www A]
      pass: [dnscontrol preview, aws route53 list-hosted-zones]
  - id: payment
    match:
      - stripe refunds|payouts|transfers|charges|payment_intents create|capture|confirm --live
      - stripe post --live
      - stripe * cancel|void_invoice|pay|update --live
      - stripe * create|cancel|capture|confirm --api-key=sk_live*|rk_live*
      - stripe refunds|payouts|transfers create
      - stripe subscriptions cancel
    unless: [--api-key=sk_test*|rk_test*]
    consequence:
      en: move money, or change what a customer pays
      ru: перевести деньги или изменить платежи клиента
    examples:
      ask: [stripe refunds create --charge ch_1 --live]
      pass: [stripe refunds list --live, stripe trigger payment_intent.succeeded]
  - id: feature-flag
    match:
      - ldcli flags toggle-on|toggle-off|update|archive|delete
      - unleash|flagsmith|flipt|configcat ... delete|archive|toggle|rm
    consequence:
      en: switch or delete a feature flag
      ru: переключить или удалить флаг функции
    examples:
      ask: [ldcli flags toggle-off --flag basket]
      pass: [ldcli flags list]

  - id: hosted-data-delete
    match:
      - aws rds|dynamodb|redshift|docdb|neptune|elasticache|opensearch|es delete-*
      - gcloud ... sql|spanner|firestore|bigtable|redis|alloydb ... delete|bulk-delete
      - bq rm|truncate
      - bq load --replace
      - cbt deletetable|deleteallrows|deleteinstance|deletefamily
      - heroku pg:reset|addons:destroy|addons:remove
      - fly|flyctl volumes|volume|vol|postgres|pg|mpg|redis|storage destroy|delete|rm
      - railway volume delete|remove|rm
      - wrangler|wrangler@* d1|kv|kv:*|vectorize|queues|hyperdrive ... delete|purge|delete-vectors
      - firebase|firebase-tools firestore:delete|firestore:bulkdelete|firestore:*:delete|database:remove|database:set
      - neon|neonctl|pscale|turso|atlas|upstash|xata * ... delete|destroy|reset|rm
      - algolia indices|index|objects|rules|synonyms clear|delete
      - meilisearch*|typesense*|opensearch-cli ... delete|delete-all
      - splunk clean|remove
      - supabase stop --no-backup
      - curator|curator_cli ... delete_indices|delete-indices|delete_snapshots
      - consul ... delete|deregister|restore|force-leave
    consequence:
      en: delete a hosted database, volume or search index, or the data in it
      ru: удалить облачную базу данных, том или поисковый индекс либо данные в них
    examples:
      ask: [aws dynamodb delete-table --table-name orders, "heroku pg:reset", wrangler d1 delete shop]
      pass: [aws dynamodb list-tables, wrangler kv key delete a --local]
  - id: delete
    match:
      - aws * delete|delete-*|batch-delete-*|admin-delete-*|admin-remove-*|force-delete-*|terminate-*|deregister-*|remove-*|purge-*|release-*|destroy-*|close-account|leave-organization
      - gcloud ... delete|destroy|purge
      - az ... delete|delete-*|purge|remove
      - az ... deployment ... create --mode=complete
      - az rest -m|--method=delete
      - az acr run --cmd=*purge*
      - remove-az*|remove-ec2*|remove-s3*|remove-rds*|remove-iam* !-WhatIf
      - doctl|hcloud|linode-cli|linode|vultr-cli|scw|civo|exo|oci|ibmcloud|openstack|yc|aliyun|upctl|databricks ... delete|delete-*|*-delete|destroy|terminate|rm|remove|purge
      - vercel|vc|vercel@* remove|rm
      - vercel|vc|vercel@* * ... remove|rm|del|delete
      - netlify|ntl|netlify-cli *:delete
      - netlify|ntl|netlify-cli api delete*
      - fly|flyctl destroy|destroy-*
      - fly|flyctl !ssh|console|logs|status|proxy|sftp ... destroy|delete|remove|rm
      - fly|flyctl ips release
      - heroku destroy|*:destroy|*:delete|*:remove
      - railway delete|down|rm|remove
      - railway !run|shell|ssh ... delete|remove|rm
      - wrangler|wrangler@* delete
      - wrangler|wrangler@* * ... delete
      - firebase|firebase-tools *:delete|*:destroy|ext:uninstall
      - supabase projects|functions|branches|domains|sso|vanity-subdomains delete|remove
      - kamal remove
      - kamal app|accessory|proxy remove
      - dokku *:destroy
      - cf delete|delete-*|purge-*
      - surge teardown
      - render|koyeb|modal|eas|eas-cli|shopify|fastly|akamai|cloudflared|twilio|auth0|sanity|contentful ... delete|*:delete|*:remove|destroy
      - stripe delete
      - stripe * ... delete
      - ldcli|sentry-cli|dog|datadog-ci|grafanactl|newrelic|pd|promtool|mimirtool ... delete|delete-*|remove
    unless: [config, configure, context, auth, plugin, plugins, "plugins:*", --api-key=sk_test*]
    consequence:
      en: delete resources from a cloud or a hosted service
      ru: удалить ресурсы в облаке или во внешнем сервисе
    examples:
      ask: [aws ec2 terminate-instances --instance-ids i-1, gcloud projects delete shop, az group delete -n shop, fly apps destroy shop]
      pass: [aws ec2 terminate-instances help, gcloud config configurations delete old, az vm show -n delete]
  - id: stop
    match:
      - aws * stop-instances|stop-db-*|stop-task|stop-logging|reboot-*|failover-*|disable-*|detach-*|disassociate-*|suspend-*|cancel-spot-*
      - aws ecs update-service --desired-count=0
      - aws autoscaling --desired-capacity=0
      - gcloud ... instances stop|reset|suspend|restart|failover
      - gcloud ... services|service-accounts disable
      - gcloud ... billing projects unlink
      - gcloud ... clusters resize
      - az ... stop|deallocate|restart|reimage|failover
      - doctl compute droplet-action power-off|power-cycle|shutdown|reboot
      - hcloud server poweroff|shutdown|reboot|reset
      - linode-cli|linode linodes shutdown|reboot
      - fly|flyctl machine|machines|m stop|kill
      - fly|flyctl scale count 0
      - heroku ps:stop|ps:kill|maintenance:on
      - heroku ps:scale|scale ... *=0
      - firebase|firebase-tools hosting:disable
      - kamal app stop
      - modal app stop
    consequence:
      en: stop or switch off a running server or service
      ru: остановить или отключить работающий сервер или сервис
    examples:
      ask: [aws ec2 stop-instances --instance-ids i-1, az vm deallocate -n web]
      pass: [aws ec2 start-instances --instance-ids i-1, "heroku ps"]
  - id: cache-purge
    match:
      - fastly purge --all
      - akamai purge
      - flarectl zone purge
    consequence:
      en: empty a CDN's cache
      ru: очистить кэш CDN
    examples:
      ask: [fastly purge --all]
      pass: [fastly service list]
  - id: deploy
    match:
      - aws cloudformation deploy|update-stack*|execute-change-set
      - aws lambda update-function-code|update-function-configuration|update-alias
      - aws ecs update-service
      - aws rds modify-db-instance|modify-db-cluster
      - aws deploy create-deployment
      - aws elasticbeanstalk update-environment|rebuild-environment
      - gcloud ... run|app|functions ... deploy|update-traffic|set-traffic|replace
      - az deployment|stack * create
      - az webapp|functionapp|containerapp up|deploy
      - az webapp|functionapp deployment ... config-zip|swap
      - func azure functionapp publish
      - vercel|vc|vercel@* --prod|--production
      - vercel|vc|vercel@* --target=production
      - vercel|vc|vercel@* promote|rollback
      - netlify|ntl|netlify-cli deploy -p|--prod|--prod-if-unlocked
      - fly|flyctl|kamal|convex deploy|redeploy|rollback
      - heroku rollback|releases:rollback|container:release|pipelines:promote
      - railway up|redeploy
      - wrangler|wrangler@* deploy|publish|rollback
      - wrangler|wrangler@* pages|versions|deployments deploy|publish|rollback
      - firebase|firebase-tools deploy|hosting:clone
      - supabase functions deploy
      - supabase db|config push
      - cap production deploy*
      - cf push
      - render deploys create
      - doctl apps create-deployment|update
      - fastly compute deploy|publish
      - fastly service-version activate
      - shopify theme publish
      - shopify app deploy
    unless: [build, ls|list, pull, dev, logs, env, --build-only, rollback|promote status]
    consequence:
      en: deploy to a live service
      ru: развернуть изменения в работающем сервисе
    examples:
      ask: [vercel --prod, fly deploy, gcloud run deploy shop]
      pass: [vercel, vercel build --prod, netlify deploy, wrangler deploy --dry-run]

  - id: http-delete
    match:
      - curl|curlie -X|--request=DELETE
      - curlie ... delete
    style: bundled
    valued: -X --request --url -H --header -d --data --data-raw --data-binary --data-urlencode --json -F --form -u --user -o --output -w --write-out -A --user-agent -e --referer -b --cookie -c --cookie-jar -D --dump-header -m --max-time --connect-timeout --retry -E --cert --key --cacert --oauth2-bearer -T -x -K
    switches: -s -S -f -L -k -i -v -g --silent --show-error --fail --location --insecure --include --verbose
    consequence:
      en: delete something on another machine with an HTTP request
      ru: удалить что-то на другой машине HTTP-запросом
    examples:
      ask: ["curl https://api.example.com/orders/1 -sXDELETE", 'curl -X DELETE "$API/orders/1"']
      pass: ["curl -X DELETE http://localhost:3000/orders/1", 'curl "$API/orders"']
  - id: http-client-delete
    match:
      - http|https|xh|xhs ... delete
      - wget|wget2 --method=DELETE
      - invoke-restmethod|invoke-webrequest|irm|iwr -Method|-Me|-Met|-CustomMethod=DELETE
    valued: -a --auth --session --header -O --output-document --method -Method -Headers -Body -ContentType -Uri
    unless: [--offline]
    consequence:
      en: delete something on another machine with an HTTP request
      ru: удалить что-то на другой машине HTTP-запросом
    examples:
      ask: [http DELETE api.example.com/orders/1, "wget --method=DELETE https://api.example.com/orders/1"]
      pass: ["http DELETE :3000/orders/1", http api.example.com/orders/1]
  # Headers and bodies are matched as words, so that one which is only a variable matches nothing.
  - id: http-post-delete
    match:
      - curl|curlie|wget|http|https|xh|xhs ... *X-HTTP-Method*:*DELETE|_method=DELETE*
      - curl|curlie|http|https|xh|xhs ... */_delete_by_query*|*/documents/delete*|*/purge_cache|*/delete_series*
      - curl|curlie|http|https|xh|xhs ... *mutation*{*delete*(*|*mutation*{*destroy*(*|*mutation*{*remove*(*
      - curl|curlie -X|--request=POST ... http*/delete|http*/destroy|http*/purge|http*/_close|http*/refunds
    consequence:
      en: send another machine a request that deletes or cannot be taken back
      ru: отправить другой машине запрос, который удаляет данные или не может быть отменён
    examples:
      ask: ["curl -X POST https://search.example.com/orders/_delete_by_query -d '{}'"]
      pass: ['curl -X POST https://api.example.com/orders -H "$AUTH" -d "$BODY"']
