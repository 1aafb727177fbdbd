summary: Database clients, their admin and restore tools, and the reset commands of migration tools
unless: [--help, --dry-run]
programs:
  dropdb|dropuser|createuser|pg_restore|pgbench:
    valued: -h -p -U -d -f -j -n -t -L -F --host --port --username --dbname --file
    style: bundled
    unless: [-V|--version]
  mysqladmin|mariadb-admin:
    valued: -h -u -P -S --host --user --port --socket
  bq:
    unless: [--dry_run]
  artisan|php:
    unless: [--pretend, -h]
  rails|rake:
    unless: [-T|--tasks|-D|--describe|-n|-h]
rules:
  # gate/rule/database_client.go says how each of these clients is given its statements. What cannot be
  # read may be a statement of any kind, so this rule comes first, and gives way to one that is certain.
  - id: unreadable
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: unknown
    where: database
    consequence:
      en: run statements on a database that cannot be read in advance
      ru: выполнить в базе данных команды, которые нельзя прочитать заранее
    examples:
      ask: ['psql shop -c "$SQL"', gunzip -c dump.sql.gz | mysql shop, psql shop -f missing.sql]
      pass: [psql shop -f scripts/report.sql, 'psql shop -c "SELECT * FROM orders WHERE id = $ID"', psql shop]
  - id: drop
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: drop
    where: database
    consequence:
      en: drop a database, a table or another part of one
      ru: удалить базу данных, таблицу или другую её часть
    examples:
      ask: [psql shop -c 'DROP TABLE orders', mysql shop < scripts/reset.sql, mongosh shop --eval 'db.orders.drop()']
      pass: [psql shop -c "SELECT 'DROP TABLE orders'", "sqlite3 :memory: 'DROP TABLE orders'"]
  - id: delete-all
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: delete-all
    where: database
    consequence:
      en: delete every record of a table or a database
      ru: удалить все записи таблицы или базы данных
    examples:
      ask: [psql shop -c 'DELETE FROM users WHERE 1=1', mysql -e 'TRUNCATE sessions' shop, redis-cli FLUSHALL]
      pass: [psql shop -c 'EXPLAIN DELETE FROM users', psql shop -c 'BEGIN; DELETE FROM users; ROLLBACK', redis-cli GET flushall]
  - id: update-all
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: update-all
    where: database
    consequence:
      en: overwrite values in every record of a table
      ru: перезаписать значения во всех записях таблицы
    examples:
      ask: [psql shop -c 'UPDATE users SET admin = true']
      pass: [psql shop -c 'SELECT * FROM users FOR UPDATE']
  - id: delete-many
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: delete-many
    where: database
    consequence:
      en: delete all records that fit a condition
      ru: удалить все записи, подходящие под условие
    examples:
      ask: [psql shop -c 'DELETE FROM orders WHERE total < 100', redis-cli --scan | xargs redis-cli DEL]
      pass: [psql shop -c 'DELETE FROM orders WHERE id = 17', redis-cli DEL basket:17]
  - id: update-many
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: update-many
    where: database
    consequence:
      en: overwrite values in all records that fit a condition
      ru: перезаписать значения во всех записях, подходящих под условие
    examples:
      ask: [psql shop -c 'UPDATE orders SET total = 0 WHERE total < 100']
      pass: [psql shop -c 'UPDATE orders SET total = 0 WHERE id = 17']
  - id: access
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: access
    where: database
    consequence:
      en: change who has access to a database
      ru: изменить права доступа к базе данных
    examples:
      ask: [psql shop -c 'GRANT ALL ON orders TO PUBLIC', redis-cli ACL DELUSER shop]
      pass: [mysql -e 'SHOW GRANTS']
  - id: server
    match:
      - psql|pgcli|ysqlsh|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|sqlcipher|litecli|sqlite-utils|duckdb|mongosh|mongo|redis-cli|valkey-cli|keydb-cli|iredis
      - sqlcmd|osql|invoke-sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|ycqlsh|snowsql|usql|trino|presto|spark-sql|hive|beeline|influx
      - cockroach|snow|bq|wrangler|turso|pscale|heroku|prisma|supabase|aws|gcloud ... sql|query|execute*|shell|pg:psql|start-query-execution
    sql: admin
    where: database
    consequence:
      en: stop or reconfigure a database server
      ru: остановить или перенастроить сервер базы данных
    examples:
      ask: [redis-cli SHUTDOWN NOSAVE, mysql -e 'RESET MASTER']
      pass: [redis-cli CONFIG GET maxmemory]

  - id: drop-tool
    match:
      - dropdb *
      - pg_dropcluster *
      - mysqladmin|mariadb-admin ... drop
      - sqlite-utils drop-table|drop-view
      - mongofiles ... delete|delete_id
      - influx delete
      - influx bucket|org delete
      - etcdctl del --prefix|--from-key
      - nodetool truncatehints|clearsnapshot
      - neo4j-admin database import --overwrite-destination
      - vacuumlo * !-n
    where: database
    consequence:
      en: delete a database, or data in one
      ru: удалить базу данных или данные в ней
    examples:
      ask: [dropdb shop, mysqladmin -u root -f drop shop, etcdctl del --prefix /]
      pass: [dropdb --help, mysqladmin -u root status, docker exec db dropdb shop_test]
  - id: restore
    match:
      - pg_restore -c|--clean -d|--dbname=*
      - pgbench -i|--initialize
      - mongorestore|mongoimport --drop !--dryRun
      - mysqlimport|mariadb-import -d|--delete
      - mariabackup|mariadb-backup|xtrabackup --copy-back|--move-back
      - myloader -o|--overwrite-tables
      - pgbackrest ... restore
      - influx restore --full
      - neo4j-admin database load|restore --overwrite-destination
      - bq query --replace
    where: database
    consequence:
      en: replace what a database contains
      ru: заменить содержимое базы данных
    examples:
      ask: [pg_restore --clean -d shop shop.dump, mongorestore --drop dump/]
      pass: [pg_restore --list shop.dump, pg_restore --clean -f - shop.dump, mongorestore dump/]
  - id: user-tool
    match:
      - dropuser *
      - createuser *
      - mysqladmin|mariadb-admin ... password
      - etcdctl user|role add|delete|grant-*|revoke-*|passwd
      - etcdctl auth disable
      - influx user|auth create|delete|password
    where: database
    consequence:
      en: change who has access to a database
      ru: изменить права доступа к базе данных
    examples:
      ask: [dropuser shop, createuser --superuser shop]
      pass: [dropuser --version, etcdctl user list]
  - id: server-tool
    match:
      - mysqladmin|mariadb-admin ... shutdown|stop-slave|stop-replica
      - pg_resetwal|pg_resetxlog|pg_rewind !-n !-V|--version
      - pg_ctl promote
      - patronictl failover|switchover|remove|reinit
      - mongod --shutdown|--repair
      - redis-cli|valkey-cli --cluster=del-node|reshard|fix
      - redis-cli|valkey-cli --cluster=call ... flushall|flushdb
      - etcdctl member remove
      - nodetool decommission|removenode|assassinate|drain|stopdaemon
      - cockroach node decommission|drain
    where: database
    consequence:
      en: stop or reconfigure a database server
      ru: остановить или перенастроить сервер базы данных
    examples:
      ask: [mysqladmin shutdown, pg_resetwal -f /var/lib/postgresql/data]
      pass: [pg_resetwal -n /var/lib/postgresql/data, nodetool status]

  - id: reset
    match:
      - prisma migrate reset
      - prisma db push --force-reset|--accept-data-loss
      - drizzle-kit push* --force
      - sequelize|sequelize-cli db:drop
      - typeorm* schema:drop
      - mikro-orm* schema:drop|schema:fresh -r|--run
      - mikro-orm* migration:fresh
      - rails|rake ... db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:structure:load|db:migrate:reset|db:seed:replant
      - django-admin*|manage.py flush|reset_db|reset_schema
      - python*|py *manage.py|django flush|reset_db|reset_schema
      - python*|py -m=django flush
      - artisan|ace migrate:fresh|migrate:refresh|migrate:reset|db:wipe|migration:fresh|migration:refresh|migration:reset|db:truncate
      - php|sail|node artisan|*/artisan|ace migrate:fresh|migrate:refresh|migrate:reset|db:wipe|migration:fresh|migration:refresh|migration:reset|db:truncate
      - console|php|symfony ... doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d -f|--force
      - console|php|symfony ... doctrine:fixtures:load|d:f:l !--append
      - mix ... ecto.drop|ecto.reset|ash.reset|ash_postgres.drop
      - flyway ... clean
      - liquibase ... drop-all|dropAll
      - mvn|mvnw|gradle|gradlew ... flyway:clean|*flywayClean|liquibase:dropAll
      - dotnet ef database drop
      - dotnet-ef|sqlx|diesel database|db drop|reset
      - cargo sqlx database|db drop|reset
      - sea-orm-cli migrate fresh|refresh|reset
      - dbmate|migrate|goose ... drop|reset
      - soda drop|reset
      - atlas schema clean
      - supabase db reset
      - wp db reset|drop|clean|import
      - wp site empty
      - drush sql:drop|sql-drop|site:install|si|sql:sync|sql-sync
    where: database
    consequence:
      en: wipe the project's database
      ru: стереть базу данных проекта
    examples:
      ask: [npx prisma migrate reset --force, bin/rails db:drop, python manage.py flush --noinput, php artisan migrate:fresh]
      pass: [npx prisma migrate dev, RAILS_ENV=test bin/rails db:reset, python manage.py migrate, php artisan migrate]
  - id: roll-back
    match:
      - rails|rake ... db:rollback*|db:migrate:down*|db:migrate:redo*
      - rails|rake db:migrate ... VERSION=0
      - django-admin*|manage.py migrate * zero !--fake !--plan
      - python*|py *manage.py migrate * zero !--fake !--plan
      - alembic downgrade !--sql
      - python*|py -m=alembic downgrade !--sql
      - flask db downgrade !--sql
      - aerich downgrade
      - knex migrate:rollback|migrate:down
      - sequelize|sequelize-cli db:migrate:undo*|db:seed:undo*
      - typeorm*|mikro-orm* migration:revert|migration:down
      - node-pg-migrate|db-migrate|migrate-mongo|sql-migrate down|redo|reset
      - artisan|ace migrate:rollback|migration:rollback
      - php|sail|node artisan|*/artisan|ace migrate:rollback|migration:rollback
      - phinx|yoyo rollback
      - mix ... ecto.rollback
      - flyway ... undo
      - liquibase ... rollback|rollback-count|rollbackCount|rollback-to-date|rollbackToDate
      - dotnet ef database update 0
      - sqlx|diesel migrate|migration revert|redo
      - sea-orm-cli|atlas|soda|supabase migrate|migration down
      - dbmate|migrate|goose ... down|down-to|rollback|redo
      - sqitch revert|rebase
    where: database
    consequence:
      en: roll back migrations, and lose the data in what they created
      ru: откатить миграции и потерять данные в том, что они создали
    examples:
      ask: [alembic downgrade base, npx knex migrate:rollback --all, python manage.py migrate shop zero]
      pass: [alembic upgrade head, alembic downgrade head:base --sql, php artisan migrate:rollback --pretend]
