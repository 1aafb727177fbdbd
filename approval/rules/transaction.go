package rules

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
)

// A Transaction is one question and what became of it.
type Transaction struct {
	ID             string
	CreatedAt      time.Time
	ExpiresAt      time.Time
	IdempotencyKey string
	// Distrusted is set if it is from before a revocation of the host's keys. Anything in it may then be forged, so it
	// allows nothing. It is worked out from [Terms.Generation], and not stored.
	Distrusted bool
	Terms
	Progress
	Cards []*CardState
}

// Terms are fixed at creation: a later policy changes neither the question nor the steps.
// They are stored as JSON, as are [Progress] and [CardState], so their keys must keep their meaning.
type Terms struct {
	Client             string            `json:"client"`
	Action             string            `json:"action"`
	Requester          string            `json:"requester,omitempty"`
	Machine            string            `json:"machine,omitempty"` // of a client that a login made
	Binding            string            `json:"binding,omitempty"`
	Values             policy.Values     `json:"values"`
	Questions          policy.Questions  `json:"questions"`
	Steps              []policy.Step     `json:"steps"`
	Channels           []string          `json:"channels"`
	Expected           map[string]string `json:"expected,omitempty"`
	Locale             string            `json:"locale,omitempty"`
	TimeZone           string            `json:"time_zone,omitempty"`
	UseWithin          time.Duration     `json:"use_within"`
	IgnoreWrongAccount bool              `json:"ignore_wrong_account,omitempty"`
	PasskeyRequired    bool              `json:"passkey_required,omitempty"`
	PolicyHash         string            `json:"policy_hash"`
	Offer              *policy.Offer     `json:"offer,omitempty"`
	// ByPolicy is set if no step applies, and the action says to confirm such a request. Steps is then empty.
	ByPolicy bool `json:"by_policy,omitempty"`
	// Adjustable is set if the action lets approvers lower a value, and the client accepts that.
	Adjustable *policy.Adjustable `json:"adjustable,omitempty"`
	BreakGlass *policy.BreakGlass `json:"break_glass,omitempty"`
	// Generation is that of the host's keys when it was created.
	Generation string `json:"generation,omitempty"`
	// Narrowed is set if the client left out some of the action's channels.
	Narrowed bool `json:"narrowed,omitempty"`
	// Crowding is from 0 to 2, and grows with the number of requests that the client had pending.
	// Cards with a lower number are sent first, so a noisy client delays only itself.
	Crowding int `json:"crowding,omitempty"`
	// Fingerprint tells a repeat of the request from another request with the same idempotency key.
	Fingerprint []byte `json:"fingerprint"`
}

// Progress is the answers so far, and how the transaction ended.
type Progress struct {
	// Revision grows with each commit that adds audit entries, and Logged counts those entries.
	Revision  int            `json:"revision"`
	Logged    int            `json:"entries"`
	Outcome   client.Outcome `json:"outcome"`
	Reason    client.Reason  `json:"reason,omitempty"`
	Step      int            `json:"step"` // an index into Steps; the last one reached, once ended
	Approvals []Vote         `json:"approvals,omitempty"`
	Denial    *Vote          `json:"denial,omitempty"`
	EndedAt   time.Time      `json:"ended_at,omitzero"`
	Receipt   string         `json:"receipt,omitempty"`

	StepStartedAt time.Time `json:"step_started_at,omitzero"`
	AskedAt       time.Time `json:"asked_at,omitzero"`      // the step's start, or its last reminder
	Escalated     []int     `json:"escalated,omitempty"`    // the steps that stand-ins have joined
	GrantUsed     string    `json:"grant,omitempty"`        // the id of the grant that confirmed it
	GrantedUntil  time.Time `json:"granted_until,omitzero"` // the end of the grant that it started

	// Away says until when people whom the current step waits for are away.
	Away    map[string]time.Time `json:"away,omitempty"`
	Lowered *Lowering            `json:"lowered,omitempty"`
	Glass   *BrokenGlass         `json:"glass,omitempty"`

	ConsumedAt     time.Time `json:"consumed_at,omitzero"`
	ConsumeKeyHash []byte    `json:"consume_key_hash,omitempty"`
	Exchanged      bool      `json:"exchanged,omitempty"`
	// Voided is set on a confirmation that [Void] has made unusable.
	Voided bool `json:"voided,omitempty"`
	// Redacted is set once [State.Erased] has been saved. Retired is set once retention has nothing more to take.
	Redacted bool `json:"redacted,omitempty"`
	Retired  bool `json:"retired,omitempty"`
}

// A Vote is an answer that counted.
type Vote struct {
	Step int       `json:"step"`
	By   Account   `json:"by"`
	At   time.Time `json:"at"`
	Note string    `json:"note,omitempty"`
	// Grant is set if the approval was "for a while".
	Grant bool `json:"grant,omitempty"`
}

// clone returns a copy in which the rules may edit cards and Away, and append to any list.
func (t Transaction) clone() Transaction {
	t.Approvals, t.Escalated, t.Cards = slices.Clip(t.Approvals), slices.Clip(t.Escalated), slices.Clone(t.Cards)
	t.Away = maps.Clone(t.Away)
	for i, original := range t.Cards {
		k := *original
		k.Members, k.Refused = slices.Clip(k.Members), slices.Clip(k.Refused)
		t.Cards[i] = &k
	}
	return t
}

// Pending reports whether the transaction has yet to end.
func (t *Transaction) Pending() bool { return t.Outcome == client.Pending }

// Current returns the step that the transaction has reached. One that was confirmed [Terms.ByPolicy] has none.
func (t *Transaction) Current() policy.Step { return t.Steps[t.Step] }

// Question returns the question in the client's language.
func (t *Terms) Question() string { return t.Questions.In(t.Locale).String() }

func (t *Terms) clientActor() string { return "client:" + t.Client }

// needed returns how many more approvals a step needs.
func (t *Transaction) needed(step int) int {
	n := t.Steps[step].Quorum
	for _, v := range t.Approvals {
		if v.Step == step {
			n--
		}
	}
	return n
}

// approvalBy returns the approval given by a, or by another account of its person.
func (t *Transaction) approvalBy(a Account) (Vote, bool) {
	for _, v := range t.Approvals {
		if sameOwner(v.By, a) {
			return v, true
		}
	}
	return Vote{}, false
}

// matchedType returns the first name under which the client expected this account.
func (t *Terms) matchedType(a Account) (name string, ok bool) {
	for key, id := range t.Expected {
		if id == a.ID && (!ok || key < name) {
			name, ok = key, true
		}
	}
	return name, ok
}

// admits reports whether the channels and identities that the client asked for let an account answer a step.
func (t *Terms) admits(step int, a Account) bool {
	if a.Channel == Push {
		a = WebAccount(a.Person)
	}
	_, expected := t.matchedType(a)
	return slices.Contains(t.Channels, a.Channel) && (step > 0 || len(t.Expected) == 0 || expected)
}

// newID returns 48 bits of time and 208 random ones, in base 62. Ids of one moment lie together in every
// index, so a write touches the same few pages however many transactions are stored.
func newID(now time.Time) string {
	const length = 43
	var bits [32]byte
	binary.BigEndian.PutUint64(bits[:], uint64(now.UnixMilli())<<16)
	rand.Read(bits[6:])
	id := new(big.Int).SetBytes(bits[:]).Text(62)
	return strings.Repeat("0", length-len(id)) + id
}

func digest(s string) []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:]
}
