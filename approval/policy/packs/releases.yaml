summary: Publishing packages and images; merges, releases, secrets, workflows and settings on GitHub, GitLab and CI services
unless: [--help, -h !-h=*, help, --dry-run, --dryrun]
programs:
  npm|pnpm|yarn|bun:
    valued: -w --workspace -F --filter -C --dir --prefix --cwd --registry --tag --access --otp
    switches: --dry-run -r --recursive --workspaces
    unless: ["--registry=http://localhost:*|http://127.0.0.1:*"]
  gh|glab:
    valued: -R --repo --hostname -X --method -H --header -q --jq
    style: bundled
rules:
  - id: merge
    match:
      - gh pr merge
      - glab mr merge|accept
      - gh|glab api ... *pulls/*/merge|*merge_requests/*/merge -X|--method=PUT
      - gh api ... *repos/*/merges -f|-F|--field|--raw-field|--input
      - gh|glab api graphql ... *mutation*mergePullRequest*|*mutation*enablePullRequestAutoMerge*|*mutation*enqueuePullRequest*|*mutation*mergeBranch*|*mutation*mergeRequestAccept*
      - curl ... */pulls/*/merge|*/merge_requests/*/merge -X|--request=PUT|POST
      - tea pr|pull|pulls merge|m
      - az repos pr update --status=completed
      - gt merge
    unless: [--disable-auto]
    slots: {action: merge a pull request}
    consequence:
      en: merge a pull request
      ru: влить пул-реквест
    examples:
      ask: [gh pr merge 42 --squash, glab mr merge 42, gh api -X PUT repos/example/shop/pulls/42/merge]
      pass: [gh pr view 42, gh pr merge 42 --disable-auto, gh api repos/example/shop/pulls/42/merge]

  - id: unpublish
    match:
      - npm|pnpm unpublish|deprecate
      - cargo|gem yank
      - cargo +* yank
      - dotnet nuget delete
      - nuget delete
      - mix hex.retire
      - mix hex.publish --revert
      - pod trunk delete|deprecate
      - vsce|ovsx unpublish
      - conan remove -r|--remote
      - anaconda remove
      - jf|jfrog rt del|delete
      - cloudsmith delete|rm
    consequence:
      en: withdraw a published package that others may depend on
      ru: отозвать опубликованный пакет, от которого могут зависеть другие
    examples:
      ask: [npm unpublish shop@1.4.2, cargo yank --version 1.4.2]
      pass: [npm uninstall shop, npm unpublish shop --dry-run]
  - id: package-settings
    match:
      - npm|pnpm dist-tag|dist-tags add|set|rm|remove|del
      - npm|pnpm|yarn owner|author add|rm|remove
      - npm access grant|revoke|set|public|restricted
      - npm token|team|org create|revoke|delete|destroy|add|set|rm
      - yarn tag add|remove|rm
      - yarn npm tag add|remove
      - cargo|gem owner -a|--add|-r|--remove
      - mix hex.owner add|remove|transfer
    consequence:
      en: change a published package's owners, access or tags
      ru: изменить владельцев, доступ или теги опубликованного пакета
    examples:
      ask: [npm dist-tag add shop@2.0.0 latest, cargo owner --add ci]
      pass: [npm dist-tag ls shop, cargo owner --list]
  - id: publish
    match:
      - npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|rush|vsce|ovsx publish
      - pnpm recursive publish
      - yarn npm publish
      - yarn workspace * publish
      - yarn workspaces|workspace ... npm publish
      - npm pub|publ|publi|publis
      - circleci orb publish
      - pnpm|yarn changeset|lerna publish
      - nx release publish
      - nx release -y|--yes
      - semantic-release|semantic-release@*|release-it|np $
      - release-it|np major|minor|patch|pre*|*.*.*
      - semantic-release publish
      - uv|poetry|pdm|hatch|flit|rye|maturin|pixi publish|upload
      - twine|anaconda|conan|cabal|stack|luarocks|devpi upload
      - python|python3|python3.*|py -m=twine ... upload
      - python|python3|python3.*|py -m=poetry|hatch|flit|pdm|uv ... publish
      - python|python3|python3.*|py setup.py ... upload
      - cargo|wasm-pack publish
      - cargo +*|workspaces|ws publish
      - cargo release -x|--execute
      - release-plz release
      - gem|nuget|choco|buf push
      - rake release
      - dotnet nuget push
      - mvn|mvnw ... deploy|deploy:deploy*|release:perform|nexus-staging:release
      - gradle|gradlew ... publish|*:publish|*publish*Repository|*publishTo*Central*|*publishToSonatype|*publishPlugins|*uploadArchives|*artifactoryPublish
      - sbt ... publish|+publish|publishSigned|+publishSigned|ci-release|sonatype*Release
      - lein deploy
      - mix hex.publish
      - rebar3 hex publish
      - gleam|elm|opam|ansible-galaxy publish
      - ansible-galaxy collection publish
      - dart|flutter pub publish
      - pod trunk|repo push
      - swift package-registry publish
      - cpan-upload *
      - publish-module|publish-script|publish-psresource !-WhatIf
      - snapcraft upload|release
      - dput *
      - jf|jfrog rt upload|u
      - eas|eas-cli submit|update
      - fastlane deliver|supply|pilot|release
    unless: [-n, -T|--tasks=release, -x|--exclude-task=publish, --simulate, --no-publish, --version $, -v $, "--repository-url|--publish-url=http://localhost:*|http://127.0.0.1:*"]
    consequence:
      en: publish a package to a registry
      ru: опубликовать пакет в реестре
    examples:
      ask: [npm publish, twine upload dist/shop.whl, cargo publish, mvn clean deploy]
      pass: [npm publish --dry-run, npm pack, dotnet publish, gradle publishToMavenLocal]
  - id: image-delete
    match:
      - skopeo|crane|gcrane delete
      - regctl tag|manifest|image delete|rm|del
      - oras manifest|blob delete
      - gcloud ... images untag
      - az acr repository untag
      - hub-tool repo|tag rm
    consequence:
      en: delete an image from a registry
      ru: удалить образ из реестра
    examples:
      ask: ["crane delete registry.example.com/shop:1"]
      pass: [crane ls registry.example.com/shop]
  - id: image-push
    match:
      - docker|podman|nerdctl|buildah|finch|docker-compose|crane|oras|helm push
      - docker|podman|nerdctl|buildah|finch image|manifest|compose push
      - docker|depot ... build|bake --push
      - docker ... build ... type=registry*|*push=true*
      - docker buildx imagetools create
      - skopeo copy * docker://*
      - skopeo sync --dest=docker
      - crane|gcrane copy|cp|tag
      - regctl image copy|cp
      - helm cm-push
      - ko build|publish !-L|--local !--push=false
      - pack build --publish
      - mvn|mvnw ... jib:build
      - gradle|gradlew ... jib|*:jib
    unless: ["... push localhost:*|127.0.0.1:* $", "push * localhost:*|127.0.0.1:*|oci://localhost:* $", run|exec]
    consequence:
      en: push an image to a registry, replacing any with the same tag
      ru: отправить образ в реестр, заменив образ с тем же тегом
    examples:
      ask: ["docker push registry.example.com/shop:1", docker buildx build --push -t example/shop .]
      pass: ["docker push localhost:5000/shop", docker build -t shop .]

  - id: repository-delete
    match:
      - gh|glab repo delete
      - glab project delete
      - hub delete
      - tea repo|repos delete|rm
    consequence:
      en: delete a repository, with its issues and history
      ru: удалить репозиторий вместе с задачами и историей
    examples:
      ask: [gh repo delete example/shop --yes]
      pass: [gh repo view example/shop]
  - id: release
    match:
      - gh|glab release create|new|edit|upload
      - hub|tea release|releases create|edit
      - goreleaser release
      - goreleaser $
    unless: [--snapshot, --skip=*publish*, --skip-publish, -v|--version]
    consequence:
      en: publish or change a release
      ru: опубликовать или изменить релиз
    examples:
      ask: [gh release create v1.4.2, goreleaser release --clean]
      pass: [gh release list, goreleaser release --snapshot]
  - id: secret
    match:
      - gh|glab secret|variable|var set|update|delete|remove
      - glab securefile remove|rm|delete
      - circleci context store-secret|remove-secret|delete
      - travis env set|unset|clear
      - drone|woodpecker-cli ... secret|orgsecret add|update|rm
    consequence:
      en: change or delete a secret or variable that CI uses
      ru: изменить или удалить секрет или переменную CI
    examples:
      ask: [gh secret set DEPLOY_KEY, glab variable delete REGION]
      pass: [gh secret list, gh variable get REGION]
  - id: workflow
    match:
      - gh workflow run|enable|disable
      - gh run cancel
      - glab ci|pipeline|pipe run|run-trig|trigger|cancel
      - glab schedule run|create|update
      - circleci pipeline run
      - az pipelines run
      - bk build create|new
      - drone build promote|rollback
    consequence:
      en: start, stop or switch off a CI workflow, which may deploy
      ru: запустить, остановить или отключить процесс CI, который может выполнять развёртывание
    examples:
      ask: [gh workflow run deploy.yml]
      pass: [gh workflow list, gh run watch]
  - id: repository-settings
    match:
      - gh repo edit|archive|rename
      - gh repo sync --force
      - gitlab-runner unregister
      - gh repo deploy-key add|delete
      - gh|glab ssh-key|gpg-key|deploy-key add|delete
      - glab repo|project update|transfer|mirror
      - glab repo|project members add|remove
      - glab token create|revoke|rotate
    consequence:
      en: change a repository's settings, or who has access to it
      ru: изменить настройки репозитория или доступ к нему
    examples:
      ask: [gh repo edit --visibility public, gh repo deploy-key add key.pub]
      pass: [gh repo clone example/shop, gh repo deploy-key list]
  - id: make-public
    match:
      - gh repo create --public --push
      - gh gist create|new -p|--public
    consequence:
      en: publish code where anyone can read it
      ru: опубликовать код в открытом доступе
    examples:
      ask: [gh repo create shop --public --source . --push, gh gist create --public notes.md]
      pass: [gh repo create shop --private --source . --push]
  - id: forge-delete
    match:
      - gh|glab|tea|circleci|travis|drone|bk !api|browse delete|delete-*|item-delete|field-delete
      - gh issue transfer
      - gh pr close -d|--delete-branch
      - gh|glab api -X|--method=DELETE
      - gh|glab api graphql ... *mutation*{*delete*|*mutation*{*destroy*
      - gh|glab api graphql -f|-F|--field|--raw-field=query=mutation*delete*
      - jenkins-cli|jenkins delete-*
      - java -jar=*jenkins-cli*.jar ... delete-*
    unless: [alias, extension, config, cache]
    consequence:
      en: delete something from a code host or a CI service
      ru: удалить что-то на хостинге кода или в сервисе CI
    examples:
      ask: [gh release delete v1.4.2, gh api -X DELETE repos/example/shop/git/refs/heads/main]
      pass: [gh alias delete co, gh api repos/example/shop]
  # A request with fields is a POST unless it names a method.
  - id: forge-api
    match:
      - gh|glab api -X|--method=PUT|PATCH
      - gh|glab api ... */releases|*/dispatches|*/deployments|*/transfer|*/hooks|*/keys|*/rulesets|*/invitations|*/variables|*/members|*/pipeline|*/deploy_keys|*/protected_branches|*/protection/* -f|-F|--field|--raw-field|--input
      - gh|glab api ... */releases|*/dispatches|*/deployments|*/pending_deployments|*/transfer|*/hooks|*/keys|*/rulesets|*/cancel|*/archive|*/protection/* -X|--method=POST
      - gh|glab api graphql ... *mutation*archiveRepository*|*mutation*updateRepository*|*mutation*updateRef*|*mutation*BranchProtectionRule*|*mutation*Ruleset*|*mutation*transfer*|*mutation*createCommitOnBranch*|*mutation*createDeployment*|*mutation*releaseCreate*
    unless: [-X|--method=GET, api */issues/*|*/pulls/*|*/merge_requests/*|*notifications*|*user/starred/*]
    consequence:
      en: change a repository's code, releases or settings through its API
      ru: изменить код, релизы или настройки репозитория через API
    examples:
      ask: [gh api -X PATCH repos/example/shop -f private=false, gh api repos/example/shop/releases -f tag_name=v2]
      pass: [gh api repos/example/shop/releases, gh api -X PATCH repos/example/shop/issues/7 -f title=Basket]
