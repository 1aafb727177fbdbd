-- +goose Up

-- Nobody else writes to a chat until its row runs out. Losing the rows in a crash of Postgres
-- costs nothing, so they skip the write-ahead log.
CREATE UNLOGGED TABLE chat_turns (
    channel text NOT NULL,
    chat    text NOT NULL,
    until   timestamptz NOT NULL,
    PRIMARY KEY (channel, chat)
);

-- One row for each press of "Deny with a note".
CREATE TABLE note_prompts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel    text NOT NULL,
    chat       text NOT NULL,
    card       text NOT NULL, -- its token
    transaction_id text NOT NULL,
    note_ref   text,          -- the message that was taken as the note
    quote_only boolean NOT NULL DEFAULT false, -- the chat has moved on: only a reply to the prompt is its note
    asked_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX note_prompts_by_chat ON note_prompts (channel, chat);
