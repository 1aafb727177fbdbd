package main

import (
	"context"
	"log/slog"

	"assent/server"
)

type keysCmd struct {
	List   keysListCmd   `cmd:"" help:"List the keys in the key file, oldest first."`
	Rotate keysRotateCmd `cmd:"" help:"Sign with a new key. The old ones still verify."`
}

type keysListCmd struct{ dataFlag }

func (c *keysListCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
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
	Prepare bool `env:"-" help:"Only add the key, so that replicas and deploy jobs know it before the next rotate makes it sign."`
}

func (keysRotateCmd) Help() string {
	return `A host reads the key file when it starts. With replicas, follow each command by copying the file to
all of them and restarting them one by one.

Examples:

	assent keys rotate --prepare
	assent keys rotate`
}

func (c *keysRotateCmd) Run(ctx context.Context, log *slog.Logger) error {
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
