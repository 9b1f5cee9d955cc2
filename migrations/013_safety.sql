-- Hiding and deleting

ALTER TABLE exclusions ADD COLUMN grace_end BIGINT;                                -- the date of deletion that it was given; NULL if it only hides
ALTER TABLE exclusions ADD COLUMN hides_by_setting BOOLEAN NOT NULL DEFAULT FALSE; -- only since crawl.on_opt_out was changed

-- Entries of a list no longer delete. One that names another source has a date from before it came
-- into this store, or is a takedown with a grace. An opt-out that was confirmed with a date keeps it.
UPDATE exclusions SET purge_at = NULL, spared = FALSE WHERE source IN ('import', 'case') AND (purge_at IS NOT NULL OR spared);
UPDATE exclusions SET grace_end = coalesce(purge_at, since)
    WHERE hides AND (source IN ('owner', 'staff') AND uses = 0 OR source IN ('owner', 'staff', 'form') AND (purge_at IS NOT NULL OR spared OR deleted > 0));
UPDATE exclusions SET grace_end = NULL, purge_at = NULL, spared = FALSE WHERE grace_end IS NOT NULL
    AND since < (SELECT min(at) FROM changes WHERE changes.source <> 'import' AND changes.site = exclusions.site
        AND changes.path = exclusions.path AND changes.scope = exclusions.scope AND changes.source = exclusions.source);

ALTER TABLE pages ADD COLUMN shelved BOOLEAN NOT NULL DEFAULT FALSE;  -- it would not be kept under a setting that has changed since it came
ALTER TABLE pages ADD COLUMN released BOOLEAN NOT NULL DEFAULT FALSE; -- staff have given up the archive that this copy was part of
ALTER TABLE pages ADD COLUMN hidden_at BIGINT;                        -- since when an exclusion or a setting hides it
CREATE INDEX pages_hidden ON pages (site, hidden_at) WHERE hidden_at IS NOT NULL;
CREATE INDEX pages_shelved ON pages (site) WHERE shelved;
CREATE INDEX pages_only_in_archive ON pages (site) WHERE (withdrawn OR gone_at IS NOT NULL);
UPDATE pages SET hidden_at = (SELECT min(since) FROM exclusions WHERE exclusions.site = pages.site AND path = '' AND hides)
    WHERE site IN (SELECT site FROM exclusions WHERE path = '' AND hides AND uses = 0)
    AND site NOT IN (SELECT site FROM exclusions WHERE source IN ('hold', 'case'));
-- The chore that follows a change of policy completes hidden_at.
UPDATE counters SET value = CASE name WHEN 'uses_changed' THEN 1 ELSE 0 END
    WHERE name IN ('uses_changed', 'uses_applied') AND EXISTS (SELECT 1 FROM pages);

ALTER TABLE fetches ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE; -- its URL led to a page that was removed in confidence

ALTER TABLE policies ADD COLUMN opt_outs_deleted BOOLEAN NOT NULL DEFAULT FALSE; -- it was published while an opt-out deleted pages
UPDATE policies SET opt_outs_deleted = TRUE;

-- Pages for other bots

-- What a page asks of crawlers that it names, as JSON. It is empty for nothing, and NULL where an older release did not look.
ALTER TABLE pages ADD COLUMN addressed TEXT;
ALTER TABLE versions ADD COLUMN addressed TEXT;
ALTER TABLE pages ADD COLUMN relist_at BIGINT;                -- when it next expires for one of those crawlers
CREATE INDEX pages_unread ON pages (id) WHERE addressed IS NULL;
CREATE INDEX pages_to_relist ON pages (relist_at) WHERE relist_at IS NOT NULL;
-- A 304 has no tags, so the next visit must read each stored page in full.
UPDATE urls SET etag = NULL, modified = NULL WHERE (etag IS NOT NULL OR modified IS NOT NULL) AND id IN (SELECT id FROM pages);

-- Restoring

ALTER TABLE control ADD COLUMN from_backup BOOLEAN NOT NULL DEFAULT FALSE; -- paused, as it may lack what was closed since

-- A mark is random, and tells a row from one with the same number in any other history. Older rows have 0.
ALTER TABLE changes ADD COLUMN mark BIGINT NOT NULL DEFAULT 0;
ALTER TABLE announcements ADD COLUMN mark BIGINT NOT NULL DEFAULT 0;

-- Each place at which the page feed has ended.
CREATE TABLE page_feed_ends (
    id   {id},
    mark BIGINT NOT NULL,
    at   BIGINT -- when the feed went on; NULL for its present end
);
CREATE INDEX page_feed_ends_by_mark ON page_feed_ends (mark);
INSERT INTO page_feed_ends (id, mark) SELECT value, 0 FROM counters WHERE name = 'pages' AND value > 0;

-- Signing in

-- Seals a console form while its author signs in again.
CREATE TABLE sealing_key (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    secret   TEXT NOT NULL
);
