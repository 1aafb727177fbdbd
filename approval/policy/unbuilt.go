package policy

import "slices"

// unbuilt lists, as kind.key, what is parsed and checked but not yet acted on. Delete an entry when
// its feature lands.
var unbuilt = []string{
	"policy.webhooks",
	"action.grant",
	"step.post_to",
	"step.remind_every",
	"step.escalate",
	"person.slack",
	"channel.slack",
	"channel.email",
}

func (r *reader) noticeUnbuilt(n *node, kind, key string) {
	if slices.Contains(unbuilt, kind+"."+key) {
		r.notice(n, "`%s` is not built yet: this version checks it but does not act on it", key)
	}
}
