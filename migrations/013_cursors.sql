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

-- Seals a console form while its author signs in again.
CREATE TABLE sealing_key (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    secret   TEXT NOT NULL
);
