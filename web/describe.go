package web

import (
	"cmp"
	"fmt"
	"strings"

	"assent/audit"
)

// sentences contains a sentence for each event, or for an event in one channel. An event that has none is described by its name.
var sentences = map[string]string{
	"created":         "{actor} asked.",
	"step_started":    "Step {step} began, and needs {quorum} of: {approvers}.",
	"delivered":       "The card reached {who} in {channel}.",
	"delivery_failed": "{who} could not be reached: {reason}.",
	"approved":        "{who} approved in {channel}{signed}.",
	"denied":          "{who} denied in {channel}.",
	"refused":         "{who} pressed {answer}, which did not count: {reason}.",
	"reminded":        "A reminder went to: {approvers}.",
	"escalated":       "Stand-ins joined step {step}: {approvers} ({reason}).",
	"granted":         "{who} had approved this in advance, by grant {grant}.",
	"grant_started":   "Grant {grant} began, and covers similar requests until {until}.",
	"grant_ended":     "Grant {grant} was ended by {actor}: {reason}.",
	"allowed":         "No step applied, so the policy let it through with nobody asked.",
	"lowered":         "{who} lowered {changes}.",
	"away":            "{who} is away until {until}.",
	"back":            "{who} is back.",
	"glass_broken":    "{who} broke the glass in {channel}{signed}. To be told: {approvers}.",
	"notified":        "{who} was told of it in {channel}.",
	"glass_reviewed":  "{who} reviewed the broken glass.",
	"confirmed":       "Confirmed.",
	"declined":        "Declined: {reason}.",
	"expired":         "Expired: {reason}.",
	"failed":          "Failed: {reason}.",
	"voided":          "The approval was voided: {reason}.",
	"restored":        "The database went back in time, and what was open in it was voided.",
	"row_rejected":    "A row of {reason} was altered in the database, and was not used: {note}.",
	"webhook_dropped": "A webhook was not sent {note}: {reason}.",
	"key_rotated":     "Key {key} became the signing key.",
	"keys_revoked":    "All keys were revoked, and key {key} took over.",
	"redacted":        "Entries were blanked by a redaction ({scope}): {entries}.",
	"consumed":        "{actor} used the approval.",
	"exchanged":       "{actor} took the approver's identity token.",

	"policy_loaded":      "Policy {policy} came into force.",
	"policy_refused":     "Policy file {policy} was refused, and the last one stayed in force.",
	"access_suspended":   "The access of {holder} was suspended: {reason}.",
	"access_resumed":     "The access of {holder} works again.",
	"invited":            "{who} was invited to enrol.",
	"enrolled":           "{who} got the account {account}, by {reason}.",
	"unenrolled":         "{who} lost the account {account}: {reason}.",
	"links_voided":       "The unused links of {who} were voided.",
	"signin_invited":     "{who} was given a sign-in link.",
	"signed_in":          "{who} signed in.",
	"signed_out":         "A session of {who} ended.",
	"login_confirmed":    "{who} let a machine log in.",
	"login_refused":      "{who} refused to let a machine log in.",
	"credential_added":   "Client {client} got a secret: {reason}.",
	"credential_revoked": "Client {client} lost its secret: {reason}.",

	"enrolled passkey":     "{who} added the passkey {device}.",
	"unenrolled passkey":   "The passkey {device} of {who} ended: {reason}.",
	"signed_in passkey":    "{who} signed in with the passkey {device}.",
	"enrolled push":        "{who} turned on notifications for {device}.",
	"unenrolled push":      "Notifications to {device} of {who} ended: {reason}.",
	"delivered push":       "A notification was sent to {who}.",
	"delivery_failed push": "A notification could not be sent to {who}.",
}

// describe says in a sentence what an entry records.
func (v viewer) describe(e audit.Entry) string {
	account, signed := e.Channel+":"+e.Account, ""
	if e.Blanked != nil && e.Account == "" {
		account += "(redacted)"
	}
	words := strings.NewReplacer("_", " ").Replace
	sentence := cmp.Or(sentences[e.Event+" "+e.Channel], sentences[e.Event])
	if sentence == "" {
		return strings.TrimSuffix(fmt.Sprintf("%s: %s", words(e.Event), cmp.Or(v.nameOf(e.Person), e.Client, e.Actor)), ": "+audit.System) + "."
	}
	if e.Passkey != nil {
		signed = strings.TrimSpace(", and signed this request with their passkey " + e.Passkey.ID)
	}
	var changes []string
	for slot, change := range e.Changes {
		changes = append(changes, fmt.Sprintf("%s to %s, from the %s asked for", slot, change.Approved, change.Asked))
	}
	return strings.NewReplacer( // in one pass, so that no value is read as a placeholder
		"{actor}", strings.Replace(v.nameOf(e.Actor), "client:", "Client ", 1), "{who}", cmp.Or(v.nameOf(e.Person), account), "{account}", account,
		"{channel}", e.Channel, "{client}", e.Client, "{reason}", words(e.Reason), "{answer}", words(e.Answer), "{policy}", fmt.Sprintf("%.12s", e.PolicyHash),
		"{holder}", cmp.Or(e.Client, account), "{note}", e.Note, "{grant}", e.Grant, "{key}", e.KeyID, "{until}", e.ExpiresAt.In(v.Zone()).Format("2 Jan 15:04 MST"),
		"{step}", fmt.Sprintf("%d (%s)", e.Step, e.StepName), "{quorum}", fmt.Sprint(e.Quorum), "{approvers}", cmp.Or(v.namesOf(e.Approvers), "nobody"),
		"{device}", strings.TrimSuffix(e.Account+" ("+e.AccountName+")", " ()"), "{scope}", strings.TrimSpace(e.Reason+" "+e.Person), "{entries}", fmt.Sprint(e.Entries),
		"{signed}", signed, "{changes}", strings.Join(changes, ", "),
	).Replace(sentence)
}
