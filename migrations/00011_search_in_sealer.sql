-- +goose Up

-- The sealer now fills the search tables straight from each entry's text: see audit/search_rows.go.
-- These columns were only a step on that way, and nothing else reads them.
ALTER TABLE audit_entries DROP tags, DROP parties, DROP words, DROP requester, DROP project, DROP cost;
