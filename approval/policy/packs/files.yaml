summary: Deleting or overwriting files that could not be had back
# These rules match no words. The gate applies them by looking at the disk; docs/reference/losses.md says how.
rules:
  - id: uncommitted-work
    consequence:
      en: destroy uncommitted work in {n:file|files}
      ru: уничтожить незакоммиченную работу в {n:файле|файлах|файлах}
    examples:
      ask: [rm -rf src, rm -f src/*.js]
      pass: [rm src/basket.js, rm -rf dist]
  - id: ignored-files
    consequence:
      en: destroy {n:file|files} that git ignores and so cannot bring back
      ru: уничтожить {n:файл|файла|файлов} без копии в git
    examples:
      ask: [rm .env, rm -rf data, git clean -fdX]
      pass: [rm debug.log, rm -rf node_modules]
  - id: folder
    consequence:
      en: delete {n:folder|folders} of the project
      ru: удалить {n:папку|папки|папок} проекта
    examples:
      ask: [rm -rf docs]
      pass: [rm docs/guide.md]
  - id: repository
    consequence:
      en: delete or overwrite a repository's history
      ru: удалить или перезаписать историю репозитория
    examples:
      ask: [rm -rf .git]
      pass: [rm -f .git/index.lock]
  - id: delete-outside
    consequence:
      en: delete files outside the project
      ru: удалить файлы за пределами проекта
    examples:
      ask: [rm -rf ~/Documents, rm -rf out/]
      pass: [rm -rf /tmp/shop-cache, rm out]
  - id: overwrite-outside
    consequence:
      en: overwrite files outside the project
      ru: перезаписать файлы за пределами проекта
    examples:
      ask: [cp README.md ~/Documents/tax.txt]
      pass: [cp README.md ~/Documents/]
  - id: temporary-folder
    consequence:
      en: empty the temporary folder, which other programs use too
      ru: очистить временную папку, которой пользуются и другие программы
    examples:
      ask: [rm -rf /tmp/*]
      pass: [rm -rf /tmp/shop-*]
  - id: startup
    consequence:
      en: change start-up files or SSH access
      ru: изменить файлы автозапуска или доступ по SSH
    examples:
      ask: [echo x >> ~/.bashrc, rm ~/.ssh/authorized_keys]
      pass: [cat ~/.bashrc]
  - id: system
    consequence:
      en: write to the system's settings or devices
      ru: записать данные в системные настройки или на устройство
    examples:
      ask: [echo x | sudo tee -a /etc/hosts]
      pass: [echo x > /dev/null]
  - id: shred
    consequence:
      en: shred {n:file|files} beyond recovery
      ru: безвозвратно затереть {n:файл|файла|файлов}
    examples:
      ask: [shred -u src/app.js]
      pass: [shred -u /tmp/shop-token]
  - id: other-machine
    consequence:
      en: delete or overwrite files on another machine or in a container that stays
      ru: удалить или перезаписать файлы на другой машине или в постоянном контейнере
    examples:
      ask: [ssh web-1.example.com rm -rf /srv/shop, docker exec db rm -rf /var/lib/postgresql]
      pass: [ssh web-1.example.com rm -rf /tmp/release-7, docker run --rm alpine rm -rf /usr]
  - id: not-found
    consequence:
      en: delete something that Assent could not find, and so could not check
      ru: удалить то, что Assent не нашёл и потому не смог проверить
    examples:
      ask: [rm -rf customers]
      pass: [rm -rf .cache]
  - id: unknown-reach
    consequence:
      en: delete or overwrite files that are only known once the command runs
      ru: удалить или перезаписать файлы, которые станут известны только при запуске
    examples:
      ask: ['rm -rf "$BUILD_DIR"/*']
      pass: ['d=$(mktemp -d); rm -rf "$d"']
  - id: changed-earlier
    consequence:
      en: delete or discard something that the same call changes first
      ru: удалить или сбросить то, что этот же вызов перед этим меняет
    examples:
      ask: [ln -s ~/Documents dist/d && rm -rf dist/d/]
      pass: [mkdir scratch && rm -rf scratch]
