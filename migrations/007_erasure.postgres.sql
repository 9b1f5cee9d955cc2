-- Words are split by Doorstep, so every text is indexed again.
TRUNCATE text_index;
INSERT INTO unindexed SELECT id FROM texts ON CONFLICT DO NOTHING;
