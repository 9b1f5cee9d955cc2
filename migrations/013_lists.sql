-- What a page asks of crawlers that it names, as JSON. It is empty for nothing, and NULL where an older release did not look.
ALTER TABLE pages ADD COLUMN addressed TEXT;
ALTER TABLE versions ADD COLUMN addressed TEXT;
ALTER TABLE pages ADD COLUMN relist_at BIGINT;                -- when it next expires for one of those crawlers
CREATE INDEX pages_unread ON pages (id) WHERE addressed IS NULL;
CREATE INDEX pages_to_relist ON pages (relist_at) WHERE relist_at IS NOT NULL;
-- A 304 has no tags, so the next visit must read each stored page in full.
UPDATE urls SET etag = NULL, modified = NULL WHERE (etag IS NOT NULL OR modified IS NOT NULL) AND id IN (SELECT id FROM pages);
