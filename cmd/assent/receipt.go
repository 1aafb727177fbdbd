package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"assent/gate/ask"
	"assent/gate/login"
	"assent/gate/receipt"
)

// exitRefused is the status of a receipt that does not prove what was expected.
const exitRefused exitStatus = 1

type receiptCmd struct {
	Verify receiptVerifyCmd `cmd:"" help:"Check a receipt offline against saved keys and what you expect."`
	Keys   receiptKeysCmd   `cmd:"" help:"Print the host's public keys, to save for verify."`
}

type receiptVerifyCmd struct {
	File     string         `arg:"" optional:"" help:"A receipt, or the output of ask --json. Default: -, for stdin."`
	Slots    []string       `arg:"" optional:"" name:"slot=value" help:"The values that must have been approved."`
	Keys     string         `required:"" placeholder:"FILE" help:"What assent receipt keys printed."`
	Client   string         `required:"" placeholder:"ID" help:"The client that must have asked."`
	Action   string         `required:"" placeholder:"NAME" help:"The action that must have been approved."`
	Binding  string         `placeholder:"TEXT" help:"The binding that it must have. Left out, it must have none."`
	MaxAge   *time.Duration `placeholder:"DURATION" help:"How long ago it may have been confirmed. Default: any time."`
	Approver []string       `placeholder:"PERSON" help:"Someone who must have approved. May be repeated."`

	RefuseBreakGlass bool `help:"Refuse a receipt that was confirmed by breaking the glass."`
}

func (receiptVerifyCmd) Help() string {
	return `Exits 0 and prints how it was confirmed, 1 with each mismatch, or 2 on any error.

A slot that you do not name is NOT checked: any value passes, and is printed as "Not checked".
But a slot that an approver lowered must be named, with the approved value.
Write slot= to demand that it had no value. Values are compared by the slot's type, as the host does:
1.10 is 1.1 in a number, and not in a string.

A receipt passes as often as it is shown. Narrow that with --binding and --max-age.

Examples:

	assent receipt keys > assent-keys.json
	assent receipt verify result.json --keys assent-keys.json --client ci --action deploy \
	    --binding "$COMMIT" version=1.4.2 --max-age 1h --approver manager`
}

// Validate is called by kong.
func (c *receiptVerifyCmd) Validate() error {
	if c.MaxAge != nil && *c.MaxAge <= 0 {
		return errors.New("--max-age must be positive, as in 1h")
	}
	if c.Approver != nil && len(c.Approver) == 0 {
		return errors.New("--approver is blank: name a person, or leave it out")
	}
	return nil
}

func (c *receiptVerifyCmd) Run() error {
	err := c.verify()
	refusal, refused := errors.AsType[receipt.Refusal](err)
	if !refused {
		return err
	}
	for _, reason := range refusal {
		note("Refused: %s", reason)
	}
	return exitRefused
}

func (c *receiptVerifyCmd) verify() error {
	file, want, err := c.expected()
	if err != nil {
		return err
	}
	keys, err := readInput(c.Keys, receipt.ReadKeys)
	if err != nil {
		return err
	}
	token, err := readInput(file, receipt.Read)
	if err != nil {
		return err
	}
	claims, err := receipt.Verify(token, keys, want, time.Now())
	if err == nil {
		printReceipt(claims, want)
	}
	return err
}

// expected takes the first argument for the file unless it is slot=value. No slot's name has a slash.
func (c *receiptVerifyCmd) expected() (file string, want receipt.Expected, err error) {
	file, slots := cmp.Or(c.File, "-"), c.Slots
	if name, _, isSlot := strings.Cut(file, "="); isSlot && !strings.ContainsAny(name, `/\`) {
		file, slots = "-", append([]string{file}, slots...)
	}
	want = receipt.Expected{Client: c.Client, Action: c.Action, Binding: c.Binding, Approvers: c.Approver, RefuseBreakGlass: c.RefuseBreakGlass}
	if c.MaxAge != nil {
		want.MaxAge = *c.MaxAge
	}
	want.Slots, err = ask.ParseSlots(slots)
	return file, want, err
}

// readInput reads the file at path, or stdin for "-".
func readInput[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return value, err
		}
		defer file.Close()
	}
	if value, err = read(file); err != nil {
		return value, fmt.Errorf("read %s: %w", file.Name(), err)
	}
	return value, nil
}

func printReceipt(c receipt.Claims, want receipt.Expected) {
	say("Verified: %s", c.Question)
	say("Transaction %s at %s, asked by %s", c.TransactionID, c.Issuer, cmp.Or(c.Requester, c.ClientID))
	for _, a := range c.Approvers {
		say("Approved by %s (%s) in step %q at %s", cmp.Or(a.Person, "an unregistered account"), a.Account, a.Step, a.Time.Format(time.RFC3339))
	}
	for _, line := range ask.Exceptions(c.Changes, c.ByPolicy, c.BreakGlass) {
		say("%s", line)
	}
	for _, name := range slices.Sorted(maps.Keys(c.SlotValues)) {
		if _, named := want.Slots[name]; !named {
			say("Not checked: %s=%q", name, c.SlotValues[name])
		}
	}
}

type receiptKeysCmd struct {
	URL string `name:"url" placeholder:"URL" help:"The host's address. Default: the one that assent login saved."`
}

func (receiptKeysCmd) Help() string {
	return `Save them once, where whoever brings a receipt cannot change them.

Example:

	assent receipt keys --url https://assent.example.com > assent-keys.json`
}

func (c *receiptKeysCmd) Run(ctx context.Context) error {
	url, transport, err := c.host()
	if err != nil {
		return err
	}
	keys, err := receipt.FetchKeys(ctx, url, transport)
	if err == nil {
		_, err = fmt.Println(keys)
	}
	return err
}

// host returns the URL to ask. It trusts the login's saved certificate authority only for that login's host.
func (c *receiptKeysCmd) host() (url string, _ http.RoundTripper, _ error) {
	saved, err := login.Saved()
	switch {
	case c.URL != "" && !saved.IsFor(c.URL):
		return c.URL, nil, nil
	case errors.Is(err, login.ErrNone):
		return "", nil, errors.New("name the host with --url or ASSENT_URL")
	case err != nil:
		return "", nil, err
	}
	cfg, err := saved.Config()
	if err != nil || cfg.HTTPClient == nil {
		return saved.URL, nil, err
	}
	return saved.URL, cfg.HTTPClient.Transport, nil
}
