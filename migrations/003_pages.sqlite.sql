-- Only the start of a text is indexed, so that one long page cannot hold up an opt-out.
CREATE VIEW indexed_texts AS SELECT id, title, substr(body, 1, 200000) AS body FROM texts;
CREATE VIRTUAL TABLE text_index USING fts5(title, body, content = 'indexed_texts', content_rowid = 'id', tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co M*'");
INSERT INTO text_index (text_index, rank) VALUES ('secure-delete', 1), ('automerge', 12), ('crisismerge', 48), ('rank', 'bm25(5.0, 1.0)');
