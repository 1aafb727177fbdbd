package rules

// The channels that are not chats.
const (
	// Web is the host's own pages. Every person has an account there, whose id is the person's.
	// Nothing is sent to it, so it is always usable, and its cards are drawn when a page asks for them.
	Web = "web"
	// Email tells people what waits in their inbox on the web. It takes no answers, and has no link.
	Email = "email"
	// Push does the same through one browser's notifications. It goes with Web, and no action lists it.
	Push = "push"
	// Passkey is no way to reach anyone. A passkey is an account so that it ends, and is suspended, as the others are.
	Passkey = "passkey"
)

// An Account is someone's address in one channel. Only Channel and ID prove anything.
type Account struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
	// Name and Language are what the messenger says of the account. Its owner chooses both.
	Name     string `json:"name,omitempty"`
	Language string `json:"language,omitempty"`
	// Person is whom the account is registered to, or empty. The host looks it up, and ignores it as input.
	Person string `json:"person,omitempty"`
}

// WebAccount returns a person's account on the host's own pages.
func WebAccount(person string) Account { return Account{Channel: Web, ID: person, Person: person} }

// String returns the account as "CHANNEL:ID".
func (a Account) String() string { return a.Channel + ":" + a.ID }

// Is reports whether both are the same address.
func (a Account) Is(b Account) bool { return a.Channel == b.Channel && a.ID == b.ID }

// InChat reports whether the account is a messenger's, and so can be written to.
func (a Account) InChat() bool { return a.Channel != Web && a.Channel != Passkey && !a.onlyNotifies() }

func (a Account) onlyNotifies() bool { return a.Channel == Email || a.Channel == Push }

// Actor names the account's owner in the audit log.
func (a Account) Actor() string {
	if a.Person == "" {
		return a.String()
	}
	return "person:" + a.Person
}

func sameOwner(a, b Account) bool { return a.Is(b) || a.Person != "" && a.Person == b.Person }
