package main

import (
	"context"
	"log/slog"
	"path/filepath"

	"assent/server"
)

type keysCmd struct {
	List   keysListCmd   `cmd:"" help:"List the keys in the key file, oldest first."`
	Rotate keysRotateCmd `cmd:"" help:"Sign with a new key. The old ones still verify, unless you revoke them."`
}

type keysListCmd struct{ dataFlag }

func (c *keysListCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		for _, id := range store.Keys.RevokedIDs() {
			say("%s  revoked", id)
		}
		role := "retired"
		for _, key := range store.Keys.Public() {
			if key.ID == store.Keys.SigningID() {
				say("%s  signing", key.ID)
				role = "prepared"
			} else {
				say("%s  %s", key.ID, role)
			}
		}
		return nil
	})
}

type keysRotateCmd struct {
	dataFlag
	Prepare bool `env:"-" xor:"how" help:"Only add the key, so that replicas and deploy jobs know it before the next rotate makes it sign."`
	Revoke  bool `env:"-" xor:"how" help:"After a leak of the key file: replace all of it, and end everything that it could have made."`
}

func (keysRotateCmd) Help() string {
	return `A host reads the key file when it starts. With replicas, follow each command by copying the file to
all of them and restarting them one by one.

--revoke needs every replica stopped. It ends all secrets, logins, sessions, links, passkeys and open
requests, suspends all accounts until you confirm them, and prints what to hand out again.

Examples:

	assent keys rotate --prepare
	assent keys rotate
	assent keys rotate --revoke`
}

func (c *keysRotateCmd) Run(ctx context.Context, log *slog.Logger) error {
	if c.Revoke {
		return c.revoke(ctx, log)
	}
	return c.withStore(ctx, log, func(store *server.Store) error {
		change, result := store.Identities.RotateKey, "Key %s signs from each host's next start."
		if c.Prepare {
			change, result = store.Identities.PrepareKey, "Key %s is prepared, and will sign after the next assent keys rotate."
		}
		id, err := change(ctx, store.KeyFile)
		if err != nil {
			return err
		}
		say(result, id)
		say("1. Back up %s, and copy it to every replica.", store.KeyFile)
		say("2. Restart each host.")
		say("3. Where a deploy job keeps the public keys, save them again with assent receipt keys.")
		return nil
	})
}

func (c *keysRotateCmd) revoke(ctx context.Context, log *slog.Logger) error {
	cfg, err := c.config(log)
	if err != nil {
		return err
	}
	r, err := server.Revoke(ctx, cfg)
	if err != nil {
		return err
	}
	say("The old keys are revoked, and key %s has taken over.", r.KeyID)
	say("Ended: %d pending, %d confirmed, %d granted; and every secret, login, session, link, passkey and notification.", r.Pending, r.Confirmed, r.Grants)
	if r.Resumed {
		say("That finished an earlier attempt, with its keys. If you made none, or the folder has leaked since, run this again.")
	}
	say("\nBefore you start the host:")
	say("1. Check the policy file, and replace the messengers' tokens and the database's password if they leaked too.")
	say("2. Check the log against a checkpoint from before the leak, and any redaction that this lists: %s", c.commandLine("audit", "verify", "--checkpoint", "FILE"))
	say("3. Copy %s to every replica and to your safe place, and make a new backup.", filepath.Join(cfg.Data, "keys.json"))
	say("   Older backups open only with %s.", r.OldKeyFile)
	say("4. Review the %d suspended accounts, and confirm those that you know: %s", len(r.Unconfirmed), c.commandLine("access", "list"))
	say("\nThen hand out again:")
	for _, client := range r.Clients {
		if client.SecretEnv != "" {
			say("- to client %s, a new value of %s, which the host needs too", client.ID, client.SecretEnv)
		} else {
			say("- to client %s, a secret: %s", client.ID, c.commandLine("client", "add", client.ID))
		}
	}
	say("- to everyone, word to run assent login, and to make their passkeys and turn on notifications")
	say("- to whoever had not used theirs, an enrolment link")
	say("- to deploy jobs, the output of assent receipt keys: their saved keys still accept what the old file signs")
	say("- to auditors, the log's new key. The checkpoints that they have kept still count:\n  %s", r.AuditKey)
	return nil
}
