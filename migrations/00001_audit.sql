-- +goose Up

-- body holds the exact bytes that are hashed; jsonb would rewrite them.
-- Every other column but id is a copy of a field of body, for searching.
CREATE TABLE audit_entries (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    body           bytea NOT NULL,
    key_id         text NOT NULL,
    mac            bytea NOT NULL,
    at             timestamptz NOT NULL,
    event          text NOT NULL,
    transaction_id text
);
CREATE INDEX audit_entries_by_transaction ON audit_entries (transaction_id, id);
CREATE INDEX audit_entries_by_time ON audit_entries (at, id);

-- +goose StatementBegin
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_entries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
