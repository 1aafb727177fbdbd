-- +goose Up

CREATE TABLE policies (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    text      bytea NOT NULL,
    loaded_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE channels (
    name         text PRIMARY KEY,
    display_name text NOT NULL,
    link_prefix  text NOT NULL,
    usable       boolean NOT NULL DEFAULT true,
    heard_at     timestamptz
);

CREATE TABLE transactions (
    id              text PRIMARY KEY,
    client          text NOT NULL,
    action          text NOT NULL,
    requester       text NOT NULL,
    idempotency_key text,
    created_at      timestamptz NOT NULL,
    expires_at      timestamptz NOT NULL,
    terms           jsonb NOT NULL, -- what is asked, and of whom; never changes
    progress        jsonb NOT NULL, -- the answers so far, and how it ended
    outcome         text NOT NULL CHECK (outcome IN ('pending', 'confirmed', 'declined', 'expired', 'failed')),
    ended_at        timestamptz,
    wake_at         timestamptz, -- the next reminder or escalation
    link_hash       bytea, -- of the current step's link
    waiting_for     text[],
    CHECK ((outcome = 'pending') = (ended_at IS NULL))
);
CREATE UNIQUE INDEX transactions_by_key ON transactions (client, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE UNIQUE INDEX transactions_by_link ON transactions (link_hash) WHERE link_hash IS NOT NULL;
CREATE INDEX transactions_due ON transactions (expires_at) INCLUDE (client) WHERE outcome = 'pending';
CREATE INDEX transactions_to_wake ON transactions (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX transactions_spent ON transactions (requester, action, ended_at) WHERE outcome = 'confirmed';
CREATE INDEX transactions_by_conversation ON transactions (client, split_part(terms->>'binding', ':', 2))
    WHERE outcome = 'confirmed' AND terms->>'binding' LIKE 'spend:%';

-- +goose StatementBegin
CREATE FUNCTION refuse_second_outcome() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'transaction % is already %', OLD.id, OLD.outcome;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER one_outcome BEFORE UPDATE OF outcome ON transactions FOR EACH ROW
    WHEN (OLD.outcome <> 'pending' AND NEW.outcome <> OLD.outcome) EXECUTE FUNCTION refuse_second_outcome();

-- A card changes only under its transaction's row lock.
CREATE TABLE cards (
    token          text PRIMARY KEY,
    transaction_id text NOT NULL REFERENCES transactions,
    card           jsonb NOT NULL
);
CREATE INDEX cards_by_transaction ON cards (transaction_id);

CREATE TABLE grants (
    id         text PRIMARY KEY,
    key        bytea NOT NULL, -- a hash of all that a request must share to be covered
    expires_at timestamptz NOT NULL,
    ended      boolean NOT NULL DEFAULT false,
    terms      jsonb NOT NULL
);
CREATE INDEX grants_live ON grants (expires_at) INCLUDE (key) WHERE NOT ended;
