-- +goose Up

-- Who has said that they are away. A row whose time has passed means nothing.
CREATE TABLE absences (
    person text PRIMARY KEY,
    until  timestamptz NOT NULL,
    mac    bytea
);

-- The bot also asks for a lower amount, and for the reason to break the glass. A reason waits here for its button.
ALTER TABLE note_prompts ADD COLUMN wants text NOT NULL DEFAULT 'note', ADD COLUMN reason text;

CREATE INDEX transactions_to_review ON transactions (ended_at)
    WHERE progress ? 'glass' AND NOT progress->'glass' ? 'reviewed_by';
