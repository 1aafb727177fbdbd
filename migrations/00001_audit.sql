-- +goose Up

-- body holds the exact bytes that are hashed; jsonb would rewrite them.
-- The columns from at onwards are worked out from body, for searching: see audit/columns.go.
CREATE TABLE audit_entries (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    body           bytea NOT NULL,
    key_id         text NOT NULL,
    mac            bytea NOT NULL,
    at             timestamptz NOT NULL,
    event          text NOT NULL,
    transaction_id text,
    place          bytea,
    tags           text[],
    parties        text[],
    words          text[],
    deadline       timestamptz,
    requester      text,
    project        text,
    cost           numeric
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02);
CREATE INDEX audit_entries_by_transaction ON audit_entries (transaction_id, id);
CREATE INDEX audit_entries_by_time ON audit_entries (at, id);
CREATE UNIQUE INDEX audit_entries_by_place ON audit_entries (place) WHERE place IS NOT NULL;
CREATE INDEX audit_entries_by_deadline ON audit_entries (deadline) INCLUDE (place) WHERE deadline IS NOT NULL;

-- The side tables gather what a transaction's entries say under the place of its first, so that every
-- filter reads an index in the order of the page. They are worked out from the columns above: see
-- audit/columns_side.go. Frequent vacuums let searches stay within the indexes.
CREATE TABLE audit_tags (
    tag   text COLLATE "C" NOT NULL,
    place bytea NOT NULL,
    party boolean NOT NULL,
    PRIMARY KEY (tag, place, party)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02);

CREATE TABLE audit_words (
    place bytea NOT NULL,
    entry bigint NOT NULL,
    words tsvector NOT NULL,
    PRIMARY KEY (place, entry)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02);
CREATE INDEX audit_words_by_word ON audit_words USING gin (words) WITH (gin_pending_list_limit = 512);

CREATE TABLE audit_endings (
    place     bytea NOT NULL,
    entry     bigint NOT NULL,
    outcome   text COLLATE "C" NOT NULL,
    began     timestamptz NOT NULL,
    waited    interval NOT NULL,
    requester text,
    project   text,
    cost      numeric,
    PRIMARY KEY (place, entry)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02);

-- +goose StatementBegin
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_entries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_tags
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_words
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_endings
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
