-- +goose Up

-- What the host needs to know of a passkey or a push subscription. Each is also a row of accounts,
-- which says whose it is and whether it still works.
CREATE TABLE devices (
    channel  text NOT NULL,
    id       text NOT NULL,
    added_at timestamptz NOT NULL,
    details  bytea NOT NULL, -- encrypted, since a subscription is a secret
    mac      bytea,
    PRIMARY KEY (channel, id),
    FOREIGN KEY (channel, id) REFERENCES accounts ON DELETE CASCADE
);
