summary: Git commands that discard work, or rewrite or prune history
# These rules match no words. The gate applies them by looking at the repository; docs/reference/losses.md says how.
rules:
  - id: uncommitted-changes
    consequence:
      en: discard uncommitted changes in {n:file|files}
      ru: сбросить незакоммиченные изменения в {n:файле|файлах|файлах}
    examples:
      ask: [git reset --hard, git restore src/app.js]
      pass: [git restore src/util.js, git restore --staged src/app.js]
  - id: untracked-files
    consequence:
      en: delete {n:untracked file|untracked files}
      ru: удалить {n:неотслеживаемый файл|неотслеживаемых файла|неотслеживаемых файлов}
    examples:
      ask: [git clean -fd]
      pass: [git clean -nd, git clean -fd docs]
  - id: stashes
    consequence:
      en: drop {n:stash|stashes}
      ru: удалить {n:запись|записи|записей} из stash
    examples:
      ask: [git stash drop, git stash clear]
      pass: [git stash pop]
  - id: unmerged-commits
    consequence:
      en: drop {n:commit|commits} that no other branch has
      ru: удалить {n:коммит|коммита|коммитов} без копии в других ветках
    examples:
      ask: [git branch -D wip, git branch -f wip main]
      pass: [git branch -D merged, git branch -d wip]
  - id: rewrite-history
    consequence:
      en: rewrite the repository's history
      ru: переписать историю репозитория
    examples:
      ask: [git filter-repo --path src]
      pass: [git filter-repo --analyze]
  - id: prune-history
    consequence:
      en: erase what git keeps for recovering lost commits
      ru: стереть то, по чему git восстанавливает потерянные коммиты
    examples:
      ask: [git reflog expire --expire=now --all, git gc --prune=now]
      pass: [git reflog, git gc]
  - id: other-repository
    consequence:
      en: discard work in another repository
      ru: сбросить работу в другом репозитории
    examples:
      ask: [git -C ../blog reset --hard]
      pass: [git -C ../blog status]
  - id: unknown-discard
    consequence:
      en: discard something in git that Assent could not find or check
      ru: сбросить в git то, что Assent не смог найти или проверить
    examples:
      ask: [git branch -D elsewhere, 'git checkout -- "$file"']
      pass: [git checkout elsewhere]
