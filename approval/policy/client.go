package policy

import (
	"slices"
	"strings"
	"unicode/utf8"

	"assent/approval/client"
)

// A Client is a program that may create transactions. Its slices must not be modified.
type Client struct {
	ID             string
	SecretEnv      string   // the environment variable that contains its secret, if any
	Owner          string   // the person who is the requester of what it creates, if any
	NamesRequester bool     // it is trusted to say who is asking
	Actions        []string // spelt as the actions themselves are
	IdentityTypes  []string // the keys allowed in expected_identities
}

const defaultIdentityType = "channel_user_id"

// loginPolicy is what the clients made by `assent login` may do.
type loginPolicy struct {
	people  []string
	allowed set // the same people
	actions []string
}

// LoginPeople returns the people who may log a machine in.
func (p *Policy) LoginPeople() []string { return slices.Clone(p.login.people) }

// LoginClient describes a client that a person's login made, if they may still log in.
func (p *Policy) LoginClient(id, person string) (Client, bool) {
	if !strings.HasPrefix(id, client.LoginPrefix) || !p.login.allowed[person] {
		return Client{}, false
	}
	return Client{ID: id, Owner: person, Actions: p.login.actions, IdentityTypes: []string{defaultIdentityType}}, true
}

func (r *reader) clients(n *node) {
	for _, entry := range r.entries(n) {
		if blank(entry.key) || !oneLine(entry.key) || utf8.RuneCountInString(entry.key) > maxNameLength {
			r.fault(entry, "%s cannot name a client; use one line of up to %d characters", quote(entry.key), maxNameLength)
		}
		if strings.HasPrefix(entry.key, client.LoginPrefix) {
			r.fault(entry, "names that begin with %s are kept for `assent login`; rename this client", client.LoginPrefix)
		}
		r.policy.clients.add(entry.key, r.client(entry))
	}
}

func (r *reader) client(n *node) Client {
	noFaults := r.watchFaults()
	f := r.fields(n, "client", "secret_env", "owner", "names_requester", "actions!", "identity_types")
	c := Client{
		ID:             n.key,
		SecretEnv:      r.variable(f["secret_env"]),
		Owner:          r.personID(f["owner"]),
		NamesRequester: r.boolean(f["names_requester"]),
		Actions:        distinct(nonEmptyList(r, f["actions"], r.actionName)),
		IdentityTypes:  []string{defaultIdentityType},
	}
	if f["identity_types"] != nil {
		c.IdentityTypes = listOf(r, f["identity_types"], r.line)
	}
	if noFaults() && c.Owner == "" && !c.NamesRequester {
		r.needNoRequester(n, c)
	}
	return c
}

func (r *reader) needNoRequester(n *node, c Client) {
	for _, name := range c.Actions {
		a, _ := r.policy.Action(name)
		if slices.ContainsFunc(a.steps, func(s step) bool { return len(s.when) == 0 && s.asksRequester() }) {
			r.fault(n, "client %s has no requester, and action %s always asks the requester; "+
				"give the client an `owner`, or `names_requester: true`", quote(c.ID), quote(name))
		}
	}
}

func (r *reader) login(n *node) loginPolicy {
	f := r.fields(n, "login", "people!", "actions!")
	people := r.policy.resolve(nonEmptyList(r, f["people"], r.personOrGroup), "")
	return loginPolicy{people, setOf(people), distinct(nonEmptyList(r, f["actions"], r.actionName))}
}
