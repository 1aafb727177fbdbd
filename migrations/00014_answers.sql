-- +goose Up

-- An ending now says what asked and what people answered, for the overview: see audit/answers.go.
ALTER TABLE audit_endings ADD action text, ADD rules text, ADD answer text;

-- jsonb cannot store a NUL, so that is replaced as the sealer replaces it. A damaged entry must not
-- stop the upgrade: `assent audit verify` reports it.
-- +goose StatementBegin
CREATE FUNCTION read_entry(body bytea) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN replace(replace(convert_from(body, 'UTF8'), '\\', '\u005c'), '\u0000', '\ufffd')::jsonb;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- Earlier endings get what the sealer would give them now.
ALTER TABLE audit_endings DISABLE TRIGGER append_only;
UPDATE audit_endings n SET (action, rules, answer) = (
    SELECT coalesce(head ->> 'action_type', ''),
        array_to_string(ARRAY(
            SELECT DISTINCT left(split_part(line, E'\t', 1), 100) COLLATE "C"
            FROM unnest((string_to_array(head #>> '{slot_values,gate_findings}', E'\n'))[:50]) line
            WHERE split_part(line, E'\t', 1) <> '' ORDER BY 1), E'\n'),
        CASE WHEN 'denied' = ANY (events) THEN 'no'
            WHEN 'approved' = ANY (events) AND n.outcome = 'confirmed' THEN 'yes'
            WHEN 'step_started' = ANY (events) THEN 'unanswered'
            ELSE 'unasked' END
    FROM (SELECT) always LEFT JOIN (
        SELECT read_entry(h.body) AS head, ARRAY(SELECT event FROM audit_entries WHERE transaction_id = h.transaction_id AND id < n.entry) AS events
        FROM audit_entries h WHERE h.place = n.place OFFSET 0) trail ON true);
ALTER TABLE audit_endings ENABLE TRIGGER append_only;
DROP FUNCTION read_entry;

-- With no default, a replica of an earlier release cannot seal an ending that lacks them.
ALTER TABLE audit_endings ALTER action SET NOT NULL, ALTER rules SET NOT NULL, ALTER answer SET NOT NULL;
