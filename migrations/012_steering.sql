ALTER TABLE urls ADD COLUMN prefix TEXT;                      -- a seed's links are followed only under this URL
ALTER TABLE urls ADD COLUMN seed BIGINT;                      -- the URL that it was reached from; its own ID for a removed seed
ALTER TABLE urls ADD COLUMN found_on BIGINT;                  -- the URL that led to it
ALTER TABLE urls ADD COLUMN found_as TEXT NOT NULL DEFAULT '';
ALTER TABLE urls ADD COLUMN tried_at BIGINT;                  -- this and the next three are of its last request
ALTER TABLE urls ADD COLUMN status INTEGER NOT NULL DEFAULT 0;
ALTER TABLE urls ADD COLUMN cause TEXT NOT NULL DEFAULT '';   -- empty unless it failed or was refused
ALTER TABLE urls ADD COLUMN detail TEXT NOT NULL DEFAULT '';  -- the header or tag that decided
ALTER TABLE urls ADD COLUMN shape BIGINT;                     -- the same for pages that repeat each other
CREATE INDEX urls_seeded ON urls (site, url) WHERE seeded;
CREATE INDEX urls_failing ON urls (site) WHERE cause <> '';
CREATE INDEX urls_by_shape ON urls (site, shape) WHERE shape IS NOT NULL;
-- Where a site has one seed, that is where its URLs have come from.
UPDATE urls SET seed = (SELECT min(seeds.id) FROM urls AS seeds WHERE seeds.site = urls.site AND seeds.seeded)
    WHERE NOT seeded AND site IN (SELECT site FROM urls WHERE seeded GROUP BY site HAVING count(*) = 1);

-- Links within a site that were not followed, by a hash of their address.
CREATE TABLE skipped_links (
    site     {key} NOT NULL,
    hash     BIGINT NOT NULL,
    reason   TEXT NOT NULL,
    found_on BIGINT NOT NULL,
    PRIMARY KEY (site, hash)
) {clustered};

ALTER TABLE sites ADD COLUMN skipped BIGINT NOT NULL DEFAULT 0;           -- its rows in skipped_links
ALTER TABLE sites ADD COLUMN refusals INTEGER NOT NULL DEFAULT 0;         -- in a row
ALTER TABLE sites ADD COLUMN trouble TEXT NOT NULL DEFAULT '';            -- empty unless it is failing
ALTER TABLE sites ADD COLUMN trouble_status INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN trouble_file TEXT NOT NULL DEFAULT '';       -- empty for a page
ALTER TABLE sites ADD COLUMN trouble_since BIGINT;
ALTER TABLE sites ADD COLUMN idle_parameters TEXT NOT NULL DEFAULT '';    -- names that make no difference to its pages
ALTER TABLE sites ADD COLUMN introduced_until BIGINT;                     -- the first turn of the last new site that it led to
ALTER TABLE sites ADD COLUMN prompt BOOLEAN NOT NULL DEFAULT FALSE;       -- its last answer came quickly
CREATE INDEX sites_failing ON sites (site) WHERE trouble <> '';
CREATE INDEX sites_prompt ON sites (priority, ready_at) WHERE ready_at IS NOT NULL AND prompt;
UPDATE sites SET trouble_since = last_done,
    trouble_status = coalesce((SELECT status FROM fetches WHERE fetches.site = sites.site ORDER BY at DESC LIMIT 1), 0) WHERE failures > 0;
UPDATE sites SET trouble = CASE WHEN trouble_status = 0 THEN 'no_answer' ELSE 'server' END
    WHERE failures > 0 AND (trouble_status IN (0, 408, 429) OR trouble_status >= 500);

ALTER TABLE pages ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE pages ADD COLUMN published_at BIGINT;
ALTER TABLE pages ADD COLUMN snippet_text TEXT NOT NULL DEFAULT '';       -- the text without what is marked data-nosnippet
ALTER TABLE pages ADD COLUMN captured_at BIGINT;                          -- when this response first came
ALTER TABLE pages ADD COLUMN gone_at BIGINT;                              -- these two are for keep = "versions"
ALTER TABLE pages ADD COLUMN withdrawn BOOLEAN NOT NULL DEFAULT FALSE;

-- What a page was before it changed.
CREATE TABLE versions (
    id           {id},
    page_id      BIGINT NOT NULL,
    site         {key} NOT NULL,
    captured_at  BIGINT NOT NULL,
    fetched_at   BIGINT NOT NULL,
    title        TEXT NOT NULL,
    description  TEXT NOT NULL,
    language     TEXT NOT NULL,
    author       TEXT NOT NULL,
    published_at BIGINT,
    usage        TEXT NOT NULL,
    canonical    {key},
    no_snippet   BOOLEAN NOT NULL,
    max_snippet  INTEGER NOT NULL,
    truncated    BOOLEAN NOT NULL,
    text_digest  {blob} NOT NULL,
    snippet_text TEXT NOT NULL,
    body         TEXT NOT NULL,
    raw          {blob}
);
CREATE INDEX versions_by_page ON versions (page_id, id);
CREATE INDEX versions_by_text ON versions (text_digest);
CREATE INDEX versions_by_site ON versions (site, id);

-- One more than the depth from which pages must be read in full again, since a limit has been raised; 0 for none.
INSERT INTO counters (name, value) VALUES ('reread_from', 0);
