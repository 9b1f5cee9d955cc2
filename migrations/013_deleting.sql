ALTER TABLE exclusions ADD COLUMN grace_end BIGINT;                                -- the date of deletion that it was given; NULL if it only hides
ALTER TABLE exclusions ADD COLUMN hides_by_setting BOOLEAN NOT NULL DEFAULT FALSE; -- only since crawl.on_opt_out was changed

-- Entries of a list no longer delete. One that names another source has a date from before it came
-- into this store, or is a takedown with a grace. An opt-out that was confirmed with a date keeps it.
UPDATE exclusions SET purge_at = NULL, spared = FALSE WHERE source IN ('import', 'case') AND (purge_at IS NOT NULL OR spared);
UPDATE exclusions SET grace_end = coalesce(purge_at, since)
    WHERE hides AND (source IN ('owner', 'staff') OR source = 'form' AND (purge_at IS NOT NULL OR spared OR deleted > 0));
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
    WHERE site IN (SELECT site FROM exclusions WHERE path = '' AND hides AND uses = 0);
-- The chore that follows a change of policy completes hidden_at.
UPDATE counters SET value = CASE name WHEN 'uses_changed' THEN 1 ELSE 0 END
    WHERE name IN ('uses_changed', 'uses_applied') AND EXISTS (SELECT 1 FROM pages);
