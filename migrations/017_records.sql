-- The opt-out record behind an exclusion.
ALTER TABLE exclusions ADD COLUMN seen_at BIGINT;  -- when DNS last showed it
ALTER TABLE exclusions ADD COLUMN ask_at BIGINT;   -- when it is next looked up; NULL is at once
CREATE INDEX records_to_look_up ON exclusions (ask_at) WHERE source = 'dns';

-- A list of many sites that a visitor has sent, under the hash of its private link.
CREATE TABLE bulk_lists (
    hash        {key} NOT NULL PRIMARY KEY,
    row_count   INTEGER NOT NULL,
    bytes       INTEGER NOT NULL,
    started_at  BIGINT NOT NULL,           -- of its latest check
    is_rationed BOOLEAN NOT NULL,
    turn        BIGINT NOT NULL DEFAULT 0,
    busy_until  BIGINT,                    -- NULL once the check is done
    outcomes    {blob} NOT NULL,           -- a byte for each row
    content     {blob} NOT NULL            -- the rows, as JSON in gzip
);
CREATE INDEX bulk_lists_to_check ON bulk_lists (busy_until) WHERE busy_until IS NOT NULL;
