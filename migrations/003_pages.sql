-- Identical text is stored and indexed once.
CREATE TABLE texts (
    id     {id},
    digest {blob} NOT NULL UNIQUE,
    title  TEXT NOT NULL,
    body   TEXT NOT NULL
);
CREATE TABLE unindexed (id {id});

CREATE TABLE pages (
    id          {id},          -- the same as in urls
    site        {key} NOT NULL,
    url         TEXT NOT NULL,
    text_id     BIGINT NOT NULL,
    title       TEXT NOT NULL,
    description TEXT NOT NULL,
    language    TEXT NOT NULL,
    usage       TEXT NOT NULL,
    canonical   {key},
    no_archive  BOOLEAN NOT NULL,
    no_snippet  BOOLEAN NOT NULL,
    max_snippet INTEGER NOT NULL,
    fetched_at  BIGINT NOT NULL,
    expires_at  BIGINT,
    seq         BIGINT         -- place in the page feed; NULL until it is next read
);
CREATE INDEX pages_by_site ON pages (site, id);
CREATE INDEX pages_by_text ON pages (text_id);
CREATE INDEX pages_by_seq ON pages (seq);
CREATE INDEX pages_by_canonical ON pages (canonical) WHERE canonical IS NOT NULL;
CREATE INDEX pages_expiring ON pages (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE responses (
    id        {id},
    truncated BOOLEAN NOT NULL,
    raw       {blob} NOT NULL
);

CREATE TABLE removals (
    id  {id},
    at  BIGINT NOT NULL,
    url TEXT NOT NULL,
    seq BIGINT
);
CREATE INDEX removals_by_seq ON removals (seq);
