package approval

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
)

// A transaction is one question and what became of it.
type transaction struct {
	id             string
	createdAt      time.Time
	expiresAt      time.Time
	idempotencyKey string
	// storedTerms is terms as the row has them. It is nil until the transaction is saved.
	storedTerms json.RawMessage
	terms
	progress
	cards []*card
}

// terms are frozen at creation: a later policy changes neither the question nor the steps.
// They are stored as JSON, as progress and card are, so their keys must keep their meaning.
type terms struct {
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
	PolicyHash         string            `json:"policy_hash"`
	Offer              *policy.Offer     `json:"offer,omitempty"`
	// Narrowed is set if the caller left out some of the action's channels.
	Narrowed bool `json:"narrowed,omitempty"`
	// Crowding is the rank that [crowding] gave the request.
	Crowding int `json:"crowding,omitempty"`
	// Fingerprint tells a repeat of the request from another request with the same idempotency key.
	Fingerprint []byte `json:"fingerprint"`
}

type progress struct {
	Revision  int            `json:"revision"`
	Outcome   client.Outcome `json:"outcome"`
	Reason    client.Reason  `json:"reason,omitempty"`
	Step      int            `json:"step"` // an index into Steps; the last one reached, once ended
	Approvals []vote         `json:"approvals,omitempty"`
	Denial    *vote          `json:"denial,omitempty"`
	EndedAt   time.Time      `json:"ended_at,omitzero"`
	Receipt   string         `json:"receipt,omitempty"`

	StepStartedAt time.Time `json:"step_started_at,omitzero"`
	AskedAt       time.Time `json:"asked_at,omitzero"`      // the step's start, or its last reminder
	Escalated     []int     `json:"escalated,omitempty"`    // the steps that stand-ins have joined
	Grant         string    `json:"grant,omitempty"`        // the one that confirmed it
	GrantedUntil  time.Time `json:"granted_until,omitzero"` // the end of the one that it started

	ConsumedAt     time.Time `json:"consumed_at,omitzero"`
	ConsumeKeyHash []byte    `json:"consume_key_hash,omitempty"`
	Exchanged      bool      `json:"exchanged,omitempty"`
	// Voided is set on a confirmation that a restore has put beyond use. Its caller reads it as failed.
	Voided bool `json:"voided,omitempty"`
}

// A vote is an answer that counted.
type vote struct {
	Step int              `json:"step"`
	By   identity.Account `json:"by"`
	At   time.Time        `json:"at"`
	Note string           `json:"note,omitempty"`
	// Grant is set if the approval was for a while.
	Grant bool `json:"grant,omitempty"`
}

// A card is one copy of a step's question, in one chat.
type card struct {
	Token string `json:"token"`
	Step  int    `json:"step"`
	// To is the account, as it was registered when the card was made.
	To        identity.Account `json:"to"`
	Languages []string         `json:"languages"`
	// Group is set if To is no account but a group chat, where anyone can press.
	Group bool `json:"group,omitempty"`
	// Members holds a group card's people: those of its step who have an account in its channel.
	Members []string `json:"members,omitempty"`
	// Linked is set if the account opened the step's link, and unset if the host sent the card unasked.
	Linked bool `json:"linked,omitempty"`
	// Entitled is set if the card shows every value. No other card can approve.
	Entitled  bool   `json:"entitled,omitempty"`
	Ref       string `json:"ref,omitempty"`
	Delivered bool   `json:"delivered,omitempty"`
	Failure   string `json:"failure,omitempty"`
	// Refused lists the refusals on this card that are already in the log.
	Refused []string `json:"refused,omitempty"`

	edited bool // it is in [change.editedCards]
}

func (t *transaction) pending() bool { return t.Outcome == client.Pending }

func (t *transaction) step() policy.Step { return t.Steps[t.Step] }

func (t *transaction) question() string { return t.Questions.In(t.Locale).String() }

func (t *transaction) card(token string) *card {
	return t.findCard(func(k *card) bool { return k.Token == token })
}

func (t *transaction) findCard(match func(*card) bool) *card {
	if i := slices.IndexFunc(t.cards, match); i >= 0 {
		return t.cards[i]
	}
	return nil
}

// cardsByPerson returns the current step's cards through which each person can answer.
func (t *transaction) cardsByPerson() map[string][]*card {
	byPerson := map[string][]*card{}
	for _, k := range t.cards {
		if k.Step != t.Step || !k.Entitled {
			continue
		}
		byPerson[k.To.Person] = append(byPerson[k.To.Person], k)
		for _, member := range k.Members {
			byPerson[member] = append(byPerson[member], k)
		}
	}
	return byPerson
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// needed returns how many more approvals a step needs.
func (t *transaction) needed(step int) int {
	n := t.Steps[step].Quorum
	for _, v := range t.Approvals {
		if v.Step == step {
			n--
		}
	}
	return n
}

// approvalBy returns the approval given by a, or by another account of its person.
func (t *transaction) approvalBy(a identity.Account) (vote, bool) {
	for _, v := range t.Approvals {
		if sameHolder(v.By, a) {
			return v, true
		}
	}
	return vote{}, false
}

func sameHolder(a, b identity.Account) bool {
	return a.Channel == b.Channel && a.ID == b.ID || a.Person != "" && a.Person == b.Person
}

// matchedType returns the first name under which the caller expected this account.
func (t *terms) matchedType(a identity.Account) (name string, ok bool) {
	for key, id := range t.Expected {
		if id == a.ID && (!ok || key < name) {
			name, ok = key, true
		}
	}
	return name, ok
}

// admits reports whether the caller's narrowing lets an account answer a step.
func (t *terms) admits(step int, a identity.Account) bool {
	_, expected := t.matchedType(a)
	return slices.Contains(t.Channels, a.Channel) && (step > 0 || len(t.Expected) == 0 || expected)
}

const idLength = 43 // 256 bits in base 62

// newID returns 48 bits of time and 208 random ones. Ids of one moment lie together in every
// index, so a write touches the same few pages however many transactions are stored.
func newID(now time.Time) string {
	var bits [32]byte
	binary.BigEndian.PutUint64(bits[:], uint64(now.UnixMilli())<<16)
	rand.Read(bits[6:])
	id := new(big.Int).SetBytes(bits[:]).Text(62)
	return strings.Repeat("0", idLength-len(id)) + id
}
