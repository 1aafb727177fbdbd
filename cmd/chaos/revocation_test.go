//go:build chaos && linux

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"assent/approval/client"
)

// revoke follows the manual for a leaked key file, with an approval unused and a tap on its way.
func (o *operator) revoke(ctx context.Context, b injection) error {
	spent, held, late := o.stage(ctx, spentBefore, approve, true), o.stage(ctx, heldOver, approve, true), o.stage(ctx, approvedTooLate, approve, false)
	close(spent.maySpend)
	if err := errors.Join(o.awaitStaged(ctx, held, late), awaitFinished(ctx, spent), o.keepCheckpoint(ctx)); err != nil {
		return err
	}
	leaks, err := o.leak(ctx, spent)
	if err != nil {
		return err
	}
	if err := errors.Join(o.tryLeaks(ctx, leaks, true), o.stopReplicas()); err != nil {
		return err
	}
	stopped := time.Now()
	close(held.maySpend)
	close(late.maySpend)
	close(late.mayAnswer)
	if err := o.replaceKeys(ctx, b); err != nil {
		return err
	}
	if _, err := o.run(ctx, "access", "confirm", "--all"); err != nil {
		return err
	}
	o.secrets.Add(1)
	if err := o.startReplicas(ctx); err != nil {
		return err
	}
	o.incidents, o.leaks = append(o.incidents, incident{reason: client.KeysRevoked, outage: since(stopped)}), append(o.leaks, leaks...)
	return o.tryLeaks(ctx, leaks, false)
}

// replaceKeys succeeds at the third attempt. The first is struck before the database has moved to the new keys, and the
// second after that, while it voids what was open.
func (o *operator) replaceKeys(ctx context.Context, b injection) error {
	args := []string{"keys", "rotate", "--revoke"}
	strikes := []interruption{killCommand, crashUnderCommand}
	for i, lock := range []string{`SELECT FROM audit_entries ORDER BY id LIMIT 1 FOR SHARE`, `LOCK river_job IN SHARE MODE`} {
		if err := o.awaitAlone(ctx); err != nil {
			return err
		}
		if err := b.interrupt(ctx, strikes[(*seed+uint64(len(o.incidents)+i))%2], lock, args...); err != nil {
			return err
		}
	}
	if err := o.awaitAlone(ctx); err != nil {
		return err
	}
	if _, err := o.run(ctx, "access", "confirm", "--all"); !refused(err, 2, "has not finished") {
		return fmt.Errorf("the database opens halfway through a revocation (error: %w)", err)
	}
	_, err := o.run(ctx, args...)
	return err
}

// A leak is something that the old keys made. Its try gives an error for anything but success or a plain refusal.
type leak struct {
	name string
	try  func(context.Context) (works bool, err error)
}

// tryLeaks is also run before each revocation, to show that it can tell the difference.
func (o *operator) tryLeaks(ctx context.Context, leaks []leak, want bool) (err error) {
	for _, l := range leaks {
		if works, tryErr := l.try(ctx); tryErr != nil || works != want {
			err = errors.Join(err, fmt.Errorf("%s works: %t, want %t (error: %w)", l.name, works, want, tryErr))
		}
	}
	return err
}

// leak copies the key file, and what its keys have made for a confirmed transaction and its client.
func (o *operator) leak(ctx context.Context, p *play) ([]leak, error) {
	dir, w, secret := o.path("leak-"+p.job()), p.observed(), o.secret()
	in := func(name string) string { return filepath.Join(dir, name) }
	signIn := func(r *http.Request) { r.SetBasicAuth("agent", secret) }
	var token struct {
		Value string `json:"access_token"`
	}
	_, granted, tokenErr := o.request(ctx, &o.replicas[0], "/connect/token", "grant_type=client_credentials", signIn)
	keys, keysErr := os.ReadFile(o.path("data/keys.json"))
	auditKey, auditErr := o.run(ctx, "audit", "key")
	if err := errors.Join(tokenErr, keysErr, auditErr, json.Unmarshal(granted, &token), os.Mkdir(dir, 0o700),
		os.WriteFile(in("keys.json"), keys, 0o600), os.WriteFile(in("receipt"), []byte(w.receipt), 0o600)); err != nil {
		return nil, err
	}
	return []leak{
		{"the client's secret", o.anyReplicaAccepts("/connect/token", "grant_type=client_credentials", signIn)},
		{"an access token", o.anyReplicaAccepts("/api/transaction/"+w.id+"/result", "", func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token.Value) })},
		{"the key file", func(ctx context.Context) (bool, error) {
			return o.succeeds(ctx, 2, "same key file", "keys", "list", "--data", dir)
		}},
		{"a receipt", func(ctx context.Context) (bool, error) {
			_, published, err := o.request(ctx, &o.replicas[0], "/.well-known/jwks", "", func(*http.Request) {})
			if err := errors.Join(err, os.WriteFile(in("jwks"), published, 0o600)); err != nil {
				return false, err
			}
			return o.succeeds(ctx, 1, "not among the saved keys",
				"receipt", "verify", in("receipt"), "--keys", in("jwks"), "--client", "agent", "--action", p.action(), "--binding", p.job())
		}},
		{"the log's key", func(ctx context.Context) (bool, error) {
			if err := o.save(ctx, in("export"), "audit", "export"); err != nil {
				return false, err
			}
			return o.succeeds(ctx, 2, "this key was revoked", "audit", "verify", "--file", in("export"), "--key", string(auditKey))
		}},
	}, nil
}

// succeeds runs a command that must succeed, or else be refused with this status and these words.
func (o *operator) succeeds(ctx context.Context, status int, words string, args ...string) (bool, error) {
	_, err := o.run(ctx, args...)
	if refused(err, status, words) {
		return false, nil
	}
	return err == nil, err
}

func (o *operator) anyReplicaAccepts(path, form string, authorise func(*http.Request)) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		for i := range o.replicas {
			if accepted, _, err := o.request(ctx, &o.replicas[i], path, form, authorise); accepted || err != nil {
				return accepted, err
			}
		}
		return false, nil
	}
}

// request gets a path, or posts a form to it, until a replica answers 200 or 401.
func (o *operator) request(ctx context.Context, r *replica, path, form string, authorise func(*http.Request)) (accepted bool, body []byte, err error) {
	method, status := http.MethodGet, 0
	if form != "" {
		method = http.MethodPost
	}
	if !eventually(ctx, patience, func() bool {
		request, _ := http.NewRequestWithContext(ctx, method, "http://"+r.address+path, strings.NewReader(form))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		authorise(request)
		var reply *http.Response
		if reply, err = transport.RoundTrip(request); err != nil {
			return false
		}
		defer reply.Body.Close()
		status = reply.StatusCode
		body, err = io.ReadAll(reply.Body)
		return err == nil && (status == http.StatusOK || status == http.StatusUnauthorized)
	}) {
		return false, nil, fmt.Errorf("%s gives %d %s (error: %w)", path, status, body, err)
	}
	return status == http.StatusOK, body, nil
}
