package rules

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a caller's time zone must mean the same on every machine
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"assent/approval/client"
	"assent/approval/policy"
)

const (
	maxKeyLength     = 128 // characters, of an idempotency key, a binding or an expected id
	maxCorrelationID = 256 // bytes
	maxClientContext = 4096
	minTTL           = time.Minute
)

// A Draft is a request that the policy allows, on its way to becoming a transaction.
type Draft struct {
	Terms
	request client.Request
	action  *policy.Action
}

// NewDraft checks a client's request against the policy, and works out all of its terms but the steps.
func NewDraft(p *policy.Policy, caller policy.Client, machine string, r client.Request) (d Draft, err error) {
	d.request = r
	if d.action, err = allowedAction(p, caller, r.ActionType); err != nil {
		return d, err
	}
	d.Terms = Terms{
		Client: caller.ID, Machine: machine, Action: d.action.Name(), Binding: r.Binding, Locale: r.Locale, TimeZone: r.TimeZone, Expected: r.ExpectedIdentities,
		UseWithin: d.action.UseWithin(), IgnoreWrongAccount: d.action.IgnoresWrongAccount(), PasskeyRequired: d.action.RequiresPasskey(),
	}
	if d.Values, err = checkSlots(d.action, r.SlotValues); err != nil {
		return d, err
	}
	if d.Requester, err = requester(p, caller, r.Requester); err != nil {
		return d, err
	}
	if d.Channels, err = narrowChannels(d.action.Channels(), r); err != nil {
		return d, err
	}
	d.Narrowed = slices.ContainsFunc(d.action.Channels(), func(name string) bool { return !slices.Contains(d.Channels, name) })
	if err := checkExpected(caller, r.ExpectedIdentities); err != nil {
		return d, err
	}
	if err := checkLabels(r); err != nil {
		return d, err
	}
	zone, err := time.LoadLocation(r.TimeZone)
	if err != nil || r.TimeZone == "Local" {
		return d, Refuse("time_zone_invalid", "time_zone must be an IANA name, such as Europe/Berlin.")
	}
	d.Questions, d.Offer = d.action.Questions(d.worded(), zone), d.action.Offer(d.Values)
	if r.AcceptChanges {
		d.Adjustable = d.action.Adjustable(d.Values)
	}
	d.Fingerprint, err = fingerprint(d.Terms, r.AcceptChanges)
	return d, err
}

// Windows lists the sums over time that the action's steps test.
func (d Draft) Windows() []policy.Window { return d.action.Windows() }

// worded returns the values for the question, less a machine's name that the card gives anyway.
func (d Draft) worded() policy.Values {
	if d.Machine == "" || d.Values[client.SlotMachine] != d.Machine {
		return d.Values
	}
	values := maps.Clone(d.Values)
	delete(values, client.SlotMachine)
	return values
}

func allowedAction(p *policy.Policy, caller policy.Client, name string) (*policy.Action, error) {
	allowed := strings.Join(caller.Actions, ", ")
	if strings.TrimSpace(name) == "" {
		return nil, Refuse("action_type_missing", "action_type is required. This client may use: %s.", allowed)
	}
	action, ok := p.Action(name)
	if !ok || !p.MayAsk(caller.Actions, action) {
		return nil, Refuse("action_type_unknown", "action_type is not one of this client's actions: %s.", allowed)
	}
	return action, nil
}

func checkSlots(action *policy.Action, raw client.Slots) (policy.Values, error) {
	values, err := action.Check(raw)
	if bad, ok := errors.AsType[*policy.SlotError](err); ok {
		return nil, Refuse(bad.Code, "%s", bad.Detail)
	}
	return values, err
}

func requester(p *policy.Policy, caller policy.Client, named string) (string, error) {
	if named == "" {
		return caller.Owner, nil
	}
	if !caller.NamesRequester {
		return "", Refuse("request_malformed", "This client may not say who is asking. Leave requester out, or give the client names_requester in the policy.")
	}
	if name, ok := strings.CutPrefix(named, "git:"); ok {
		return pusher(p, name)
	}
	if _, ok := p.Person(named); !ok {
		return "", Refuse("request_malformed", "requester is not one of the policy's people.")
	}
	return named, nil
}

func pusher(p *policy.Policy, name string) (string, error) {
	if name == "" {
		return "", Refuse("request_malformed", "requester has no name after git:. Send the name that the git server gives the pusher.")
	}
	person, ok := p.Pusher(name)
	if !ok {
		return "", Refuse("request_malformed", "Nobody in the policy pushes as %.64q. Add that name to a person's `git:` list.", name)
	}
	return person, nil
}

// narrowChannels keeps the action's channels that the caller allows. It ignores a name that is
// none of Assent's channels.
func narrowChannels(offered []string, r client.Request) ([]string, error) {
	kept := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return name == Email })
	for _, names := range [][]string{r.AllowedChannelTypes, {r.RequestedChannelType}} {
		named := slices.DeleteFunc(append(policy.ChatChannels(), Web), func(known string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, known) })
		})
		if len(named) > 0 {
			kept = slices.DeleteFunc(kept, func(name string) bool { return !slices.Contains(named, name) })
		}
	}
	if len(kept) == 0 {
		return nil, Refuse("channel_not_allowed", "allowed_channel_types and requested_channel_type leave none of this action's channels: %s.", strings.Join(offered, ", "))
	}
	if slices.Contains(kept, Web) {
		kept = append(kept, Email)
	}
	return kept, nil
}

func checkExpected(caller policy.Client, expected map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		if !slices.Contains(caller.IdentityTypes, name) {
			return Refuse("candidate_type_undeclared", "expected_identities has the key %.64q. This client may use: %s.", name, strings.Join(caller.IdentityTypes, ", "))
		}
		if id := expected[name]; id == "" || strings.ContainsFunc(id, unicode.IsSpace) || !IsLabel(id) {
			return Refuse("candidate_value_invalid", "expected_identities.%s must be an account's id: 1 to %d characters, with no spaces.", name, maxKeyLength)
		}
	}
	return nil
}

// checkLabels checks the caller's own strings, which no card shows.
func checkLabels(r client.Request) error {
	switch {
	case !IsLabel(r.IdempotencyKey):
		return Refuse("invalid_idempotency_key", "idempotency_key must be one line of up to %d characters.", maxKeyLength)
	case !IsLabel(r.Binding):
		return Refuse("request_malformed", "binding must be one line of up to %d characters. Send a hash of anything longer.", maxKeyLength)
	case len(r.CorrelationID) > maxCorrelationID:
		return Refuse("request_malformed", "correlation_id may have up to %d bytes.", maxCorrelationID)
	case len(r.ClientContext) > maxClientContext:
		return Refuse("client_context_too_large", "client_context may have up to %d bytes.", maxClientContext)
	}
	if _, err := language.Parse(r.Locale); r.Locale != "" && (err != nil || !IsLabel(r.Locale)) {
		return Refuse("locale_invalid", "locale must be a BCP 47 tag, such as en or ru-RU.")
	}
	return nil
}

// IsLabel reports whether a text is fit to be a key or a binding: one short line.
func IsLabel(s string) bool {
	return utf8.ValidString(s) && utf8.RuneCountInString(s) <= maxKeyLength && !strings.ContainsFunc(s, unicode.IsControl)
}

// fingerprint covers what a repeat must not change.
func fingerprint(t Terms, acceptChanges bool) ([]byte, error) {
	text, err := json.Marshal(struct {
		Action, Binding, Requester string
		Values, Expected           map[string]string `json:",omitempty"`
		Channels                   []string
		AcceptChanges              bool `json:",omitempty"`
	}{t.Action, t.Binding, t.Requester, t.Values, t.Expected, t.Channels, acceptChanges})
	return digest(string(text)), err
}

func (d Draft) ttl() time.Duration {
	if d.request.TTLSeconds == nil {
		return d.action.TTL()
	}
	// Clamping in seconds keeps a huge number from overflowing.
	seconds := min(max(*d.request.TTLSeconds, int(minTTL.Seconds())), int(d.action.MaxTTL().Seconds()))
	return time.Duration(seconds) * time.Second
}
