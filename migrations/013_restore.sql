ALTER TABLE control ADD COLUMN from_backup BOOLEAN NOT NULL DEFAULT FALSE; -- paused, as it may lack what was closed since
