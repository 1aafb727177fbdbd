-- +goose Up

-- Every entry of the tree before this position has had its webhook deliveries enqueued.
-- Unlike ids, positions commit in order.
CREATE TABLE webhook_cursor (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    position bigint NOT NULL
);
INSERT INTO webhook_cursor (position) SELECT coalesce(max(size), 0) FROM audit_checkpoints;

-- A sign-in link may lie in a mailbox, so a person's links end when the policy takes an address from them.
-- +goose StatementBegin
CREATE FUNCTION void_mailed_links() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM challenges WHERE kind = 'signin' AND person = OLD.person;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER void_mailed_links AFTER DELETE ON accounts
    FOR EACH ROW WHEN (OLD.channel = 'email') EXECUTE FUNCTION void_mailed_links();
