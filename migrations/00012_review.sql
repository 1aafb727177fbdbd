-- +goose Up

-- A transaction counts its audit entries, so that its page can tell when one is missing. Only rows that
-- have yet to be signed can be given their count here.
UPDATE transactions t SET progress = progress || jsonb_build_object('entries',
    (SELECT count(*) FROM audit_entries WHERE transaction_id = t.id AND event <> 'grant_ended'))
WHERE mac IS NULL;

-- The log can be searched for the label by which the bot names a card.
CREATE INDEX cards_by_label ON cards (substr(sha256(token::bytea), 1, 4));
