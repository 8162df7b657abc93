-- +goose Up
-- Times are microseconds since 1970. Bodies are bytes because JSONB would reorder
-- keys and refuse NUL and lone surrogates.
CREATE TABLE tamis_responses (
    id       TEXT NOT NULL PRIMARY KEY,
    owner    TEXT, -- NULL once deleted
    previous TEXT,
    expires  BIGINT NOT NULL,
    body     BYTEA NOT NULL
);
CREATE INDEX tamis_responses_expires ON tamis_responses (expires);
CREATE INDEX tamis_responses_previous ON tamis_responses (previous) WHERE previous IS NOT NULL;

CREATE TABLE tamis_approvals (
    id      TEXT NOT NULL PRIMARY KEY,
    owner   TEXT NOT NULL,
    binding BYTEA NOT NULL,
    expires BIGINT NOT NULL,
    used    BOOLEAN NOT NULL DEFAULT FALSE,
    outcome TEXT -- the response that ran the call, if it then failed
);
CREATE INDEX tamis_approvals_expires ON tamis_approvals (expires);

CREATE TABLE tamis_secrets (
    name  TEXT NOT NULL PRIMARY KEY,
    value BYTEA NOT NULL
);
