-- +goose Up

-- people and clients mirror the newest policy.
CREATE TABLE people (
    id         text PRIMARY KEY,
    may_log_in boolean NOT NULL DEFAULT false
);

CREATE TABLE clients (
    id         text PRIMARY KEY,
    owner      text NOT NULL, -- a person, or ''
    secret_env text NOT NULL
);

CREATE TABLE accounts (
    channel  text NOT NULL,
    id       text NOT NULL,
    person   text NOT NULL REFERENCES people,
    name     text NOT NULL DEFAULT '',
    language text NOT NULL DEFAULT '',
    pinned   boolean NOT NULL,
    blocked  boolean NOT NULL DEFAULT false, -- the bot could not write to it, and has not heard from it since
    -- A pinned account that was unenrolled keeps its row, so that loading the policy does not revive it.
    active   boolean NOT NULL DEFAULT true,
    PRIMARY KEY (channel, id)
);
CREATE INDEX accounts_by_person ON accounts (person);

-- A revoked credential keeps its row, so that the same secret in the environment stays revoked.
CREATE TABLE credentials (
    id          text PRIMARY KEY,
    client      text NOT NULL,
    owner       text NOT NULL,
    source      text NOT NULL CHECK (source IN ('environment', 'added', 'login')),
    secret_hash bytea NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    revoked_at  timestamptz,
    machine     text NOT NULL DEFAULT '', -- what a login's machine called itself
    fetched_at  timestamptz -- when it last fetched the gate's rules, to the minute
);
CREATE UNIQUE INDEX credentials_one_per_client ON credentials (client) WHERE revoked_at IS NULL;
CREATE UNIQUE INDEX credentials_by_secret ON credentials (secret_hash);

CREATE TABLE challenges (
    token_hash bytea PRIMARY KEY,
    kind       text NOT NULL,
    person     text REFERENCES people ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    met_by     jsonb, -- the account that answered

    -- Only a login has these.
    device_hash bytea UNIQUE,
    code        text,
    machine     text,
    replaces    text, -- a client, or ''
    state       text CHECK (state IN ('open', 'refused', 'confirmed', 'collected'))
);

-- A session is a signed-in browser.
CREATE TABLE sessions (
    token_hash bytea PRIMARY KEY,
    person     text NOT NULL REFERENCES people ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_person ON sessions (person);

-- One row: where the host that started last is reached, for commands that print links.
CREATE TABLE public_url (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    url      text NOT NULL
);
