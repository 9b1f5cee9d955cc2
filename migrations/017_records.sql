-- When the opt-out record behind an exclusion was last looked up. NULL is due at once.
ALTER TABLE exclusions ADD COLUMN asked_at BIGINT;
CREATE INDEX records_by_age ON exclusions (asked_at) WHERE source = 'dns';
