package email

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"assent/approval"
)

// words contains everything that a letter says in one language, as formats.
type words struct {
	subject, reminder                                                                              string
	sum, requester, requesterOn, client, step, stepFor, escalated, quorum, approvedSoFar, deadline string
	answer, aboutLink, aboutValues, hours, minutes, seconds                                        string
	lowered, isAway, glassSubject, glassAlert, review                                              string
}

// wordsOf returns the words of the first of the reader's languages that letters are written in, else English.
func wordsOf(card approval.Card) *words {
	for _, tag := range append(slices.Clone(card.Languages), card.Question.Language) {
		switch base, _, _ := strings.Cut(strings.ReplaceAll(tag, "_", "-"), "-"); strings.ToLower(base) {
		case "en":
			return &english
		case "ru":
			return &russian
		}
	}
	return &english
}

// span writes a time left, rounded down so that it never promises too much.
func (w *words) span(d time.Duration) string {
	hours, minutes := fmt.Sprintf(w.hours, d/time.Hour), fmt.Sprintf(w.minutes, d%time.Hour/time.Minute)
	switch {
	case d < time.Minute:
		return fmt.Sprintf(w.seconds, max(d, 0)/time.Second)
	case d < time.Hour:
		return minutes
	case d%time.Hour < time.Minute:
		return hours
	}
	return hours + " " + minutes
}

var english = words{
	subject:       "Approval needed: %s (%s)",
	reminder:      "Still waiting for your answer: %s (%s)",
	sum:           "Total %s over %s, with this request: %s",
	requester:     "Requested by %s through %s",
	requesterOn:   "Requested by %s on %s",
	client:        "Requested through %s",
	step:          "Step %d of %d: %s",
	stepFor:       "For: %s",
	escalated:     "Stand-ins may now answer this step.",
	quorum:        "Approvals needed: %d",
	approvedSoFar: "Approved so far: %s",
	deadline:      "Answer within %s of the time this message was sent (by %s).",
	hours:         "%d h",
	minutes:       "%d min",
	seconds:       "%d s",
	answer:        "To approve or deny, sign in to your inbox:\n%s",
	aboutLink:     "The link works once, within %s of that time. Opening it decides nothing, and nor does replying. Do not forward this message: whoever uses the link can answer as you.",
	aboutValues:   "Text between ⟦ ⟧ or after │ comes from the requester, not from Assent. Do not sign in through a link there.",
	lowered:       "%s: %s, not %s. Lowered by %s.",
	isAway:        "%s is away until %s.",
	glassSubject:  "Confirmed in an emergency: %s (%s)",
	glassAlert:    "%s broke the glass, and confirmed this without its approvers. Their reason:",
	review:        "Someone other than they and the requester has to review it:\n%s",
}

var russian = words{
	subject:       "Нужно одобрение: %s (%s)",
	reminder:      "Запрос всё ещё ждёт вашего ответа: %s (%s)",
	sum:           "Сумма %s за %s вместе с этим запросом: %s",
	requester:     "Запрашивает %s через %s",
	requesterOn:   "Запрашивает %s с компьютера %s",
	client:        "Запрошено через %s",
	step:          "Шаг %d из %d: %s",
	stepFor:       "Кому: %s",
	escalated:     "На этом шаге теперь могут ответить и заместители.",
	quorum:        "Нужно одобрений: %d",
	approvedSoFar: "Уже одобрили: %s",
	deadline:      "Ответьте в течение %s с момента отправки этого письма (до %s).",
	hours:         "%d ч",
	minutes:       "%d мин",
	seconds:       "%d с",
	answer:        "Чтобы одобрить или отклонить запрос, откройте входящие Assent:\n%s",
	aboutLink:     "Ссылка действует один раз, в течение %s с того же момента. Ни переход по ней, ни ответ на письмо ничего не решают. Не пересылайте это письмо: тот, кто воспользуется ссылкой, сможет отвечать от вашего имени.",
	aboutValues:   "Текст в скобках ⟦ ⟧ и после │ написал автор запроса, а не Assent. Не входите по ссылкам из него.",
	lowered:       "%s: %s вместо %s. Уменьшено: %s.",
	isAway:        "%s отсутствует до %s.",
	glassSubject:  "Подтверждено экстренно: %s (%s)",
	glassAlert:    "%s: этот запрос подтверждён экстренно, без одобряющих. Причина:",
	review:        "Это должен проверить кто-то, кроме подтвердившего и автора запроса:\n%s",
}
