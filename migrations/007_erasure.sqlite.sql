-- The search index has a file of its own, and follows this journal.
DROP TABLE text_index;
DROP TABLE unindexed;
CREATE TABLE text_changes (
    seq     INTEGER PRIMARY KEY,
    text_id BIGINT NOT NULL,
    deleted BOOLEAN NOT NULL,
    mark    BIGINT NOT NULL DEFAULT (random()) -- tells this entry from the same number in any other history
);
INSERT INTO text_changes (text_id, deleted) VALUES (0, TRUE);
