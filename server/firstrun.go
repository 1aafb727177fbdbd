package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"assent/approval"
	"assent/approval/policy"
	"assent/approval/rowauth"
	"assent/approval/rules"
)

// StarterClient is the one client of the starter policy.
const StarterClient = "cli"

const firstInvitationTTL = 15 * time.Minute

// Starter returns the starter policy for a person named after this process's user, or after the one who ran sudo.
// Only one for a host with no messenger lets actions be answered on the web.
func Starter(messenger bool) []byte {
	login := os.Getenv("SUDO_USER")
	if u, err := user.Current(); err == nil && login == "" {
		login = u.Username
	}
	if messenger {
		return policy.Starter(personFor(login))
	}
	return policy.InboxStarter(personFor(login))
}

var notInID = regexp.MustCompile(`[^\pL\pN._-]+`)

func personFor(login string) string {
	login = login[strings.LastIndex(login, `\`)+1:] // DOMAIN\user
	person := strings.Trim(notInID.ReplaceAllString(strings.ToLower(login), "-"), "._-")
	if _, err := policy.Parse(policy.Starter(person)); err != nil { // empty, too long, or a word that the policy reserves
		return "owner"
	}
	return person
}

// WriteStarter writes the starter policy at path if nothing is there. It refuses for a data folder
// or a database that a host has used: loading a starter would end everyone's accounts, over a
// mistyped path or a new replica.
func WriteStarter(ctx context.Context, path string, cfg Config) (written bool, err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return false, nil // reading it reports any other trouble
	}
	if exists(cfg.keyFile()) {
		return false, fmt.Errorf("there is no policy at %s, and a starter would remove the people of the host in %s: "+
			"name its policy with --policy, or to start over save there what assent policy starter prints, and edit it", path, cfg.Data)
	}
	switch used, err := hasPolicy(ctx, cfg.DatabaseURL); {
	case err != nil:
		return false, err
	case used:
		return false, fmt.Errorf("there is no policy at %s, and a starter would remove the people of the host in DATABASE_URL: "+
			"copy its policy there and its keys.json into %s, or name them with --policy and --data", path, cfg.Data)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, Starter(cfg.HasMessenger()), 0o644)); err != nil {
		return false, fmt.Errorf("write a starter policy: %w; name a policy with --policy, or a writable folder with --data", err)
	}
	return true, nil
}

// HasServed reports whether a host has ever run with this data folder.
func (c Config) HasServed() bool { return exists(c.keyFile()) }

// RefuseInUse fails if a host or a command is connected to the database of DatabaseURL, or if the data
// folder needs one and there is none. It does not look at a private Postgres.
func (c Config) RefuseInUse(ctx context.Context) error {
	if c.DatabaseURL == "" {
		return c.refusePrivate()
	}
	db, err := newPool(ctx, c.DatabaseURL, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	alone, err := shutOthersOut(ctx, db, "a host or another assent command is connected to the database of DATABASE_URL: stop every replica first")
	if err == nil {
		letOthersIn(ctx, alone)
	}
	return err
}

func hasPolicy(ctx context.Context, url string) (bool, error) {
	if url == "" {
		return false, nil
	}
	db, err := newPool(ctx, url, admit)
	if err != nil {
		return false, err
	}
	defer db.Close()
	return hasRows(ctx, db, "policies")
}

// refuseStrayStarter keeps a starter that nobody has edited from replacing another policy. A replica
// has one if its first start was without DATABASE_URL, or before that database had a host.
func (s *Store) refuseStrayStarter(ctx context.Context, text []byte) error {
	person := starterFor(text)
	if person == "" {
		return nil
	}
	inForce, err := s.Approvals.Policies.Status(ctx)
	switch {
	case errors.Is(err, approval.ErrNoPolicy), errors.As(err, new(rowauth.AlteredError)):
		return nil
	case err != nil || starterFor(inForce.Text) == person:
		return err
	}
	return errors.New("this policy is the starter, unedited, and would replace the one in force on every replica: " +
		"give this replica the host's policy, or to start over on purpose, add a comment to this one")
}

// starterFor returns whom text is the unedited starter for, or "".
func starterFor(text []byte) string {
	p, err := policy.Parse(text)
	if err != nil {
		return ""
	}
	if person := firstPerson(p); policy.IsStarter(text, person) {
		return person
	}
	return ""
}

// A Welcome is what is left to do before a host can be used.
type Welcome struct {
	// Starter reports that the policy is the starter, unchanged.
	Starter bool
	// Invitation enrols the first person, on a host where nobody has an account.
	Invitation *Invitation
	// Inbox says that some action can be answered on the web.
	Inbox bool
	// First is whom the starter was written for, if the policy began as one.
	First string
	// Secret is a new one for [StarterClient], if the policy is the starter and it never had one.
	Secret string
	// Unenrolled lists the other people with no account, and Secretless the clients that never had a secret.
	Unenrolled, Secretless []string
	// Login says that the policy lets someone log a machine in.
	Login bool
}

// Welcome prepares the first steps under the settings that the host was started with, once its
// messenger, if any, is usable. It works from what is stored, so a first run that failed loses nothing.
// Where nobody can be asked, it prepares nothing.
func (s *Store) Welcome(ctx context.Context, cfg Config) (w Welcome, err error) {
	p, err := policy.Parse(cfg.Policy)
	if err != nil {
		return w, err
	}
	w = Welcome{Starter: starterFor(cfg.Policy) != "", First: firstPerson(p), Inbox: p.Uses(rules.Web), Login: len(p.LoginPeople()) > 0}
	if cfg.HasMessenger() {
		err = s.welcomePeople(ctx, &w, p)
	}
	if err != nil || !cfg.HasMessenger() && !w.Inbox {
		return w, err
	}
	return w, s.welcomeClients(ctx, &w, p)
}

// firstPerson returns whom the starter was written for, even after others have joined its policy.
func firstPerson(p *policy.Policy) string {
	c, _ := p.Client(StarterClient)
	return c.Owner
}

func (s *Store) welcomePeople(ctx context.Context, w *Welcome, p *policy.Policy) (err error) {
	if err := s.awaitChannel(ctx); err != nil {
		return err
	}
	if w.Unenrolled, err = s.Unenrolled(ctx); err != nil || w.First == "" || len(w.Unenrolled) < len(p.People()) {
		return err
	}
	invitation, err := s.Invite(ctx, w.First, firstInvitationTTL)
	if err != nil {
		return err
	}
	w.Invitation = &invitation
	w.Unenrolled = slices.DeleteFunc(w.Unenrolled, func(id string) bool { return id == w.First })
	return nil
}

func (s *Store) welcomeClients(ctx context.Context, w *Welcome, p *policy.Policy) error {
	clients, err := s.Identities.Clients(ctx)
	if err != nil {
		return err
	}
	for _, status := range clients {
		if c, _ := p.Client(status.ID); status.Source == "" && c.SecretEnv == "" {
			w.Secretless = append(w.Secretless, status.ID)
		}
	}
	if w.Starter && len(w.Secretless) > 0 {
		w.Secretless = nil
		w.Secret, err = s.Identities.AddSecret(ctx, StarterClient)
	}
	return err
}
