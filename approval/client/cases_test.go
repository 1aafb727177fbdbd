package client_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/login"
	"assent/gate/receipt"
)

// These tests run the cases in sdk/cases, which the Python and TypeScript clients must pass too.

func TestSharedCases(t *testing.T) { runCases(t, driveGo) }

// A driver makes one client, with the job's environment, and says how each call ended.
type driver func(*testing.T, job) []string

type job struct {
	Env   map[string]string `json:"env"`
	Calls []call            `json:"calls"`
}

type call struct {
	// Call is connect, create, ask (a create that masks secrets), result, cancel, consume, wait, watch (a wait with progress) or verify.
	Call    string          `json:"call"`
	ID      string          `json:"id"`
	Action  string          `json:"action"`
	Slots   json.RawMessage `json:"slots,omitempty"`
	Binding string          `json:"binding"`
	Key     string          `json:"key"`
	Want    string          `json:"want"`

	AcceptChanges bool `json:"accept_changes,omitempty"`

	// These are for verify.
	Token     string   `json:"token"`
	Keys      string   `json:"keys"`
	ClientID  string   `json:"client_id"`
	Approvers []string `json:"approvers,omitempty"`
	MaxAge    int64    `json:"max_age,omitempty"` // seconds

	RefuseBreakGlass bool `json:"refuse_break_glass,omitempty"`
}

func runCases(t *testing.T, drive driver) {
	replies := load[map[string]scriptedReply](t, "replies.json")
	for _, c := range append(load[[]hostCase](t, "calls.json"), load[[]hostCase](t, "logins.json")...) {
		t.Run(c.Name, func(t *testing.T) { runJob(t, drive, c.start(t, replies)) })
	}
	receipts := load[receiptCases](t, "receipts.json")
	for _, c := range receipts.Cases {
		t.Run("receipt: "+c.Name, func(t *testing.T) { runJob(t, drive, c.sign(t, receipts.Claims)) })
	}
}

func runJob(t *testing.T, drive driver, j job) {
	got := drive(t, j)
	if len(got) != len(j.Calls) {
		t.Fatalf("got %q for %d calls", got, len(j.Calls))
	}
	for i, c := range j.Calls {
		if got[i] != c.Want {
			t.Errorf("call %d, %s: got %q, want %q", i+1, c.Call, got[i], c.Want)
		}
	}
}

func load[T any](t *testing.T, name string) (cases T) {
	file, err := os.Open(filepath.Join("../../sdk/cases", name))
	must(t, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&cases))
	return cases
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func driveGo(t *testing.T, j job) (got []string) {
	for name, value := range j.Env {
		t.Setenv(name, value)
	}
	found, err := login.Find()
	if err != nil {
		return []string{"no login"}
	}
	host, err := found.Client()
	if err != nil {
		return []string{"no login"}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, c := range j.Calls {
		said, err := c.perform(ctx, host)
		if problem, ok := errors.AsType[*client.Problem](err); ok {
			said, err = "problem "+problem.Code, nil
		}
		must(t, err)
		got = append(got, said)
	}
	return got
}

func (c call) perform(ctx context.Context, host *client.Client) (string, error) {
	var slots client.Slots
	if c.Slots != nil {
		if err := json.Unmarshal(c.Slots, &slots); err != nil {
			return "", err
		}
	}
	switch c.Call {
	case "connect":
		return "connected", nil
	case "create":
		created, err := host.Create(ctx, client.Request{ActionType: c.Action, SlotValues: slots, Binding: c.Binding, IdempotencyKey: c.Key, AcceptChanges: c.AcceptChanges})
		return created.TransactionID, err
	case "ask":
		request := client.Request{ActionType: c.Action, SlotValues: slots}
		gate.MaskRequest(&request, nil, "key")
		created, err := host.Create(ctx, request)
		return created.TransactionID, err
	case "result":
		return describe(host.Result(ctx, c.ID))
	case "cancel":
		return describe(host.Cancel(ctx, c.ID))
	case "consume":
		return "consumed", host.Consume(ctx, c.ID, client.Use{ActionType: c.Action, SlotValues: slots, Binding: c.Binding})
	case "wait":
		return describe(host.Wait(ctx, c.ID, nil))
	case "watch":
		var seen []string
		end, err := describe(host.Wait(ctx, c.ID, func(r client.Result) { seen = append(seen, r.Step.WaitingFor...) }))
		return strings.Join(append(seen, end), ", "), err
	case "verify":
		return c.verify(slots)
	}
	return "", errors.New("no such call: " + c.Call)
}

func (c call) verify(slots client.Slots) (string, error) {
	keys, err := receipt.ReadKeys(strings.NewReader(c.Keys))
	if err != nil {
		return "", err
	}
	claims, refusal := receipt.Verify(c.Token, keys, receipt.Expected{
		Client: c.ClientID, Action: c.Action, Binding: c.Binding, Slots: slots,
		Approvers: c.Approvers, MaxAge: time.Duration(c.MaxAge) * time.Second, RefuseBreakGlass: c.RefuseBreakGlass,
	}, time.Now())
	if refusal == nil {
		return claims.TransactionID, nil
	}
	return "refused", nil
}

func describe(r client.Result, err error) (string, error) {
	said := string(r.Outcome)
	if r.Reason != nil {
		said += " " + string(*r.Reason)
	}
	if r.Note != nil {
		said += " " + *r.Note
	}
	if r.Unusable {
		said += " unusable"
	}
	for _, u := range cmp.Or(r.Step, &client.Step{}).Unreachable {
		said += fmt.Sprintf(" %s %s %d", u.Person, u.Cause, u.Until.Unix())
	}
	for slot, change := range r.Changes {
		said += fmt.Sprintf(" %s %s to %s", slot, change.Asked, change.Approved)
	}
	if r.ByPolicy {
		said += " by policy"
	}
	if r.BreakGlass != nil {
		said += fmt.Sprintf(" by %s: %s", r.BreakGlass.Person, r.BreakGlass.Reason)
	}
	return said, err
}
