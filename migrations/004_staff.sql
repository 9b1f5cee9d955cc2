CREATE TABLE staff (
    name     {key} PRIMARY KEY,
    role     TEXT NOT NULL,
    password TEXT NOT NULL,
    disabled BOOLEAN NOT NULL
);

CREATE TABLE invitations (
    hash       {key} PRIMARY KEY,
    name       TEXT NOT NULL, -- empty for the first administrator, who chooses one
    role       TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    hash       {key} PRIMARY KEY,
    name       {key} NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    name       {key} PRIMARY KEY,
    hash       {key} NOT NULL UNIQUE,
    scopes     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    acked      BIGINT NOT NULL DEFAULT 0, -- how far its consumer has applied the change feed
    acked_at   BIGINT
);

CREATE TABLE cases (
    id          {id},
    link        {key} NOT NULL UNIQUE,
    kind        TEXT NOT NULL,
    reason      TEXT NOT NULL,
    urgent      BOOLEAN NOT NULL,
    state       TEXT NOT NULL,
    revision    INTEGER NOT NULL DEFAULT 0, -- grows with anything that a reviewer should see before deciding
    opened_at   BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,
    entered_by  TEXT NOT NULL,
    proof       TEXT NOT NULL,              -- the token that shows control, for a request to lift
    seed        TEXT NOT NULL,              -- the home page, for a submitted site
    closed_at   BIGINT,
    decided_by  TEXT NOT NULL DEFAULT '',
    hold        BOOLEAN NOT NULL DEFAULT FALSE,
    deleting    BOOLEAN NOT NULL DEFAULT FALSE,
    deleted     BIGINT NOT NULL DEFAULT 0,
    last_change BIGINT NOT NULL DEFAULT 0,  -- the change feed's position after its approval
    erased      BOOLEAN NOT NULL DEFAULT FALSE,
    announced   INTEGER NOT NULL DEFAULT 0  -- 1 as new, 2 as overdue
);
CREATE INDEX cases_by_state ON cases (state, due_at);
CREATE INDEX cases_held ON cases (id) WHERE hold;
CREATE INDEX cases_deleting ON cases (id) WHERE deleting;

CREATE TABLE case_targets (
    case_id  BIGINT NOT NULL,
    position INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    site     {key} NOT NULL,
    path     TEXT NOT NULL,
    asked    TEXT NOT NULL, -- the path as requested, kept while a reviewer tries other scopes
    PRIMARY KEY (case_id, position)
);
CREATE INDEX case_targets_by_site ON case_targets (site);

CREATE TABLE messages (
    id      {id},
    case_id BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    author  TEXT NOT NULL, -- empty for the requester
    body    TEXT NOT NULL
);
CREATE INDEX messages_by_case ON messages (case_id, id);

CREATE TABLE announcements (
    id       {id},
    at       BIGINT NOT NULL,
    event    TEXT NOT NULL,
    number   BIGINT NOT NULL, -- the case, or the count of opt-outs
    attempts INTEGER NOT NULL DEFAULT 0,
    next_at  BIGINT           -- NULL once delivered or given up
);
CREATE INDEX announcements_waiting ON announcements (next_at) WHERE next_at IS NOT NULL;
INSERT INTO counters (name, value) VALUES ('burst_announced', 0);

-- A list that waits between its preview and its import.
CREATE TABLE uploads (
    hash {key} NOT NULL,
    part INTEGER NOT NULL,
    at   BIGINT NOT NULL,
    data {blob} NOT NULL,
    PRIMARY KEY (hash, part)
);
