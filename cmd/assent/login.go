package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"assent/approval/client"
	"assent/gate/login"
	"assent/internal/qr"
	"assent/internal/self"
	"assent/internal/smallfile"
)

type loginCmd struct {
	URL     string `arg:"" name:"url" help:"The host's address. Plain http:// works only on this machine."`
	CA      string `name:"ca" placeholder:"FILE" help:"A PEM file with the authority that signed the host's certificate. It is saved with the login."`
	Machine string `placeholder:"NAME" help:"What the card and assent client list call this machine. Default: its host name."`
	NoQR    bool   `name:"no-qr" help:"Print the link without a QR code."`
}

func (loginCmd) Help() string {
	return `Shows a link. Open it from your registered messenger account, or in a signed-in browser if the host
has no messenger, and confirm: this machine then asks in your name, through assent ask and the gate.

	assent login https://assent.example.com`
}

func (c *loginCmd) Run(ctx context.Context) error {
	dir, err := login.Dir()
	if err != nil {
		return err
	}
	host, err := c.host()
	if err != nil {
		return err
	}
	if c.Machine == "" {
		if c.Machine, err = os.Hostname(); err != nil {
			return fmt.Errorf("name this machine with --machine: %w", err)
		}
	}
	earlier, _ := login.Saved() // logging in replaces a damaged one
	l, replaced, err := host.Obtain(ctx, c.Machine, earlier, c.show)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted: nothing was saved")
	}
	if err != nil {
		return err
	}
	if l.Source, err = l.Save(dir); err != nil {
		return err
	}
	reportLogin(l, earlier, replaced)
	// With a login and no cached rules the gate refuses everything while the host is unreachable.
	if _, err := fetchRules(ctx); err != nil {
		note("The host's rules could not be fetched yet: %v", err)
	}
	witnessLog(ctx, l)
	return nil
}

func (c *loginCmd) host() (login.Login, error) {
	if c.CA == "" {
		return login.Login{URL: c.URL}, nil
	}
	text, err := smallfile.Read(c.CA, 4<<20)
	if err != nil {
		return login.Login{}, fmt.Errorf("read --ca: %w", err)
	}
	ca, err := login.Certificates(text)
	if err != nil {
		return login.Login{}, fmt.Errorf("%s: %w", c.CA, err)
	}
	return login.Login{URL: c.URL, CA: ca}, nil
}

func (c *loginCmd) show(a client.LoginAttempt) {
	if code, err := qr.Terminal(a.Link); err == nil && !c.NoQR { // a link too long to draw can still be opened
		fmt.Fprint(os.Stderr, code)
	}
	links := strings.Join(append([]string{a.Link}, a.OtherLinks...), "\n  or ")
	note("  %s\n\nOpen this link as yourself within %d minutes.", links, a.ExpiresIn/60)
	note("Confirm if it names %s and shows the code %s.", c.Machine, a.UserCode)
	if a.Replaces != "" {
		note("That will replace this machine's login %s.", a.Replaces)
	}
}

func reportLogin(l, earlier login.Login, replaced string) {
	say("Logged in to %s as %s. The credential %s is in %s.", l.URL, l.Person, l.ClientID, l.Source)
	switch {
	case replaced != "":
		say("It replaces %s, which is now revoked.", replaced)
	case earlier.IsFor(l.URL):
		say("It replaces %s, which the host no longer accepted.", earlier.ClientID)
	case earlier.URL != "":
		say("It replaces the login to %s. To end that one, run there: assent client revoke %s", earlier.URL, self.Quote(earlier.ClientID))
	}
	if os.Getenv("ASSENT_CLIENT_ID") != "" {
		say("ASSENT_CLIENT_ID is set, and wins over this login: unset it.")
	}
	say("To guard the agents on this machine: %s", self.Command("gate", "install"))
}
