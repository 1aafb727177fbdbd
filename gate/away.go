package gate

import (
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
)

// Absence says who is away and until when, in this machine's time zone. It is "" for any other cause.
func Absence(u client.Unreachable) string {
	if u.Cause != client.CauseAway {
		return ""
	}
	return fmt.Sprintf("%s is away until %s", u.Person, u.Until.Local().Format("2 Jan 15:04 MST"))
}

// AwayNotice is a sentence, with a space before it, on those of a step's people who are away. It is "" if none is.
func AwayNotice(step client.Step) string {
	var absences []string
	for _, u := range step.Unreachable {
		if absence := Absence(u); absence != "" {
			absences = append(absences, absence)
		}
	}
	if len(absences) == 0 {
		return ""
	}
	return " Note that " + strings.Join(absences, ", and ") + "."
}

// AllAway reports whether everyone who could answer a step is away, so that showing its link would not help.
func AllAway(step client.Step) bool {
	return len(step.WaitingFor) > 0 && len(withoutAbsent(step).WaitingFor) == 0
}

func withoutAbsent(step client.Step) client.Step {
	isAway := func(u client.Unreachable) bool { return u.Cause == client.CauseAway }
	step.WaitingFor = slices.DeleteFunc(slices.Clone(step.WaitingFor), func(person string) bool {
		return slices.ContainsFunc(step.Unreachable, func(u client.Unreachable) bool { return u.Person == person && isAway(u) })
	})
	step.Unreachable = slices.DeleteFunc(slices.Clone(step.Unreachable), isAway)
	return step
}
