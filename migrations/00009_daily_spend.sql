-- +goose Up

-- What gates report that each conversation has spent in a day without anyone's approval.
CREATE TABLE daily_spend (
    day          date NOT NULL,
    spender      text NOT NULL, -- a person, or "client:" and the id of a client that has no owner
    conversation text NOT NULL,
    usd          numeric NOT NULL CHECK (usd >= 0),
    PRIMARY KEY (day, spender, conversation)
);

-- A day's top-ups are found across a person's clients.
DROP INDEX transactions_by_conversation;
CREATE INDEX transactions_by_conversation ON transactions (split_part(terms->>'binding', ':', 2), client)
    WHERE outcome = 'confirmed' AND terms->>'binding' LIKE 'spend:%';
