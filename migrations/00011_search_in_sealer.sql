-- +goose Up

-- The sealer now fills the search tables straight from each entry's text: see audit/search_rows.go.
-- These columns were only a step on that way, and nothing else reads them.
ALTER TABLE audit_entries DROP tags, DROP parties, DROP words, DROP requester, DROP project, DROP cost;

-- Entries are appended in roughly the order of their times, so a block range index serves exports
-- by date, and an append does not have to update it.
DROP INDEX audit_entries_by_time;
CREATE INDEX audit_entries_by_time ON audit_entries USING brin (at);
