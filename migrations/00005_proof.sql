-- +goose Up

-- Entries that wait for the sealer. Ids commit out of order, so no "sealed up to" mark could say which.
CREATE TABLE audit_unsealed (
    entry_id bigint PRIMARY KEY
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

-- +goose StatementBegin
CREATE FUNCTION queue_for_sealing() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit_unsealed SELECT id FROM appended;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER queue_for_sealing AFTER INSERT ON audit_entries REFERENCING NEW TABLE AS appended
    FOR EACH STATEMENT EXECUTE FUNCTION queue_for_sealing();
INSERT INTO audit_unsealed SELECT id FROM audit_entries;

-- The Merkle tree. parents holds the hashes of the subtrees that this leaf completes, lowest first.
CREATE TABLE audit_leaves (
    position bigint PRIMARY KEY,
    entry_id bigint NOT NULL UNIQUE,
    hash     bytea NOT NULL UNIQUE,
    parents  bytea NOT NULL
);

-- One signed note for each batch. size is a copy of what the note says.
CREATE TABLE audit_checkpoints (
    size      bigint PRIMARY KEY,
    note      bytea NOT NULL,
    signed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_leaves
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_checkpoints
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
