-- A tsvector holds at most 1 MB, so only the start of a text is indexed.
CREATE VIEW indexed_texts AS SELECT id, title, left(body, 200000) AS body FROM texts;
CREATE TABLE text_index (
    id    BIGINT PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    words TSVECTOR NOT NULL
);
CREATE INDEX text_index_words ON text_index USING GIN (words);
