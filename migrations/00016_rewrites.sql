-- +goose Up

-- A revocation gives entries new MACs, and a redaction blanks them. Each says so for its own database transaction.
-- The tree and its checkpoints stay strictly append-only.
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_entries
    FOR EACH STATEMENT WHEN (current_setting('assent.rewrite', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_rewrite();
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_words
    FOR EACH STATEMENT WHEN (current_setting('assent.rewrite', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_rewrite();
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_endings
    FOR EACH STATEMENT WHEN (current_setting('assent.rewrite', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_rewrite();

-- The id of a redacted entry, in its own row and in the rows that it blanked, so that an export of those can include it.
ALTER TABLE audit_entries ADD redaction text;
CREATE INDEX audit_entries_of_redaction ON audit_entries (redaction) WHERE event = 'redacted';
