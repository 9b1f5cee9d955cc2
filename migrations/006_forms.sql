-- The right to undo an opt-out, for the request that made it. Nothing ties two rows together.
CREATE TABLE undos (
    site       {key} NOT NULL,
    path       {key} NOT NULL,
    hash       TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (site, path)
) {clustered};

-- A site's history. Imports stay out, so that a list of millions costs no more.
CREATE INDEX changes_by_site ON changes (site, seq) WHERE source <> 'import';

ALTER TABLE exclusions ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;     -- pages that it has deleted
ALTER TABLE sites ADD COLUMN quiet_zone TEXT NOT NULL DEFAULT '';        -- of the quiet hours; empty for UTC
ALTER TABLE urls ADD COLUMN submitted BOOLEAN NOT NULL DEFAULT FALSE;    -- a visitor's seed, whose https is a guess
ALTER TABLE errands ADD COLUMN asked BOOLEAN NOT NULL DEFAULT FALSE;     -- a person waits for it
ALTER TABLE allowances ADD COLUMN proof_id BIGINT NOT NULL DEFAULT 0;    -- the link that asked for a check
ALTER TABLE allowances ADD COLUMN proved BOOLEAN NOT NULL DEFAULT FALSE; -- it checked where its valid proof lay

ALTER TABLE proofs ADD COLUMN host TEXT NOT NULL DEFAULT '';      -- as typed, with any www
ALTER TABLE proofs ADD COLUMN check_at TEXT NOT NULL DEFAULT '';  -- the URL at which the last file or tag check started
ALTER TABLE proofs ADD COLUMN asked TEXT NOT NULL DEFAULT '';     -- the URL or record that gave the last result
ALTER TABLE proofs ADD COLUMN status INTEGER NOT NULL DEFAULT 0;
ALTER TABLE proofs ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE proofs ADD COLUMN detail TEXT NOT NULL DEFAULT '';
ALTER TABLE proofs ADD COLUMN seen_at BIGINT;                     -- when the token was last found
ALTER TABLE proofs ADD COLUMN used_at BIGINT;                     -- when the link was last opened with a valid proof
ALTER TABLE proofs ADD COLUMN ended_at BIGINT;                    -- by another owner or staff, for good

-- A proof lasted 14 days from its token's last sighting, and is now checked daily.
UPDATE proofs SET seen_at = expires_at - 1209600000 WHERE expires_at IS NOT NULL;
UPDATE proofs SET recheck_at = seen_at + 86400000 WHERE recheck_at IS NOT NULL;
UPDATE errands SET asked = TRUE WHERE purpose = 'proof';
