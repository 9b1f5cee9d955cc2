-- Deletions are numbered, and these say how far their erasure from the files has come.
DELETE FROM counters WHERE name = 'unscrubbed';
INSERT INTO counters (name, value) VALUES ('erasure_owed', 0), ('erasure_awaited', 0), ('erasure_overwritten', 0), ('erasure_done', 0);
-- A store that has been used owes one, for whatever an earlier format left behind.
UPDATE counters SET value = 1 WHERE name IN ('erasure_owed', 'erasure_awaited')
    AND (EXISTS (SELECT 1 FROM policies) OR EXISTS (SELECT 1 FROM sites) OR EXISTS (SELECT 1 FROM cases));

-- The erasure that must be done before a deletion is reported.
ALTER TABLE cases ADD COLUMN pages_erasure BIGINT;
ALTER TABLE cases ADD COLUMN messages_erasure BIGINT;
ALTER TABLE exclusions ADD COLUMN erasure BIGINT NOT NULL DEFAULT 0;
CREATE INDEX cases_to_erase ON cases (closed_at) WHERE NOT erased;

DROP VIEW indexed_texts;
