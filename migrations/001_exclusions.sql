-- Times and durations are integer milliseconds throughout.

CREATE TABLE counters (
    name  {key} PRIMARY KEY,
    value BIGINT NOT NULL
) {clustered};
INSERT INTO counters (name, value) VALUES ('changes', 0), ('reviewed', 0), ('pages', 0), ('unscrubbed', 0);

CREATE TABLE control (
    id             INTEGER PRIMARY KEY CHECK (id = 1),
    paused         BOOLEAN NOT NULL,
    served         BOOLEAN NOT NULL, -- a serve has published, so a crawl may not
    policy_version BIGINT NOT NULL,
    policy_digest  TEXT NOT NULL
);
INSERT INTO control VALUES (1, FALSE, FALSE, 0, '');

CREATE TABLE policies (
    version      BIGINT PRIMARY KEY,
    published_at BIGINT NOT NULL,
    body         TEXT NOT NULL
);

CREATE TABLE exclusions (
    site     {key} NOT NULL,
    path     {key} NOT NULL,
    scope    {key} NOT NULL,
    source   {key} NOT NULL,
    since    BIGINT NOT NULL,
    hides    BOOLEAN NOT NULL, -- stored pages are hidden as well
    purge_at BIGINT,           -- when they are to be deleted; NULL once nothing is left to delete
    PRIMARY KEY (site, path, scope, source)
) {clustered};
CREATE INDEX exclusions_to_purge ON exclusions (purge_at) WHERE purge_at IS NOT NULL;
CREATE INDEX opt_outs_by_time ON exclusions (since) WHERE source = 'form';

CREATE TABLE changes (
    seq       {id},
    at        BIGINT NOT NULL,
    op        TEXT NOT NULL,
    site      {key} NOT NULL,
    path      TEXT NOT NULL,
    scope     TEXT NOT NULL,
    source    TEXT NOT NULL,
    effective BOOLEAN NOT NULL -- the rule's first source came, or its last one went
);
CREATE INDEX lifts_by_site ON changes (site, seq) WHERE op = 'remove';

CREATE TABLE audit (
    id      {id},
    at      BIGINT NOT NULL,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    reason  TEXT NOT NULL
);

CREATE TABLE tallies (
    kind  {key} NOT NULL,
    hour  BIGINT NOT NULL,
    count BIGINT NOT NULL,
    PRIMARY KEY (kind, hour)
) {clustered};
