package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/ask"
	"assent/gate/login"
	"assent/internal/secret"
)

// The statuses of ask, beside 0 for confirmed and exitError.
const (
	exitDeclined exitStatus = 1
	exitExpired  exitStatus = 3
	exitLowered  exitStatus = 4
)

type askCmd struct {
	Action           string         `arg:"" help:"One of the client's actions in the policy."`
	Slots            []string       `arg:"" optional:"" name:"slot=value" help:"The values that the approver reads. After them, -- and a command to run if confirmed."`
	URL              string         `name:"url" placeholder:"URL" help:"The host's address."`
	ClientID         string         `placeholder:"ID" help:"The client to ask as. Its secret comes from ASSENT_CLIENT_SECRET or ASSENT_CLIENT_SECRET_FILE."`
	Binding          string         `placeholder:"TEXT" help:"Stands for the exact action, such as a commit's hash. Default: a hash of the command, if there is one."`
	TTL              *time.Duration `name:"ttl" placeholder:"DURATION" help:"How long the approvers have, from 1m to the action's max_ttl. Default: the action's ttl."`
	Requester        string         `placeholder:"PERSON" help:"Who asks, for a client with names_requester."`
	IdempotencyKey   string         `env:"-" placeholder:"KEY" help:"A repeat with the same key waits on the first transaction, and sends no second card."`
	AcceptChanges    bool           `env:"-" help:"Let an approver lower a slot that has adjust: lower. A command takes the approved number as {slot}."`
	RefuseBreakGlass bool           `help:"Fail if it is confirmed by breaking the glass."`
	JSON             bool           `name:"json" help:"Print the final result on stdout."`
	NoQR             bool           `name:"no-qr" help:"Print links without QR codes."`

	command []string // what follows "--", untouched by the flag parser; nil if there is no "--"
}

func (askCmd) Help() string {
	return `Exits 0 if confirmed, 1 if declined, 2 on any error or failure, and 3 if expired.
With --accept-changes it exits 4, never 0, if less was approved.
With -- COMMAND it spends the approval, runs the command with no shell, and exits as that does.
Ctrl-C cancels the transaction. With no client id, it asks as the login that assent login saved.

Examples:

	export ASSENT_URL=https://assent.example.com ASSENT_CLIENT_ID=ci ASSENT_CLIENT_SECRET=...
	assent ask deploy version=1.4.2 -- ./deploy.sh 1.4.2
	assent ask deploy version=1.4.2 --ttl 2h --json > result.json
	assent ask costly-run run=eval cost_usd=6250 --accept-changes -- ./eval.sh --budget {cost_usd}`
}

// Validate is called by kong.
func (c *askCmd) Validate() error {
	if c.TTL != nil && *c.TTL <= 0 {
		return errors.New("--ttl must be positive, as in 30m")
	}
	return nil
}

func (c *askCmd) Run(ctx context.Context) error {
	request, err := c.request()
	if err != nil {
		return err
	}
	var command *ask.Executable
	if c.command != nil {
		if command, err = ask.FindExecutable(c.command); err != nil {
			return err
		}
		if err := command.CheckPlaceholders(request); err != nil {
			return err
		}
	}
	caller, key, err := c.client()
	if err != nil {
		return err
	}
	gate.MaskRequest(&request, c.command, key)
	if command != nil {
		command.Bind(&request)
	}
	decision, err := ask.Decide(ctx, caller, request, &ask.Printer{To: os.Stderr, QR: !c.NoQR})
	if c.JSON && decision.Outcome != "" {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(decision))
	}
	switch {
	case err != nil:
		return err
	case decision.BreakGlass != nil && c.RefuseBreakGlass:
		return errors.New("it was confirmed by breaking the glass, and --refuse-break-glass is set: ask again, and wait for its approvers")
	case decision.Outcome == client.Confirmed && command != nil:
		status, err := command.Run(ctx, caller, decision, request)
		return confirmedStatus(decision, status, err)
	case decision.Unusable:
		return errors.New("this approval has been used, is too old, or was voided by a restore: ask again, with a new idempotency key")
	case decision.Outcome == client.Confirmed:
		return confirmedStatus(decision, 0, nil)
	case decision.Outcome == client.Declined:
		return exitDeclined
	case decision.Outcome == client.Expired:
		return exitExpired
	}
	return exitError
}

// confirmedStatus is 0 only if all that was asked for was confirmed, and any command succeeded.
func confirmedStatus(e ask.Ending, commandStatus int, err error) error {
	switch {
	case err != nil:
		return err
	case commandStatus != 0:
		return exitStatus(commandStatus)
	case len(e.Changes) > 0:
		return exitLowered
	}
	return nil
}

func (c *askCmd) request() (client.Request, error) {
	slots, err := ask.ParseSlots(c.Slots)
	r := client.Request{
		ActionType: c.Action, SlotValues: slots, Binding: c.Binding,
		Requester: c.Requester, IdempotencyKey: c.IdempotencyKey, AcceptChanges: c.AcceptChanges, QR: new(false),
	}
	if c.TTL != nil {
		r.TTLSeconds = new(int(c.TTL.Seconds()))
	}
	return r, err
}

func (c *askCmd) client() (_ *client.Client, key string, err error) {
	if key, err = secret.Read(ask.SecretVariable); err != nil {
		return nil, "", err
	}
	if c.ClientID == "" && key == "" {
		if saved, savedKey, err := c.savedClient(); !errors.Is(err, login.ErrNone) {
			return saved, savedKey, err
		}
	}
	var missing []string
	for _, setting := range [][2]string{{"ASSENT_URL", c.URL}, {"ASSENT_CLIENT_ID", c.ClientID}, {ask.SecretVariable, key}} {
		if setting[1] == "" {
			missing = append(missing, setting[0])
		}
	}
	if len(missing) > 0 {
		return nil, "", fmt.Errorf("set %s: on the host, assent serve prints the URL, and assent client add the id and secret; or run assent login URL", commas(missing))
	}
	caller, err := login.Login{URL: c.URL, ClientID: c.ClientID, Secret: key}.Client()
	return caller, key, err
}

// savedClient uses the saved login. It never sends that secret to any other host.
func (c *askCmd) savedClient() (_ *client.Client, key string, err error) {
	saved, err := login.Saved()
	if err != nil {
		return nil, "", err
	}
	if c.URL != "" && !saved.IsFor(c.URL) {
		return nil, "", fmt.Errorf("this machine is logged in to %s, not to the host in --url or ASSENT_URL: drop that, or run assent login with it", saved.URL)
	}
	caller, err := saved.Client()
	return caller, saved.Secret, err
}
