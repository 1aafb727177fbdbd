package policy

import "assent/approval/client"

// findingWords is what the host says about a gate's findings in one language.
// A name in braces takes a value, and {it} takes the consequences.
type findingWords struct {
	language string
	// sentence and sentenceIn are the question, without and with a project.
	sentence, sentenceIn, anAgent string
	// comma and and join consequences; more stands for those that a sentence has no room for.
	comma, and, more string

	// pushTo has the words of each push finding for one branch, and push for any other case.
	pushTo, push map[string]string
	detectors    map[string]string
	// These are for a rule that gives no consequence: by what it matches, or else by its id.
	command, slashCommand, tool, path, rule string

	labels                                map[string]string // by slot
	consequence, input, files, yes, rules string
}

var hostLanguages = []*findingWords{&englishFindings, &russianFindings}

var englishFindings = findingWords{
	language:   "en",
	sentence:   "{agent} wants to {it}.",
	sentenceIn: "{agent} in {project} wants to {it}.",
	anAgent:    "An agent",
	comma:      ", ",
	and:        " and ",
	more:       "do more, as listed below",
	pushTo: map[string]string{
		client.PushBranch: "push the branch {branch}",
		client.PushForce:  "overwrite commits on the remote branch {branch}",
		client.PushDelete: "delete the remote branch {branch}",
	},
	push: map[string]string{
		client.PushBranch: "push to a remote repository",
		client.PushRefs:   "push tags or several branches",
		client.PushForce:  "overwrite commits or tags in a remote repository",
		client.PushDelete: "delete branches or tags in a remote repository",
	},
	detectors: map[string]string{
		"git-push":         "push to a remote repository",
		"recursive-delete": "delete files and folders recursively",
		"opaque-command":   "run a command that cannot be checked in advance",
		"gate-settings":    "change the approval settings",
	},
	command:      "run {name}",
	slashCommand: "start a slash command that needs approval",
	tool:         "use the tool {name}",
	path:         "change a file that matches {name}",
	rule:         "do something that the rule {name} asks about",
	labels: map[string]string{
		"agent": "Agent", "project": "Project", "tool": "Tool", "target": "Command", actionSlot: "Action",
		"remote": "Remote", "branch": "Branch", "force": "Forced", "commits": "Commits",
		client.SlotAtStake: "At stake", client.SlotCluster: "Cluster", client.SlotCloud: "Cloud account",
		client.SlotDatabase: "Database", client.SlotServer: "Server", client.SlotPart: "The part that matters",
		client.SlotScript: "Through the script", client.SlotChange: "Change", client.SlotFolder: "Folder",
		client.SlotMachine: "Machine", client.SlotRules: "Rule",
	},
	consequence: "It would",
	input:       "Input",
	files:       "File",
	yes:         "yes",
	rules:       "Rules",
}

var russianFindings = findingWords{
	language:   "ru",
	sentence:   "{agent} хочет {it}.",
	sentenceIn: "{agent} в проекте {project} хочет {it}.",
	anAgent:    "Агент",
	comma:      ", ",
	and:        " и ",
	more:       "сделать то, что перечислено ниже",
	pushTo: map[string]string{
		client.PushBranch: "отправить ветку {branch}",
		client.PushForce:  "перезаписать коммиты ветки {branch} на сервере",
		client.PushDelete: "удалить ветку {branch} на сервере",
	},
	push: map[string]string{
		client.PushBranch: "отправить изменения в удалённый репозиторий",
		client.PushRefs:   "отправить теги или несколько веток",
		client.PushForce:  "перезаписать коммиты или теги на сервере",
		client.PushDelete: "удалить ветки или теги на сервере",
	},
	detectors: map[string]string{
		"git-push":         "отправить изменения в удалённый репозиторий",
		"recursive-delete": "рекурсивно удалить файлы и папки",
		"opaque-command":   "выполнить команду, которую нельзя проверить заранее",
		"gate-settings":    "изменить настройки согласования",
	},
	command:      "выполнить {name}",
	slashCommand: "запустить слеш-команду, которая требует согласования",
	tool:         "вызвать инструмент {name}",
	path:         "изменить файл, подходящий под шаблон {name}",
	rule:         "выполнить действие, о котором спрашивает правило {name}",
	labels: map[string]string{
		"agent": "Агент", "project": "Проект", "tool": "Инструмент", "target": "Команда", actionSlot: "Действие",
		"remote": "Репозиторий", "branch": "Ветка", "force": "Принудительно", "commits": "Коммиты",
		client.SlotAtStake: "Под угрозой", client.SlotCluster: "Кластер", client.SlotCloud: "Облачный аккаунт",
		client.SlotDatabase: "База данных", client.SlotServer: "Сервер", client.SlotPart: "Главное",
		client.SlotScript: "Через скрипт", client.SlotChange: "Изменение", client.SlotFolder: "Папка",
		client.SlotMachine: "Компьютер", client.SlotRules: "Правило",
	},
	consequence: "Последствия",
	input:       "Параметры",
	files:       "Файл",
	yes:         "да",
	rules:       "Правила",
}

// findingWordsIn returns nil for a language that the host does not speak.
func findingWordsIn(language string) *findingWords {
	for _, w := range hostLanguages {
		if matchLanguage([]string{w.language}, language) == 0 {
			return w
		}
	}
	return nil
}
