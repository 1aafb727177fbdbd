-- +goose Up

-- A turn names the job that has it, and ends when that job is no longer running. The job is null
-- once the turn is over, when until may still be in the future because the messenger asked for a pause.
ALTER TABLE chat_turns ADD COLUMN job bigint;

-- A replica may still be sending when Postgres comes back from a crash, so its turn must survive one.
ALTER TABLE chat_turns SET LOGGED;
